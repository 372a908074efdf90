"""What a job should give: a sequential loop over a dict, which shares no code with mrfast.

Mappers and reducers here take two arguments and yield pairs.
"""

import copy
import datetime
import os
from pathlib import Path


def run(records, mapper=None, reducer=None, *, sort_values=None):
    """The pairs that one step makes of `records`."""
    pairs = list(records) if mapper is None else _apply(mapper, records)
    if reducer is None:
        return pairs
    groups = {}
    for key, value in pairs:
        groups.setdefault(order(key), (key, []))[1].append(value)
    if sort_values:
        for _, values in groups.values():
            values.sort(key=None if sort_values is True else sort_values)
    return _apply(reducer, (groups[rank] for rank in sorted(groups)))


def _apply(function, records):
    return [copy.deepcopy(pair) for key, value in records for pair in function(key, value)]


def order(key):
    """A sort key. Two are equal where the keys are equal, or differ only in which NaN they hold."""
    match key:
        case None:
            return (0,)
        case int() | float():
            return (1, key) if key == key else (2,)
        case str():
            return (3, key)
        case bytes():
            return (4, key)
        case datetime.datetime():
            return (6, key) if key.utcoffset() is None else (7, key)
        case datetime.date():
            return (5, key)
        case datetime.time():
            return (8, key)
        case datetime.timedelta():
            return (9, key)
        case tuple():
            return (10, tuple(map(order, key)))
    raise TypeError(f"{key!r} is not a key")


def lines(*paths, encoding="utf-8"):
    """The `(path, line)` records of uncompressed text files."""
    records = []
    for path in paths:
        text = Path(path).read_bytes().decode(encoding).removeprefix("\ufeff")
        *ended, last = text.split("\n")
        records += [(os.fspath(path), line.removesuffix("\r")) for line in ended]
        if last:
            records.append((os.fspath(path), last))
    return records


def word_counts(*paths):
    return run(
        lines(*paths),
        lambda path, line: ((word, 1) for word in line.split()),
        lambda word, ones: [(word, sum(ones))],
    )


def as_text(pairs):
    """The default output format, for pairs of strings and integers."""
    escapes = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})
    return "".join(
        f"{str(key).translate(escapes)}\t{str(value).translate(escapes)}\n" for key, value in pairs
    )
