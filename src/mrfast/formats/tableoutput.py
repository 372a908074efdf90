"""Pairs as rows: JSON Lines, CSV and Parquet.

Each task writes the columns that it has seen, and reports them as its part's `shape`. `unify` then
settles the job's one schema, and rewrites the parts that differ from it, which few do.
"""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from mrfast._native.pairfile import PairBatcher
from mrfast.formats.jsontext import to_json
from mrfast.model.errors import JobError
from mrfast.model.shapes import brief

Pairs = list[tuple[Any, Any]]
Row = dict[str, Any]

_needs_quotes = re.compile('[",\r\n]|^\ufeff').search
_FIELD = re.compile(r'((?:"[^"]*")+|[^,\n]*)[,\n]')


class Shape(NamedTuple):
    first_row: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    kinds: tuple[tuple[str, ...], ...] = ()  # of each column's values, in the order first seen
    layouts: tuple[str, ...] = ()  # see `to_row`
    schema: Any = None  # Parquet's


def to_row(key: Any, value: Any) -> tuple[Row, str]:
    if not isinstance(value, dict):
        return {"key": key, "value": value}, "plain"
    if not all(type(name) is str for name in value):
        named = {name if isinstance(name, str) else to_json(name): v for name, v in value.items()}
        if len(named) < len(value):
            raise JobError(f"two names in {brief(value)} would be one column")
        value = named
    if key is None:
        return value, "bare"
    if "key" in value:
        raise JobError(f"the key {brief(key)} and its value's own 'key' would be one column")
    return {"key": key, **value}, "keyed"


class RowWriter:
    """Keeps track of the columns. A subclass writes the rows."""

    def __init__(self) -> None:
        self.sink = PairBatcher(self._take)
        self._first_row: tuple[str, ...] | None = None
        self._kinds: dict[str, dict[type, None]] = {}
        self._layouts: dict[str, None] = {}

    def _take(self, pairs: Pairs) -> None:
        rows, layouts = zip(*[to_row(key, value) for key, value in pairs], strict=True)
        self._layouts |= dict.fromkeys(layouts)
        if self._first_row is None:
            self._first_row = tuple(rows[0])
        self.write(rows)

    def write(self, rows: Sequence[Row]) -> None:
        raise NotImplementedError

    def to_columns(self, rows: Sequence[Row]) -> dict[str, list[Any]]:
        for names in dict.fromkeys(map(tuple, rows)):
            for name in names:
                self._kinds.setdefault(name, {})
        columns = {name: [row.get(name) for row in rows] for name in self._kinds}
        for name, values in columns.items():
            self._kinds[name] |= dict.fromkeys(map(type, values))
        return columns

    def finish(self) -> Shape:
        self.sink.finish()
        kinds = (
            tuple(dict.fromkeys(filter(None, map(_kind, seen)))) for seen in self._kinds.values()
        )
        return Shape(self._first_row or (), tuple(self._kinds), tuple(kinds), tuple(self._layouts))


def _kind(kind: type) -> str:
    name = kind.__name__.rstrip("0123456789_").removeprefix("u")
    if name in ("str", "int", "float", "bool", "date", "datetime", "Decimal"):
        return name.lower()
    return "" if name == "NoneType" else "str" if issubclass(kind, str) else "json"


class JsonWriter(RowWriter):
    def __init__(self, write: Callable[[bytes], object]) -> None:
        super().__init__()
        self._write = write

    def write(self, rows: Sequence[Row]) -> None:
        self._write(
            "".join([f"{to_json(row)}\n" for row in rows]).encode("utf-8", "backslashreplace")
        )


class CsvWriter(RowWriter):
    """A column that comes late is added at the right, and `conform_csv` mends the header."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        super().__init__()
        self._write = write

    def write(self, rows: Sequence[Row]) -> None:
        header = [] if self._kinds else [self._first_row or ()]
        columns = self.to_columns(rows)
        self._write(csv_lines([*header, *zip(*columns.values(), strict=True)]))


def csv_lines(rows: Iterable[Iterable[Any]]) -> bytes:
    text = "".join([_csv_line(map(_csv_field, row)) for row in rows])
    return text.encode("utf-8", "backslashreplace")


def _csv_line(fields: Iterable[str]) -> str:
    """Readers pass over a line that has nothing but separators."""
    line = ",".join(fields)
    return f"{line}\n" if line.strip(",") else f'""{line}\n'


def _csv_field(value: Any) -> str:
    """None is empty, and an empty string is quoted, as DuckDB and Polars tell them apart."""
    if type(value) is int or type(value) is float:
        return repr(value)
    if value is None:
        return ""
    if not isinstance(value, str):
        value = to_json(value)
        value = json.loads(value) if value.startswith('"') else value  # such as a date
    text = str.__str__(value)
    return '"' + text.replace('"', '""') + '"' if not text or _needs_quotes(text) else text


def conform_csv(
    source: Any, write: Callable[[bytes], object], shape: Shape, wanted: Sequence[str]
) -> None:
    write(csv_lines([wanted]))
    records = islice(_records(io.TextIOWrapper(source, "utf-8", newline="\n")), 1, None)
    while batch := list(islice(records, 1000)):
        rows = (dict(zip(shape.columns, _FIELD.findall(record), strict=False)) for record in batch)
        write("".join(_csv_line(row.get(name, "") for name in wanted) for row in rows).encode())


def _records(lines: Iterable[str]) -> Iterator[str]:
    held, quotes = [], 0
    for line in lines:
        held.append(line)
        quotes += line.count('"')
        if quotes % 2 == 0:
            yield "".join(held)
            held = []
