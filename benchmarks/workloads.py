"""What is measured: a job, its input, who runs it, and where the right answer comes from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from benchmarks import contenders as c
from benchmarks import datasets, reference
from benchmarks.outputs import Pair


@dataclass(frozen=True)
class Workload:
    name: str
    job: str
    dataset: datasets.Dataset
    contenders: tuple[c.Contender, ...]
    expected: Callable[[str, Path], Iterable[Pair]] = reference.sequential


_FAST_PEERS = (c.DUCKDB, c.POLARS, c.LOOP)
_ALL_PEERS = (*_FAST_PEERS, c.DASK, c.SPARK, c.MRJOB_LOCAL, c.MRJOB_UJSON)
_SMALL = (c.RUN, c.BUDGETED, *_ALL_PEERS)
_LARGE = (c.RUN, c.BUDGETED, c.ONE_WORKER, c.TWO_WORKERS, *_FAST_PEERS)

WORDS_1KB = Workload(
    "words-1kb", "words", datasets.WORDS_1KB, (c.WORDCOUNT, c.RUN, *_FAST_PEERS, c.MRJOB_INLINE)
)
WORDS_40MB = Workload("words-40mb", "words", datasets.WORDS_40MB, (c.WORDCOUNT, *_SMALL))
WORDS_400MB = Workload("words-400mb", "words", datasets.WORDS_400MB, (c.WORDCOUNT, *_LARGE))
MEANS_1M = Workload("means-1m", "means", datasets.MEANS_1M, _SMALL)
MEANS_10M = Workload("means-10m", "means", datasets.MEANS_10M, _LARGE)
INDEX = Workload("index", "index", datasets.DOCUMENTS, (c.RUN, *_ALL_PEERS))
MANY_KEYS = Workload(
    "many-keys", "words", datasets.KEYS_50M, (c.BUDGETED,), reference.each_key_once
)
ONE_KEY = Workload(
    "one-key", "one_key", datasets.KEYS_100M, (c.BUDGETED,), reference.checksum_twice
)

WORKLOADS = (WORDS_1KB, WORDS_40MB, WORDS_400MB, MEANS_1M, MEANS_10M, INDEX, MANY_KEYS, ONE_KEY)
