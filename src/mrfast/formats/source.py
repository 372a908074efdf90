"""What every kind of input has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from mrfast.model.pickling import Definitions
from mrfast.model.settings import Settings
from mrfast.model.tasks import Piece

# Less text than this is read sooner than another worker can be given it.
SMALLEST_SPLIT = 256 << 10


class Intake(NamedTuple):
    """What a source may use while the job is planned."""

    settings: Settings
    new_path: Callable[[], str]  # in the job's scratch
    definitions: Definitions  # to add to, if its values refer to the user's classes
    check_path: Callable[[str], None]  # raises if the output would overlap it


class Source(ABC):
    @abstractmethod
    def pieces(self, intake: Intake) -> list[Piece]:
        """The whole input, in order and not yet cut into splits."""
