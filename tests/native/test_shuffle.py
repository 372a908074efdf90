"""Collector, runs, merge and groups together, against a dict."""

import itertools
import os
import random
from collections import Counter

import pytest
import xxhash

from mrfast._native import keys
from mrfast._native.collector import Collector
from mrfast._native.drivers import Reducer
from mrfast._native.groups import Groups
from mrfast._native.merge import Merge
from mrfast._native.partition import KeyLayout
from mrfast._native.runfile import RunWriter
from mrfast._native.sink import Sink, TaskContext
from mrfast._native.table import Allowance
from mrfast.model.errors import CorruptRun
from mrfast.model.shapes import describe

TINY, ROOMY = 1, 64 << 20


@pytest.fixture
def new_path(tmp_path):
    numbers = itertools.count()
    return lambda: str(tmp_path / f"{next(numbers)}.run")


def collect(pairs, new_path, budget=ROOMY, layout=None, sample_size=0):
    collector = Collector(
        layout or KeyLayout(), Allowance(budget), lambda: RunWriter(new_path()), sample_size
    )
    collector.put_all(pairs)
    return collector.finish()


def read(runs, new_path, budget=ROOMY, layout=None, start=b"", stop=None, view=list):
    found = []
    call = describe(lambda key, values: found.append((key, view(values))), "reducer")
    reducer = Reducer(call, Sink(), TaskContext())
    groups = Groups(Merge(runs, start, stop), layout or KeyLayout(), budget, new_path)
    while reducer.feed(groups):
        pass
    return found


def grouped(pairs):
    groups = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return sorted(groups.items(), key=lambda group: group[0])


KEYS = {
    "few": lambda draw: f"k{draw.randrange(5)}",
    "around the inline size": lambda draw: "a" * draw.randrange(10, 20) + str(draw.randrange(40)),
    "trailing NULs": lambda draw: "ab"[: draw.randrange(3)] + "\0" * draw.randrange(40),
    "long common prefix": lambda draw: "p" * 700 + str(draw.randrange(3000)),
    "staircase": lambda draw: "a" * draw.randrange(600) + "b",
    "equal numbers": lambda draw: draw.choice([int, float])(draw.randrange(-900, 900)),
    "tuples": lambda draw: (draw.random() < 0.5, str(draw.randrange(99)), draw.randrange(9) / 4),
}
VALUES = {
    "constant": lambda draw: 1,
    "mostly constant": lambda draw: [] if draw.random() < 0.95 else "x" * 9,
    "mixed": lambda draw: draw.choice([None, 2**70, 0.5, "y" * draw.randrange(200), (1, [2])]),
}


@pytest.mark.parametrize("budget", [TINY, ROOMY])
@pytest.mark.parametrize("value", VALUES)
@pytest.mark.parametrize("key", KEYS)
def test_groups_are_those_of_a_dict(key, value, budget, new_path):
    draw = random.Random(1)
    pairs = [(KEYS[key](draw), VALUES[value](draw)) for _ in range(20_000)]
    runs, _ = collect(pairs, new_path, budget)
    assert repr(read(runs, new_path, max(budget, 20_000))) == repr(grouped(pairs))


def test_keys_that_repeat_only_after_the_table_stops_looking(new_path):
    pairs = [(number * 7919 % 300_007, number) for number in range(400_000)]
    runs, _ = collect(pairs, new_path)
    assert read(runs, new_path) == grouped(pairs)


def test_pairs_larger_than_the_budget(new_path):
    pairs = [("a", 1), ("b" * 300_000, "c" * 2_000_000), ("a", "d" * 500_000), ("a", 2)] * 2
    runs, _ = collect(pairs, new_path, TINY)
    assert read(runs, new_path, TINY) == grouped(pairs)


@pytest.mark.parametrize("prefix", ["", "p" * 300])
def test_any_range_holds_exactly_its_keys(prefix, new_path):
    pairs = [(f"{prefix}{number % 4000:04}", "v" * 50) for number in range(12_000)]
    runs = collect(pairs, new_path)[0] + collect(pairs, new_path, TINY)[0]
    whole = grouped(pairs * 2)
    draw = random.Random(2)
    for _ in range(20):
        low, high = sorted(draw.sample(range(4000), 2))
        start, stop = (keys.encode(whole[end][0])[0] for end in (low, high))
        assert read(runs, new_path, start=start, stop=stop) == whole[low:high]


@pytest.mark.parametrize("partitions", [2, 256, 257])
def test_partitions_follow_xxh3(partitions, new_path):
    layout = KeyLayout(partitions)
    runs, _ = collect([(str(number), 0) for number in range(3000)], new_path, layout=layout)
    expected = [
        key
        for key in sorted(map(str, range(3000)))
        if xxhash.xxh3_64_intdigest(keys.encode(key)[0]) % partitions == partitions - 1
    ]
    last = read(runs, new_path, layout=layout, start=layout.partition_start(partitions - 1))
    assert [key for key, _ in last] == expected


def test_the_sample_is_bounded_fair_and_the_same_for_any_budget(new_path):
    pairs = [(number % 8, number) for number in range(100_000)]
    samples = [collect(pairs, new_path, budget, sample_size=256)[1] for budget in (TINY, ROOMY)]
    assert samples[0] == samples[1]
    assert 256 <= len(samples[0]) < 512
    assert min(Counter(key for key, _ in samples[0]).values()) > len(samples[0]) / 16


@pytest.mark.parametrize("budget", [TINY, ROOMY])
def test_indexing_agrees_with_a_list(budget, new_path):
    expected = [7] * 1000 + [str(number) for number in range(3000)]
    runs, _ = collect([(1.0, value) for value in expected[:500]], new_path)
    runs += collect([(1, value) for value in expected[500:]], new_path)[0]
    [(key, values)] = read(runs, new_path, budget, view=lambda values: values)
    assert repr(key) == "1.0"
    for position in random.Random(3).choices(range(-4000, 4000), k=500):
        assert values[position] == expected[position]
    assert values[3999:200:-7] == expected[3999:200:-7]
    assert list(reversed(values)) == expected[::-1]


def test_damage_to_any_byte_of_a_run_is_found(new_path):
    [run], _ = collect([(str(number), number) for number in range(30)], new_path)
    with open(run.path, "r+b", buffering=0) as file:
        for position, byte in enumerate(file.read()):
            os.pwrite(file.fileno(), bytes([byte ^ 0x10]), position)
            with pytest.raises(CorruptRun):
                read([run], new_path)
            os.pwrite(file.fileno(), bytes([byte]), position)
        file.truncate(run.size - 1)
    with pytest.raises(CorruptRun, match="bytes instead of"):
        read([run], new_path)
    os.unlink(run.path)
    with pytest.raises(CorruptRun, match="missing"):
        read([run], new_path)
