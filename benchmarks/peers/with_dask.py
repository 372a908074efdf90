"""Dask bag on its default process scheduler, which opens no socket.

Its documentation steers away from `groupby`, so every job reduces each partition first.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from operator import add

import dask.bag as db
from dask.system import CPU_COUNT

from benchmarks.peers import AVERAGED, main, write_pairs

Postings = dict[str, list[str]]


def read(source: str) -> db.Bag:
    # One partition a core leaves the fewest partial results to pickle and merge.
    return db.read_text(source, blocksize=os.path.getsize(source) // CPU_COUNT + 1)


def words(source: str, output: str) -> None:
    write_pairs(read(source).map(str.split).flatten().frequencies().compute(), output)


def parse_row(line: str) -> list[float]:
    """A count of one, then the columns."""
    return [1, *map(float, line.split()[: len(AVERAGED)])]


def means(source: str, output: str) -> None:
    rows = read(source).remove(lambda line: line.startswith("R0")).map(parse_row)
    count, *totals = rows.fold(lambda a, b: list(map(add, a, b))).compute()
    write_pairs(zip(AVERAGED, (total / count for total in totals), strict=True), output)


def invert(lines: Iterable[str]) -> Postings:
    postings = defaultdict(list)
    for line in lines:
        document, text = line.split("\t")
        for word in set(text.lower().split()):
            postings[word].append(document)
    return postings


def merge(parts: Iterable[Postings]) -> dict[str, str]:
    postings = defaultdict(list)
    for part in parts:
        for word, ids in part.items():
            postings[word] += ids
    return {word: ",".join(sorted(ids)) for word, ids in postings.items()}


def index(source: str, output: str) -> None:
    write_pairs(read(source).reduction(invert, merge, split_every=False).compute().items(), output)


if __name__ == "__main__":
    main(words, means, index)
