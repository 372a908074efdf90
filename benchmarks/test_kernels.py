"""Each kernel alone, on 200,000 words: `make bench-kernels`."""

import itertools
import random

import pytest

from mrfast._native import keys, tokenize, values
from mrfast._native.collector import Collector
from mrfast._native.drivers import Mapper, Reducer
from mrfast._native.groups import Groups
from mrfast._native.merge import Merge
from mrfast._native.partition import KeyLayout
from mrfast._native.runfile import RunWriter
from mrfast._native.sink import Sink, TaskContext
from mrfast._native.table import Allowance
from mrfast._native.textout import TextWriter
from mrfast.model.shapes import describe

BUDGET = 64 << 20
draw = random.Random(0)
WORDS = [f"w{int(draw.paretovariate(0.2)):x}"[:12] for _ in range(200_000)]
TEXT = "\n".join(" ".join(WORDS[i : i + 8]) for i in range(0, len(WORDS), 8)).encode()
ONES = [(word, 1) for word in WORDS]
DISTINCT = [(draw.randbytes(10), None) for _ in WORDS]


@pytest.fixture
def new_path(tmp_path):
    numbers = itertools.count()
    return lambda: str(tmp_path / str(next(numbers)))


def collect(pairs, new_path, partitions=None):
    collector = Collector(KeyLayout(partitions), Allowance(BUDGET), lambda: RunWriter(new_path()))
    collector.put_all(pairs)
    return collector.finish()[0]


def test_scan_lines(benchmark):
    mapper = Mapper(describe(lambda line: None, "mapper"), Sink(), TaskContext())
    benchmark(mapper.feed_lines, "path", TEXT)
    assert mapper.pairs % (len(WORDS) // 8) == 0


def test_tokenize(benchmark):
    assert len(benchmark(tokenize.split, TEXT)) == len(WORDS)


def test_key_codec(benchmark):
    key = tuple(ONES)
    assert benchmark(lambda: keys.decode(keys.encode(key)[0])) == key


def test_value_codec(benchmark):
    assert benchmark(lambda: values.decode(values.encode(ONES))) == ONES


@pytest.mark.parametrize(
    ("pairs", "partitions"),
    [(ONES, None), (ONES, 64), (DISTINCT, None)],
    ids=["combine", "partition", "sort"],
)
def test_collect(benchmark, pairs, partitions, new_path):
    assert benchmark(collect, pairs, new_path, partitions)[0].records == len(pairs)


def test_merge_and_write_a_run(benchmark, new_path):
    runs = [collect(DISTINCT[i::32], new_path)[0] for i in range(32)]

    def merge():
        with RunWriter(new_path()) as run:
            Merge(runs).write_to(run)
            return run.seal()

    assert benchmark(merge).records == len(DISTINCT)


def test_reduce_to_text(benchmark, new_path):
    runs = collect(ONES, new_path)

    def reduce():
        writer = TextWriter(len, str)
        reducer = Reducer(describe(sum, "reducer"), writer, TaskContext())
        groups = Groups(Merge(runs), KeyLayout(), BUDGET, new_path)
        while reducer.feed(groups):
            pass
        return writer.pairs

    assert benchmark(reduce) == len(set(WORDS))
