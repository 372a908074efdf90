from collections.abc import Callable

from mrfast._native.byteout import ByteWriter

class TextWriter(ByteWriter):
    def __init__(
        self, write: Callable[[memoryview], object], to_json: Callable[[object], str]
    ) -> None: ...
