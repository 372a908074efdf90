from collections.abc import Callable

from mrfast._native.merge import Merge
from mrfast._native.partition import KeyLayout

class Groups:
    def __init__(
        self, merge: Merge, layout: KeyLayout, budget: int, new_path: Callable[[], str]
    ) -> None: ...
