"""The -k options of sort."""

import re
from typing import NamedTuple

from mrfast.model.errors import UsageError

_POSITION = r"(\d{1,18})(?:\.(\d{1,18}))?([a-zA-Z]*)"
FLAGS = "bfnr"


class KeyField(NamedTuple):
    """The struct in sortkeys.pxd."""

    start_field: int = 0
    start_character: int = 0
    stop_field: int = -1
    stop_character: int = 0
    skips_start_blanks: bool = False
    skips_stop_blanks: bool = False
    numeric: bool = False
    reverse: bool = False
    folds_case: bool = False


WHOLE_LINE = KeyField()


def parse_key(text: str, default_flags: str) -> KeyField:
    """F[.C][flags][,F[.C][flags]], counted from 1. A key with no flags takes the defaults."""
    match = re.fullmatch(f"{_POSITION}(?:,{_POSITION})?", text)
    if not match:
        raise UsageError(f"the key {text!r} is not of the form F[.C][{FLAGS}][,F[.C][{FLAGS}]]")
    field, character, start_flags, stop_field, stop_character, stop_flags = match.groups("")
    if not start_flags + stop_flags:
        start_flags = stop_flags = default_flags
    flags = start_flags + stop_flags
    if unknown := flags.strip(FLAGS):
        raise UsageError(f"the key {text!r} has the flag {unknown[0]}; only {FLAGS} are supported")
    if 0 in (int(field), int(character or 1), int(stop_field or 1)):
        raise UsageError(f"the key {text!r} has a 0, but fields and characters count from 1")
    return KeyField(
        int(field) - 1,
        int(character or 1) - 1,
        int(stop_field or 0) - 1,
        int(stop_character or 0),
        skips_start_blanks="b" in start_flags,
        skips_stop_blanks="b" in stop_flags,
        numeric="n" in flags,
        reverse="r" in flags,
        folds_case="f" in flags,
    )
