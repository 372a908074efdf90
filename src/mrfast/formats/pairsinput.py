"""An output folder, read back as the pairs that made it."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from mrfast._native import jsoncodec
from mrfast._native.drivers import Mapper
from mrfast._native.textout import Kind
from mrfast.formats.paths import PathLike, read_manifest
from mrfast.formats.schema import CONVERTERS
from mrfast.formats.source import Function, Intake, Source
from mrfast.formats.text import text
from mrfast.model.errors import InputError
from mrfast.model.shapes import IDENTITY
from mrfast.model.tasks import Piece, Wrapped

_ESCAPES = {b"t": b"\t", b"n": b"\n", b"r": b"\r", b"\\": b"\\"}


def pairs(folder: PathLike | Source, *, mapper: Function | None = None) -> Source:
    """The pairs in a job's output folder, or in a Result."""
    return _Pairs(folder).with_mapper(mapper)


class _Pairs(Source):
    def __init__(self, folder: PathLike | Source) -> None:
        self._folder = folder

    def pieces(self, intake: Intake) -> list[Piece]:
        if isinstance(self._folder, Source):
            return self._folder.pieces(intake)
        name, manifest, paths = read_manifest(self._folder)
        form = manifest["format"]
        if form == "raw":
            raise InputError(f"{name} holds raw bytes; read it with mrfast.records or mrfast.text")
        if form == "text":
            kinds = manifest["keys"], manifest["values"]
            if any(_is_ambiguous(column) for column in kinds):
                raise InputError(
                    f"{name} mixes types that its text cannot tell apart; write it as jsonl"
                )
            decode: Any = _FromText(*kinds)
        else:
            typed = tuple(
                (n, tuple(k)) for n, k in manifest.get("kinds", {}).items() if form == "csv"
            )
            decode = _FromRow(tuple(manifest["layouts"]), typed, form == "parquet")
        found = _source(form, paths).pieces(intake)
        return [_Decoded(piece, decode) for piece in found]


def _source(form: str, paths: list[str]) -> Source:
    from mrfast.formats import csvinput, jsoninput, tableinput

    if form == "csv":
        return csvinput.csv(paths, separator=",", skip=0, encoding="utf-8")
    if form == "parquet":
        return tableinput.parquet(paths)
    return (text if form == "text" else jsoninput.jsonl)(paths, encoding="utf-8")


def _is_ambiguous(kinds: int) -> bool:
    if kinds & Kind.BINARY:
        return bool(kinds & (Kind.WORD | Kind.LOOKALIKE | Kind.JSON))
    return bool(kinds & Kind.LOOKALIKE and kinds & Kind.JSON)


class _FromText(NamedTuple):
    keys: int
    values: int

    def __call__(self, line: str) -> tuple[Any, Any]:
        key, tab, value = line.rpartition("\t")
        return _as_key(_field(key, self.keys)) if tab else None, _field(value, self.values)


def _field(field: str, kinds: int) -> Any:
    if kinds & Kind.JSON:
        try:
            if not field[:1].isspace() and not field[-1:].isspace():
                return jsoncodec.loads(field.encode())
        except ValueError:
            pass  # it is one of the words among them
    if "\\" not in field and not kinds & Kind.BINARY:
        return field
    data = re.sub(rb"\\(x..|.)", _unescaped, field.encode())
    return data if kinds & Kind.BINARY else data.decode("utf-8", "surrogatepass")


def _unescaped(found: re.Match[bytes]) -> bytes:
    return _ESCAPES.get(found[1]) or bytes.fromhex(found[1][1:].decode())


def _as_key(key: Any) -> Any:
    """JSON has no tuples, and Parquet holds them as structs."""
    if isinstance(key, (list, dict)):
        return tuple(map(_as_key, key.values() if isinstance(key, dict) else key))
    return key


class _FromRow(NamedTuple):
    layouts: tuple[str, ...]
    kinds: tuple[tuple[str, tuple[str, ...]], ...]  # of columns that were written as text
    has_structs: bool

    def __call__(self, row: dict[str, Any]) -> tuple[Any, Any]:
        for name, kinds in self.kinds:
            row[name] = _typed(row[name], kinds)
        if self.has_structs:
            row = {name: _with_tuples(value) for name, value in row.items()}
        if self.layouts == ("bare",):
            return None, row
        key = _as_key(row.pop("key", None))
        return key, row["value"] if "plain" in self.layouts and row.keys() == {"value"} else row


def _with_tuples(value: Any) -> Any:
    if type(value) is dict and list(value) == [f"f{n}" for n in range(len(value))]:
        return tuple(map(_with_tuples, value.values()))
    return value


def _typed(field: str, kinds: tuple[str, ...]) -> Any:
    if "str" in kinds or not field:
        return field if "str" in kinds else None
    if len(kinds) == 1 and (convert := CONVERTERS.get(kinds[0])):
        return convert(field)
    try:
        return json.loads(field)
    except ValueError:
        return field


class _Decoded(Wrapped):
    """Its `detail` takes a line or a row to a pair."""

    def feed(self, mapper: Mapper, advance: Callable[[int], None]) -> None:
        reader = Mapper(IDENTITY._replace(function=self.detail, arity=1), mapper, mapper.task)
        reader.pairs = mapper.pairs
        self.piece.feed(reader, advance)
