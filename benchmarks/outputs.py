"""Read a contender's output folder as pairs in key order, and compare it with the reference."""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

Pair = tuple[str, str | int | float]

_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"\\": "\\", "t": "\t", "r": "\r", "n": "\n"}


class ContenderError(Exception):
    """A contender failed, or gave the wrong answer."""


def parts(output: Path) -> list[Path]:
    return [output] if output.is_file() else sorted(output.glob("part-*"))


def _fields(folder: Path) -> Iterator[tuple[str, str]]:
    for part in parts(folder):
        with part.open(encoding="utf-8", newline="\n") as lines:
            for line in lines:
                key, _, value = line.removesuffix("\n").partition("\t")
                yield key, value


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: _ESCAPED[match[1]], text) if "\\" in text else text


def read_mrfast(folder: Path) -> Iterable[Pair]:
    # Not sorted here: mrfast promises key order, so the comparison checks that too.
    return ((_unescape(key), _unescape(value)) for key, value in _fields(folder))


def read_plain(folder: Path) -> Iterable[Pair]:
    return sorted(_fields(folder))


def read_json(folder: Path) -> Iterable[Pair]:
    return sorted((json.loads(key), json.loads(value)) for key, value in _fields(folder))


def fingerprint(folder: Path) -> bytes:
    digest = hashlib.sha256()
    for part in parts(folder):
        with part.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.digest()


def _matches(found: Pair, expected: Pair) -> bool:
    if found[0] != expected[0]:
        return False
    if isinstance(expected[1], float):
        # Engines add floats in different orders.
        return math.isclose(float(found[1]), expected[1], rel_tol=1e-10)
    return str(found[1]) == str(expected[1])


def compare(found: Iterable[Pair], expected: Iterable[Pair]) -> None:
    for ours, theirs in zip_longest(found, expected):
        if ours is None or theirs is None or not _matches(ours, theirs):
            raise ContenderError(f"wrong output: {ours!r:.200} in place of {theirs!r:.200}")
