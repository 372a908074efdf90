"""Selects or counts the lines that match a pattern, byte for byte."""

import re
import string
import warnings
from itertools import groupby
from re import _parser  # type: ignore[attr-defined]

from mrfast._native.grep import GrepMapper
from mrfast.apps.builtin import NativeFunction
from mrfast.model.errors import UsageError
from mrfast.model.step import Step

_CLASSES = {
    b"alnum": rb"0-9A-Za-z",
    b"alpha": rb"A-Za-z",
    b"blank": rb" \t",
    b"cntrl": rb"\x00-\x1f\x7f",
    b"digit": rb"0-9",
    b"graph": rb"!-~",
    b"lower": rb"a-z",
    b"print": rb" -~",
    b"punct": re.escape(string.punctuation.encode()),
    b"space": rb"\s",
    b"upper": rb"A-Z",
    b"xdigit": rb"0-9A-Fa-f",
}
_WORD_EDGES = {rb"\<": rb"\b(?=\w)", rb"\>": rb"\b(?<=\w)"}


class Grep(NativeFunction):
    native_driver = GrepMapper

    def __init__(
        self, pattern: bytes, *, fixed: bool, ignore_case: bool, invert: bool, count: bool
    ) -> None:
        self.ignore_case, self.invert, self.count = ignore_case, invert, count
        source = b"|".join(map(re.escape if fixed else _from_posix, pattern.split(b"\n")))
        try:
            with warnings.catch_warnings(action="ignore"):
                self.regex = re.compile(source, re.IGNORECASE if ignore_case else 0)
                parsed = list(_parser.parse(source))
        except (re.error, OverflowError) as error:
            raise UsageError(f"bad pattern: {error}; -F searches for a plain string") from None
        self.ignore_case = bool(self.regex.flags & re.IGNORECASE)
        needle = max(_literal_runs(parsed), key=len, default=b"")
        self.needle = needle.lower() if self.ignore_case else needle
        self.needle_suffices = len(needle) == len(parsed)


def grep(selector: Grep) -> Step:
    if selector.count:
        return Step(selector, _write_total, map_final=_no_lines)
    return Step(selector)


def _no_lines() -> tuple[None, int]:
    return None, 0


def _write_total(counts: list[int]) -> bytes:
    return b"%d\n" % sum(counts)


def _from_posix(pattern: bytes) -> bytes:
    """Spell out what grep -E has and Python's re lacks."""
    return re.sub(
        rb"\\.|\[:(\w+):\]",
        lambda found: _CLASSES.get(found[1]) or _WORD_EDGES.get(found[0], found[0]),
        pattern,
    )


def _literal_runs(parsed: list[tuple[object, int]]) -> list[bytes]:
    """Strings that every matching line holds."""
    runs = groupby(parsed, lambda item: item[0] == _parser.LITERAL and item[1] != ord("\n"))
    return [bytes(byte for _, byte in run) for is_literal, run in runs if is_literal]
