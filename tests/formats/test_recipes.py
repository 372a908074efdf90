"""Joins, ready-made reducers, descending order, iteration, and the flags for formats."""

import json
import random
from collections import defaultdict

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import TINY, cli, collect, script, shuffle, unpack, write

import mrfast
from mrfast import reducers
from mrfast.compiler.verdict import judge

RNG = random.Random(0)
PAIRS = [(RNG.choice(["", "a", "ab", "a\0", "b", "é"]), RNG.randrange(50)) for _ in range(1500)]


def grouped(pairs):
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return sorted(groups.items())


def test_every_source_takes_its_own_mapper(workers):
    pq.write_table(pa.table({"n": [4]}), "in.parquet")
    earlier = mrfast.run(mrfast.items([7]), output="out", workers=0)
    sources = [
        mrfast.text(write("in.txt", "1\n"), mapper=lambda line: ("k", int(line))),
        mrfast.csv(write("in.csv", "n\n2\n"), mapper=lambda row: ("k", int(row["n"]))),
        mrfast.jsonl(write("in.jsonl", '{"n": 3}'), mapper=lambda row: ("k", row["n"])),
        mrfast.parquet("in.parquet", mapper=mrfast.batch(lambda batch: ("k", batch["n"]))),
        mrfast.files("in.txt", mapper=lambda text: ("k", 4 + int(text))),
        mrfast.records("in.txt", size=2, key=1, mapper=lambda key, _: ("k", 5 + int(key))),
        mrfast.pairs("out", mapper=lambda n: ("k", n)),
        mrfast.pairs(earlier, mapper=lambda n: ("k", n + 1)),
        mrfast.items([9], mapper=lambda n: ("k", n)),
        mrfast.items([1]),
    ]
    with earlier, mrfast.run(sources, lambda n: ("k", n * 10), list, workers=workers) as result:
        assert list(result) == [("k", list(range(1, 11)))]


@pytest.mark.parametrize(
    ("reducer", "plain"),
    [
        (reducers.count, len),
        (reducers.mean, lambda values: sum(values) / len(values)),
        (reducers.distinct, lambda values: sorted(set(values))),
        (reducers.largest(3), lambda values: sorted(values)[:-4:-1]),
        (reducers.largest(4, lambda n: n % 5), lambda v: sorted(v, key=lambda n: -(n % 5))[:4]),
    ],
    ids=["count", "mean", "distinct", "largest", "largest by key"],
)
def test_reducers(reducer, plain, workers):
    expected = [(key, plain(values)) for key, values in grouped(PAIRS)]
    assert shuffle(PAIRS, reducer, workers=workers, **TINY) == expected


@pytest.mark.parametrize(
    "step",
    [
        *(mrfast.Step(None, getattr(reducers, name)) for name in ("count", "mean", "distinct")),
        mrfast.Step(None, reducers.largest(2)),
        mrfast.top(2),
    ],
)
def test_reducers_compile(step):
    for call in filter(None, [step.map_side.combiner, step.reduce_side.reducer]):
        assert judge(call, ())[1] == ""


def test_distinct_takes_missing_values():
    assert shuffle([(1, "b"), (1, None), (1, "a"), (1, "b")], reducers.distinct) == [
        (1, [None, "a", "b"])
    ]


@pytest.mark.parametrize("count", [1, 40, 2000])
def test_top_keeps_ties_in_order(count):
    job = mrfast.Job([mrfast.Step(unpack), mrfast.top(count)])
    found = job.run(mrfast.items(PAIRS), workers=0, **TINY)
    assert list(found) == sorted(PAIRS, key=lambda pair: -pair[1])[:count]


def test_top_by_a_key_of_the_values():
    job = mrfast.Job([mrfast.top(2, key=len)])
    assert list(job.run(mrfast.items({1: "zz", 2: "z", 3: "aaa"}))) == [(3, "aaa"), (1, "zz")]
    assert list(job.run(mrfast.items({}), workers=0)) == []


@pytest.mark.parametrize("reducer", [collect, sum, reducers.count])
def test_descending_reverses_the_keys_and_not_their_values(reducer, workers):
    pairs = [*PAIRS, *(((key, n), n) for key, n in PAIRS), ((), 1), (None, 1), (2.5, 1), (True, 1)]
    found = shuffle(pairs, reducer, descending=True, workers=workers, **TINY)
    assert repr(found) == repr(shuffle(pairs, reducer)[::-1])


def test_descending_with_sorted_values():
    found = shuffle(PAIRS, descending=True, sort_values=True, **TINY)
    assert found == [(key, sorted(values)) for key, values in grouped(PAIRS)][::-1]


def test_a_result_is_the_next_rounds_input():
    state = mrfast.items(dict.fromkeys(range(64), 1))
    for _ in range(6):
        state = mrfast.run(state, lambda key, n: (key // 2, n), sum, workers=0)
    assert list(state) == [(0, 64)]


def test_flags():
    job = script("def mapper(row):\n    yield row['city'], row['units']\nreducer = sum\n")
    write("in.csv", "Sales\nOslo:x:1\nRome:y:2\nOslo:z:3\n")
    reading = "--separator : --skip 1 --names city,item,units --columns city,units"
    writing = "--types units:int --format parquet -o out"
    cli("run", job, "in.csv", "--input-format", "csv", *reading.split(), *writing.split())
    same = script("def mapper(key, value):\n    yield key, value\n", "same.py")
    printed = cli("run", same, "out", "--input-format", "pairs", "--format", "jsonl").stdout
    assert list(map(json.loads, printed.splitlines())) == [
        {"key": "Oslo", "value": 4},
        {"key": "Rome", "value": 2},
    ]
    stdin = b'{"city": "Oslo", "units": 1}\n'
    assert cli("run", job, "-", "--input-format", "jsonl", stdin=stdin).stdout == "Oslo\t1\n"


def test_csv_on_stdout_has_one_header():
    job = script("def mapper(row):\n    yield None, row\n")
    text = "a,b\n" + "1,2\n" * 9
    flags = "--input-format csv --format csv --split-size 8"
    assert cli("run", job, write("in.csv", text), *flags.split()).stdout == text


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--columns a", "--input-format"), ("--input-format csv --types a", "NAME:TYPE")],
)
def test_bad_flags(flags, message):
    job = script("mapper = print")
    assert message in cli("run", job, "in.csv", *flags.split(), status=2).stderr
