"""The helpers from mrjob.util, mrjob.conf, mrjob.parse and mrjob.py2 that jobs use."""

import logging
import os
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NoReturn, TextIO
from urllib.parse import urlparse as urlparse

from mrfast.compat.reporter import Reporter
from mrfast.model.errors import UsageError

PY2 = False
string_types = (str,)
integer_types = (int,)
shlex_split = shlex.split


def refused(name: str, advice: str) -> type:
    """A class of mrjob's that can be imported but not used."""

    def refuse(*_: object, **__: object) -> NoReturn:
        raise UsageError(f"{name}: {advice}")

    return type(name, (), {"__init__": refuse})


def combine_dicts(*dicts: Mapping[Any, Any] | None) -> dict[Any, Any]:
    return {name: value for each in dicts for name, value in (each or {}).items()}


def combine_lists(*lists: Any) -> list[Any]:
    """None is skipped, and a string or any other single item counts as a list of one."""
    combined: list[Any] = []
    for each in lists:
        if isinstance(each, Iterable) and not isinstance(each, (str, bytes, dict)):
            combined += each
        elif each is not None:
            combined.append(each)
    return combined


def cmd_line(args: Iterable[object]) -> str:
    return shlex.join(map(str, args))


def expand_path(path: str | None) -> str | None:
    return path and os.path.expanduser(os.path.expandvars(path))


def file_ext(filename: str) -> str:
    """All of the suffixes, as in .tar.gz."""
    return "".join(filename.lstrip(".").partition(".")[1:])


def to_unicode(text: bytes | str) -> str:
    if isinstance(text, str):
        return text
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("latin-1")


def to_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Lines with their LF. An empty chunk, as between two files, also ends a line."""
    partial: list[bytes] = []
    for chunk in chunks:
        *lines, rest = chunk.split(b"\n")
        for line in lines:
            yield b"".join([*partial, line, b"\n"]) if partial else line + b"\n"
            partial = []
        if rest:
            partial.append(rest)
        elif partial and not chunk:
            yield b"".join(partial)
            partial = []
    if partial:
        yield b"".join(partial)


def safeeval(expression: str | bytes, globals: Any = None, locals: Any = None) -> Any:
    """eval with none of the builtins but those that a repr needs."""
    names = {"__builtins__": {}, "set": set, "range": range, "xrange": range}
    return eval(expression, names | (globals or {}), locals)


def log_to_null(name: str | None = None) -> None:
    logging.getLogger(name).addHandler(logging.NullHandler())


def log_to_stream(
    name: str | None = None,
    stream: TextIO | None = None,
    format: str | None = None,
    level: int | None = None,
    debug: bool = False,
) -> None:
    handler = logging.StreamHandler(stream or sys.stderr)
    handler.setFormatter(logging.Formatter(format))
    logger = logging.getLogger(name)
    logger.setLevel(level or (logging.DEBUG if debug else logging.INFO))
    logger.addHandler(handler)


def nest_counters(flat: dict[str, int], label: str = "") -> dict[str, dict[str, int]]:
    """Those of a Reporter with this label, by group and name."""
    nested: dict[str, dict[str, int]] = {}
    for full_name, amount in flat.items():
        if full_name.startswith(label):
            group, _, name = full_name.removeprefix(label).partition(",")
            nested.setdefault(group, {})[name] = amount
    return nested


def parse_mr_job_stderr(stderr: bytes | Iterable[bytes]) -> dict[str, Any]:
    """What a sandboxed job reported: its counters, statuses and other lines."""
    counters: dict[str, int] = {}
    statuses, other = [], []
    for line in to_lines([stderr] if isinstance(stderr, bytes) else stderr):
        if line.startswith(b"reporter:counter:"):
            Reporter(counters).write(line.rstrip() + b"\n")
        elif line.startswith(b"reporter:status:"):
            statuses.append(to_unicode(line).removeprefix("reporter:status:").rstrip("\r\n"))
        else:
            other.append(to_unicode(line))
    return {"counters": nest_counters(counters), "statuses": statuses, "other": other}
