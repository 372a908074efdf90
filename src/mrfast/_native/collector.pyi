from collections.abc import Callable

from mrfast._native.partition import KeyLayout
from mrfast._native.runfile import RunWriter
from mrfast._native.sink import Sink
from mrfast._native.table import Allowance, Fold
from mrfast.model.tasks import RunInfo

class Collector(Sink):
    def __init__(
        self,
        layout: KeyLayout,
        allowance: Allowance,
        new_run: Callable[[], RunWriter],
        sample_size: int = 0,
    ) -> None: ...
    @property
    def layout(self) -> KeyLayout: ...
    def fold_with(self, fold: Fold) -> None: ...
    def finish(self) -> tuple[list[RunInfo], list[tuple[bytes, int]]]: ...
