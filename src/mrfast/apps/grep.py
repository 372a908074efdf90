"""Selects or counts the lines that match a pattern, byte for byte."""

import re
import warnings
from itertools import groupby
from re import _parser  # type: ignore[attr-defined]

from mrfast._native.grep import GrepMapper
from mrfast.apps.builtin import NativeFunction
from mrfast.apps.patterns import from_posix
from mrfast.model.errors import UsageError
from mrfast.model.step import Step


class Grep(NativeFunction):
    native_driver = GrepMapper

    def __init__(
        self, pattern: bytes, *, fixed: bool, ignore_case: bool, invert: bool, count: bool
    ) -> None:
        self.invert, self.count = invert, count
        patterns = pattern.split(b"\n")
        try:
            with warnings.catch_warnings(action="ignore"):
                source = b"|".join(map(re.escape, patterns)) if fixed else from_posix(patterns)
                self.regex = re.compile(source, re.IGNORECASE if ignore_case else 0)
                parsed = list(_parser.parse(source))
        except (re.error, OverflowError) as error:
            problem = getattr(error, "msg", error)  # without a position in the translated pattern
            raise UsageError(f"bad pattern: {problem}; -F searches for a plain string") from None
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


def _literal_runs(parsed: list[tuple[object, int]]) -> list[bytes]:
    """Strings that every matching line holds."""
    runs = groupby(parsed, lambda item: item[0] == _parser.LITERAL and item[1] != ord("\n"))
    return [bytes(byte for _, byte in run) for is_literal, run in runs if is_literal]
