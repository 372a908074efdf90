"""The right answers, in key order, worked out sequentially and without any contender."""

import pickle
from collections import defaultdict
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from zlib import crc32

from benchmarks.datasets import DISTINCT_KEYS, KEY_FORMAT
from benchmarks.outputs import Pair


def sequential(job: str, source: Path) -> Iterable[Pair]:
    """What a loop over a dict makes of the job's functions; kept until the job or input changes."""
    module = import_module(f"benchmarks.jobs.{job}")
    cache = source.with_suffix(f".{job}.pickle")
    changed = max(source.stat().st_mtime, Path(str(module.__file__)).stat().st_mtime)
    if not cache.exists() or cache.stat().st_mtime < changed:
        groups = defaultdict(list)
        with source.open(encoding="utf-8") as lines:
            for line in lines:
                for key, value in module.mapper(source, line.removesuffix("\n")):
                    groups[key].append(value)
        pairs = [pair for key in sorted(groups) for pair in module.reducer(key, groups[key])]
        cache.write_bytes(pickle.dumps(pairs))
    return list(pickle.loads(cache.read_bytes()))


def counts_plus_29(job: str, source: Path) -> Iterable[Pair]:
    return ((word, int(count) + 29) for word, count in sequential("words", source))


# A dict would need many gigabytes for the next two, whose answers are known without one.


def each_key_once(job: str, source: Path) -> Iterable[Pair]:
    return ((KEY_FORMAT % number, 1) for number in range(DISTINCT_KEYS))


def checksum_twice(job: str, source: Path) -> Iterable[Pair]:
    checksum = 0
    with source.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = crc32(block.translate(None, b" \n"), checksum)
    return [("first", checksum), ("second", checksum)]
