"""Random jobs against Hadoop's rules, written out in plain Python."""

import random
import re
from collections import Counter
from decimal import Decimal

import pytest
from support import write

LIB = "org.apache.hadoop.mapred.lib"
PIECES = [b"a", b"b", b"\xc3\xa9", b"\0", b"1", b"07", b"-", b".", b"\t", b"\t", b",", b",,"]


def cut(line, separator, count):
    fields = line.split(separator)
    return separator.join(fields[:count]), separator.join(fields[count:])


def java_hash(data, start):
    for byte in memoryview(data).cast("b"):
        start = 31 * start + byte
    return start


def select(key, first, last):
    """Fields from 1, or None if they are missing."""
    fields = key.split(b",")
    return b",".join(fields[first - 1 : last]) if b",".join(fields[first - 1 :]) else None


def number(text):
    digits = re.match(rb"-?\d*\.?\d*", text)[0].decode()
    return Decimal(digits if digits.strip("-.") else 0)


def partition(key, ranges, count):
    hashed = b"".join(select(key, *fields) or b"" for fields in ranges) if ranges else key
    return (java_hash(hashed, 0 if ranges else 1) & 0x7FFFFFFF) % count


def sort(pairs, ranges):
    if not ranges:
        pairs.sort(key=lambda pair: pair[0])
    for first, last, flags in reversed(ranges):

        def order(pair, first=first, last=last, flags=flags):
            text = select(pair[0], first, last)
            return () if text is None else (number(text) if "n" in flags else text,)

        pairs.sort(key=order, reverse="r" in flags)
    return pairs


@pytest.mark.parametrize("seed", range(40))
def test_random_jobs(streaming, seed):
    rng = random.Random(seed)
    tiny = seed % 4 == 0
    lines = [
        b"".join(rng.choices(PIECES, k=rng.randrange(9))) for _ in range(3000 if tiny else 200)
    ]
    ends = [rng.choice([b"\n", b"\n", b"\r\n", b"\r"]) if line else b"\r\n" for line in lines]
    data = b"".join(map(bytes.__add__, lines, ends))
    write("in", data)
    separator, fields, count = (
        rng.choice(["\t", ",", ",,"]),
        rng.randint(1, 4),
        rng.choice([1, 3, 5]),
    )
    ranges = [sorted([rng.randint(1, 3), rng.randint(1, 3)]) for _ in range(4)]
    hashed = ranges[: rng.randrange(3)]
    compared = [(*r, rng.choice(["", "n", "r", "nr"])) for r in ranges[2 : 2 + rng.randrange(3)]]
    properties = {
        "stream.map.output.field.separator": separator,
        "stream.num.map.output.key.fields": fields,
        "stream.reduce.input.field.separator": "|",
        "stream.reduce.output.field.separator": "|",
        "mapred.textoutputformat.separator": "=>",
        "map.output.key.field.separator": ",",
        "mapred.reduce.tasks": count,
        "mapred.text.key.partitioner.options": " ".join(f"-k{a},{b}" for a, b in hashed),
        "mapred.text.key.comparator.options": " ".join(f"-k{a},{b}{f}" for a, b, f in compared),
        "mapred.partitioner.class": f"{LIB}.KeyFieldBasedPartitioner" * bool(hashed),
        "mapred.output.key.comparator.class": f"{LIB}.KeyFieldBasedComparator" * bool(compared),
    }
    arguments = " ".join(f"-D '{name}={value}'" for name, value in properties.items())
    arguments += rng.choice(["", " -reducer cat", " -combiner cat", " -combiner cat -reducer cat"])
    if tiny:  # the last split is the smallest, so ties stay in input order
        arguments += f" --memory 64K --split-size {len(data) // 3 + 1}"

    parts = streaming(f"{arguments} -input in -mapper cat", workers=2 * (seed % 20 == 0))

    expected = [[] for _ in range(count)]
    for line in lines:
        key, value = cut(line, separator.encode(), fields)
        expected[partition(key, hashed, count)].append((key, value))
    assert parts == [b"".join(b"%b=>%b\n" % p for p in sort(part, compared)) for part in expected]


def test_many_tasks_and_spills(streaming, workers):
    rng = random.Random(0)
    keys = [rng.randrange(3000) for _ in range(20_000)]
    write("in", "".join(f"{key}\t1\n" for key in keys))
    write("add", "awk '{ n[$1] += $2 } END { for (k in n) print k \"\\t\" n[k] }' | LC_ALL=C sort")

    parts = streaming(
        "-input in -mapper cat -combiner add -reducer add -numReduceTasks 2 "
        "--split-size 7000 --memory 64K",
        workers=workers,
    )

    lines = sorted((b"%d" % key, total) for key, total in Counter(keys).items())
    assert parts == [
        b"".join(b"%b\t%d\n" % line for line in lines if partition(line[0], [], 2) == part)
        for part in range(2)
    ]


@pytest.mark.parametrize("size", [3, 4, 7, 1000])
def test_each_line_is_in_one_split(streaming, size):
    lines = [b"a\n", b"\n", b"bc\r\n", b"longer than a split\n", b"d\n", b"e"]
    write("in", b"".join(lines))
    parts = streaming(f"-input in -numReduceTasks 0 --split-size {size}")
    assert sorted(b"".join(parts).splitlines()) == sorted(
        b"%d\t%b" % (len(b"".join(lines[:n])), line.rstrip()) for n, line in enumerate(lines)
    )
