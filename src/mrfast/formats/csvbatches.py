"""CSV as Arrow batches.

pyarrow parses only blocks that end with a whole record, since it misreads a quoted line end that
straddles its own blocks. Whatever it refuses, or could read otherwise, goes to the reader of rows.
"""

from typing import TYPE_CHECKING, Any

import pyarrow
import pyarrow.csv

from mrfast._native.csvrows import survey
from mrfast.formats.batches import RowBatcher, arrow_type

if TYPE_CHECKING:
    from mrfast._native.drivers import Mapper
    from mrfast.formats.csvinput import CsvSplit

BATCH_SIZE = 2 << 20


class CsvBatches:
    def __init__(self, split: "CsvSplit", mapper: "Mapper") -> None:
        self._mapper = mapper
        self._separator = split.header.separator
        self._names = [name for name, _ in split.places]
        self._numbers = [str(place) for place in range(len(split.header.names))]
        types = list(map(arrow_type, split.types))
        wanted = [str(place) for _, place in split.places]
        self._is_simple = (
            set(split.types) <= {"str", "int", "float"} and len(set(wanted)) == len(wanted) > 0
        )
        self._conversion = pyarrow.csv.ConvertOptions(
            column_types=dict(zip(wanted, types, strict=True)) if self._is_simple else None,
            include_columns=wanted,
            null_values=[""],
        )
        self._batcher = RowBatcher(mapper, dict(zip(self._names, types, strict=True)))
        self._rows = split.new_reader(self._batcher.mapper)
        self._held: list[bytes] = []
        self._path = ""
        self._is_by_row = False
        self.lines = 0

    @property
    def line(self) -> int:
        return self._rows.line if self._is_by_row else self.lines + 1

    def feed(self, path: str, records: bytes) -> None:
        self._path = path
        self._held.append(records)
        if sum(map(len, self._held)) >= BATCH_SIZE:
            self.finish()

    def finish(self) -> None:
        block = b"".join(self._held)
        self._held.clear()
        count, is_regular = survey(block, ord(self._separator))
        if (table := self._parse(block) if is_regular and self._is_simple else None) is not None:
            self._mapper.put_all((self._path, batch) for batch in table.to_batches())
            self.lines += count
            return
        self._rows.lines, self._is_by_row = self.lines, True
        self._rows.feed(self._path, block)
        self._is_by_row = False
        self._batcher.flush()
        self.lines = self._rows.lines

    def _parse(self, block: bytes) -> Any:
        try:
            table = pyarrow.csv.read_csv(
                pyarrow.BufferReader(block),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(block) + 1, column_names=self._numbers
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self._separator, newlines_in_values=b'"' in block
                ),
                self._conversion,
            )
        except pyarrow.ArrowInvalid:
            return None
        return table.rename_columns(self._names)
