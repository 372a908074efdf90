from collections.abc import Callable

from mrfast._native.sink import Sink

class TextWriter(Sink):
    def __init__(
        self, write: Callable[[memoryview], object], to_json: Callable[[object], str]
    ) -> None: ...
    def finish(self) -> None: ...
