from collections.abc import Iterable

from mrfast._native.runfile import RunWriter
from mrfast.model.tasks import RunInfo

class Merge:
    def __init__(
        self, runs: Iterable[RunInfo], start: bytes = b"", stop: bytes | None = None
    ) -> None: ...
    @property
    def progress(self) -> float: ...
    def write_to(self, run: RunWriter) -> None: ...
