from collections.abc import Callable, Sequence
from typing import Any

from mrfast._native.drivers import Mapper

def ends_in_quotes(lines: bytes, separator: int, in_quotes: bool) -> bool: ...

class CsvRows:
    lines: int
    def __init__(
        self,
        mapper: Mapper,
        separator: int,
        width: int,
        columns: dict[str, int],
        converters: Sequence[Callable[[str], Any] | None],
    ) -> None: ...
    @property
    def line(self) -> int: ...
    def feed(self, path: str, records: bytes) -> None: ...

class CsvColumns(CsvRows):
    @property
    def count(self) -> int: ...
    def take(self) -> list[list[Any] | tuple[bytes | bytearray | None, ...]]:
        """For each column, its objects or the buffers of its Arrow array."""
