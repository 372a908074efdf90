"""Finds a CSV file's separator and header, from its first lines."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from mrfast.formats.schema import loosely
from mrfast.model.errors import InputError

SEPARATORS = ",;\t|"
SAMPLED_ROWS = 30


class Dialect(NamedTuple):
    """What the user has said. None is for us to find."""

    separator: str | None = None
    skip: int | None = None
    names: tuple[str, ...] | None = None
    multiline: bool = True


class Header(NamedTuple):
    separator: str
    names: tuple[str, ...]
    lines: int  # before the first row


class _Row(NamedTuple):
    fields: list[str]
    start: int  # lines before it
    stop: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.fields))


def find_header(name: str, text: str, dialect: Dialect, mentioned: list[str]) -> Header | None:
    """None if there is nothing in the file. `mentioned` are names that the header must have."""
    lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")]
    if "\0" in lines[0]:
        raise InputError(
            f"{name} has NULs in its first line. If it is UTF-16, say so, as in encoding='utf-16' "
            "or --encoding utf-16-le; if it is compressed, it needs its suffix"
        )
    if "\r" in lines[0].rstrip().partition('"')[0]:
        raise InputError(f"{name} ends its lines with CR alone; save it with LF or CRLF")
    skip, choices = dialect.skip or 0, dialect.separator or SEPARATORS
    if hint := re.fullmatch(r'"?sep=([ -~\t])"?\s*', lines[0], re.IGNORECASE):  # as Excel writes
        skip, choices = max(skip, 1), dialect.separator or hint[1]
    tables = {separator: _parse(lines, skip, separator) for separator in choices}
    separator = _choose_separator(name, tables, dialect)
    rows = tables[separator]
    if dialect.names is not None:
        return Header(separator, dialect.names, skip)
    if not rows:
        _check_header(name, lines, skip, len(lines), separator)
        return None
    header = rows[0] if dialect.skip is not None else _below_title(name, rows, mentioned)
    _check_header(name, lines, header.start, header.stop, separator)
    return Header(separator, tuple(header.fields), header.stop)


def _check_header(name: str, lines: list[str], start: int, stop: int, separator: str) -> None:
    """Read leniently, a header with an unclosed quote would swallow the file."""
    try:
        list(csv.reader(lines[start:stop], delimiter=separator, strict=True))
    except csv.Error:
        raise InputError(
            f"{name}, line {start + 1}: the header has a stray quote, or lines end with CR alone. "
            f"If it is a title, use skip={start + 1} or --skip {start + 1}"
        ) from None


def _parse(lines: list[str], skip: int, separator: str) -> list[_Row]:
    reader = csv.reader(lines[skip:], delimiter=separator)
    rows: list[_Row] = []
    start = skip
    try:
        while len(rows) < SAMPLED_ROWS and (fields := next(reader, None)) is not None:
            if any(fields):
                rows.append(_Row(fields, start, skip + reader.line_num))
            start = skip + reader.line_num
    except csv.Error:
        pass  # the row's reader will say what is wrong with it
    return rows


def _usual_width(rows: list[_Row]) -> int:
    """Of two that are as common, the later."""
    return Counter(len(row.fields) for row in reversed(rows)).most_common(1)[0][0] if rows else 0


def _choose_separator(name: str, tables: dict[str, list[_Row]], dialect: Dialect) -> str:
    def fit(separator: str) -> tuple[bool, bool, int]:
        rows = tables[separator]
        width = len(dialect.names or (rows[0].fields if rows else ()))
        agreeing = sum(len(row.fields) == width for row in rows)
        usual = _usual_width(rows)
        as_usual = sum(len(row.fields) == usual for row in rows) * (usual > 1)
        return width > 1 and agreeing == len(rows), width > 1 and 2 * agreeing > len(rows), as_usual

    best = max(map(fit, tables))
    chosen = [separator for separator in tables if fit(separator) == best]
    if len(chosen) > 1 and best[0]:
        widths = [
            len(tables[separator][0].fields) if tables[separator] else 0 for separator in chosen
        ]
        if widths.count(max(widths)) > 1 and tables[chosen[0]]:
            raise InputError(
                f"{name} could be separated by {chosen[0]!r} or by {chosen[1]!r}; "
                "say which with separator= or --separator"
            )
        return chosen[widths.index(max(widths))]
    if not best[1] and (first := tables[next(iter(tables))][:1]) and len(first[0].fields) > 1:
        # A header with commas, above rows that are ragged or a title's table.
        return chosen[0] if best[2] > 1 else next(iter(tables))
    return chosen[0]


def _below_title(name: str, rows: list[_Row], mentioned: list[str]) -> _Row:
    width, wanted = _usual_width(rows), set(map(loosely, mentioned))
    full_rows = 0
    for row in rows if wanted else ():
        if wanted <= set(map(loosely, row.fields)):
            return row
        full_rows += len(row.fields) == width and row.filled > 1
        if full_rows > 1:  # the table has begun, and a value may look like a name
            break
    header = next((r for r in rows if len(r.fields) == width and r.filled > 1), rows[0])
    above = [row for row in rows if row.start < header.start]
    if not above:
        return header
    is_padded = all(
        len(row.fields) == width > 2 and row.fields[0] and row.filled == 1 for row in above
    )
    is_set_apart = above[-1].stop < header.start and header is not rows[-1]
    first = rows[0]
    if len(first.fields) == width and not first.fields[0] and first.fields[-1]:
        return first  # the first column has no name
    if is_padded or (is_set_apart and all(row.filled < header.filled for row in above)):
        return header
    if first.filled > 1 and (len(first.fields) > width or len(rows) - len(above) < 3):
        return first  # the rows are ragged
    raise InputError(
        f"{name}: line {first.start + 1} fills {first.filled} of the {width} fields that line "
        f"{header.start + 1} has. "
        f"If it is a title, use skip={header.start} or --skip {header.start}; "
        "if it is the header, use skip=0 and name the separator"
    )
