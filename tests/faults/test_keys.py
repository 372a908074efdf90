"""Keys that a careless shuffle would split, merge or misorder."""

import collections
import datetime
import decimal
import enum
import random
import struct

import numpy as np
import pytest
import reference
from support import TINY, cli, collect, exactly, parts, script, shuffle

import mrfast

Point = collections.namedtuple("Point", "x y")
NAN = float("nan")
OTHER_NAN = struct.unpack("<d", struct.pack("<Q", 0xFFF8_0000_0000_0123))[0]
INFINITY = float("inf")
NOON = datetime.datetime(2020, 1, 1, 12, tzinfo=datetime.UTC)
TOKYO = datetime.timezone(datetime.timedelta(hours=9))
WORD = "word" * 5


class Level(enum.IntEnum):
    ONE = 1


class Name(enum.StrEnum):
    A = "a"


PATHS = {
    "one task": {},
    "a task each": {"split_size": 1},
    "partitions": {"split_size": 1, "partitions": 7},
    "sorted values": {"sort_values": True},
}
EQUAL = {
    "one": [1.0, 1, True, np.int8(1), np.uint64(1), np.float32(1), np.bool_(True), Level.ONE],
    "one, as a bool first": [True, 1, 1.0],
    "one, as an int first": [1, True, 1.0],
    "zero": [-0.0, 0.0, 0, False],
    "half": [np.float32(0.5), 0.5],
    "huge": [2.0**100, 2**100],
    "nan": [NAN, float("nan"), OTHER_NAN, np.float32("nan")],
    "nested nan and zero": [(NAN, (-0.0,)), (OTHER_NAN, (0.0,)), (float("nan"), (0,))],
    "string": [Name.A, "a", np.str_("a")],
    "shared or separate strings": [(WORD, WORD), (WORD, "".join(["word"] * 5))],
    "named tuple": [Point(1, 2), (1, 2), (1.0, 2)],
    "instant": [NOON.astimezone(TOKYO), NOON],
}
ASCENDING = [
    None,
    *(-INFINITY, -(10**400), -1e300, -(2**64), -(2**63) - 1, -(2**63), -10, -9, -0.5, -5e-324),
    *(0, 5e-324, 0.5, 9, 9.5, 10, 255, 256, 2.0**53, 2**53 + 1, 2**63 - 1, 2**63, 2**64 + 1),
    *(1e300, 10**400, 10**400 + 1, INFINITY, NAN),
    *("", "\0", "\0\0", "\x01", "10", "9", "a", "a\0", "a\0b", "a\x01", "ab", "é"),
    *("\ud800", "\uffff", "😀"),
    *(b"", b"\0", b"a", b"a\0", b"\xff", b"\xff\xff"),
    *(datetime.date.min, datetime.date.max, datetime.datetime.min, datetime.datetime.max),
    *(NOON.replace(tzinfo=TOKYO), NOON, datetime.time.min, datetime.time.max),
    *(datetime.timedelta.min, datetime.timedelta(0), datetime.timedelta.max),
    *((), (None,), (1,), (1, None), (1, 2), ("a",), ("a", "b"), ("a\0",), ("ab",)),
    *(((),), ((), 1), ((1,), 2), ((1, 2),)),
]


def nested(depth):
    key = "core"
    for _ in range(depth):
        key = (key,)
    return key


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("name", EQUAL)
def test_equal_keys_are_one_group_under_the_first_emitted(name, path):
    keys = EQUAL[name]
    found = shuffle([(key, index) for index, key in enumerate(keys)], **PATHS[path])
    assert exactly(found) == exactly([(keys[0], list(range(len(keys))))])


def test_equal_keys_are_one_group_for_a_combiner():
    found = shuffle([(True, 1), (1, 1), (1.0, 1)], combiner=sum)
    assert exactly(found) == exactly([(True, [3])])


def test_first_key_emitted_wins_across_spills_and_workers(workers):
    pairs = [(kind(number), 1) for kind in (float, int) for number in range(5000)]
    found = shuffle(pairs, workers=workers, memory="64K", split_size="16K")
    assert exactly(found) == exactly((float(number), [1, 1]) for number in range(5000))


@pytest.mark.parametrize("sizes", [{}, {"split_size": 100}], ids=["one task", "many tasks"])
def test_unequal_keys_of_every_type_stay_apart_in_one_order(sizes, workers):
    keys = ASCENDING * 2
    random.Random(0).shuffle(keys)
    found = shuffle([(key, 1) for key in keys], sum, workers=workers, **sizes)
    assert exactly(found) == exactly((key, 2) for key in ASCENDING)


def test_reference_has_that_order_too():
    keys = random.Random(0).sample(ASCENDING, len(ASCENDING))
    assert exactly(sorted(keys, key=reference.order)) == exactly(ASCENDING)


def test_numpy_integer_stays_apart_from_the_float_nearest_to_it():
    pairs = [(np.int64(2**53 + 1), "int"), (np.float64(2**53), "float"), (2**53 + 1, "int")]
    assert [values for _, values in shuffle(pairs)] == [["float"], ["int", "int"]]


def test_keys_that_differ_only_in_length_or_one_byte_stay_apart():
    keys = {"\0" * size for size in range(40)}
    keys |= {"k" * at + "j" + "k" * (size - at) for size in range(40) for at in range(size + 1)}
    pairs = [(key, len(key)) for key in sorted(keys, reverse=True)] * 2
    assert shuffle(pairs, **TINY) == reference.run(pairs, None, collect)


def test_enough_keys_for_short_hashes_to_collide_stay_apart():
    def mapper(count):
        for number in range(count):
            key = f"a key too long to be held inline {number:06}"
            yield key, 1
            yield key, 1

    # About ten pairs of these share any 32-bit hash.
    result = mrfast.run(mrfast.items([300_000]), mapper, sum, workers=0)
    assert collections.Counter(count for _, count in result) == {2: 300_000}


def test_partitions_do_not_depend_on_the_hash_seed(book, monkeypatch):
    job = script("""
        from mrfast import Job, Step

        def mapper(line):
            for word in line.split():
                yield from [(word, 1), (None, 1), ((word, None), 1)]

        job = Job([Step(mapper, sum, partitions=5)])
    """)
    for seed, workers in ("1", 0), ("2", 0), ("random", 2):
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        cli("run", job, book, "-o", seed, "--workers", workers, "--split-size", 2000)
    assert parts("1") == parts("2") == parts("random")
    assert all(parts("1"))


@pytest.mark.parametrize("wrap", [lambda key: key, lambda key: (1, key)], ids=["bare", "nested"])
@pytest.mark.parametrize(
    "key",
    [[1], {1}, frozenset([1]), {1: 2}, decimal.Decimal(1), 1j, range(1), np.array([1])],
    ids=lambda key: type(key).__name__,
)
def test_unsupported_key_is_refused_by_its_types_name(key, wrap):
    with pytest.raises(mrfast.JobError, match=rf"\b{type(key).__name__}\b"):
        mrfast.run(mrfast.items("a"), lambda item: (wrap(key), 1), sum, workers=0)


def test_key_that_is_never_shuffled_may_be_anything():
    def reducer(key, values):
        yield [key], sum(values)

    assert shuffle([("a", 1)], reducer) == [(["a"], 1)]


def test_key_may_nest_100_deep():
    assert shuffle([(nested(100), 1)] * 2, sum) == [(nested(100), 2)]


@pytest.mark.parametrize("depth", [101, 50_000])
def test_deeper_key_is_refused_with_the_limit(depth):
    with pytest.raises(mrfast.JobError, match=r"\b100\b"):
        mrfast.run(mrfast.items([depth]), lambda depth: (nested(depth), 1), sum, workers=1)
