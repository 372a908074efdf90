"""Jobs give what a sequential loop over a dict gives."""

import datetime

import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from support import TINY, collect, exactly, prose, shuffle, total, unpack, words, write

import mrfast

OFFSETS = st.sampled_from([datetime.timezone(datetime.timedelta(hours=h)) for h in (-5, 0, 9)])
SCALARS = st.one_of(
    st.sampled_from([None, 0, 0.0, -0.0, False, 1, 1.0, True, "", b"", "a", "a\0", b"a"]),
    st.integers(),
    st.floats(),
    st.text(max_size=20),
    st.text("a\0\x01", min_size=13, max_size=18),
    st.binary(max_size=20),
    st.dates(),
    st.datetimes(timezones=st.none() | OFFSETS),
    st.times(),
    st.timedeltas(),
)
KEYS = st.recursive(SCALARS, lambda keys: st.lists(keys, max_size=3).map(tuple), max_leaves=4)
VALUES = st.recursive(
    SCALARS,
    lambda values: st.lists(values, max_size=3) | st.dictionaries(st.text(), values, max_size=2),
    max_leaves=3,
)
SIZES = st.fixed_dictionaries(
    {}, optional={"split_size": st.sampled_from([1, 60, 400]), "memory": st.just("1K")}
)


@st.composite
def pairs_of(draw, values):
    keys = draw(st.lists(KEYS, min_size=1, max_size=8))
    return draw(st.lists(st.tuples(st.sampled_from(keys), values), max_size=25))


@given(pairs_of(VALUES), SIZES)
def test_any_pairs_group_and_sort(pairs, sizes):
    assert exactly(shuffle(pairs, **sizes)) == exactly(reference.run(pairs, None, collect))


@settings(max_examples=50)
@given(pairs_of(st.integers() | st.floats(-1e18, 1e18) | st.booleans()), SIZES)
def test_any_numbers_sum(pairs, sizes):
    assert exactly(shuffle(pairs, sum, **sizes)) == exactly(reference.run(pairs, None, total))


@settings(max_examples=50)
@given(pairs_of(KEYS), SIZES)
def test_any_values_sort(pairs, sizes):
    expected = reference.run(pairs, None, collect, sort_values=reference.order)
    assert exactly(shuffle(pairs, sort_values=True, **sizes)) == exactly(expected)


@settings(max_examples=50)
@given(pairs_of(st.integers()), st.integers(1, 5), SIZES)
def test_partitions_change_only_the_order_of_keys(pairs, partitions, sizes):
    found = shuffle(pairs, partitions=partitions, **sizes)
    assert sorted(exactly(found)) == sorted(exactly(reference.run(pairs, None, collect)))


@settings(max_examples=50)
@given(pairs_of(VALUES), SIZES)
def test_map_only_job_keeps_any_pairs_in_order(pairs, sizes):
    assert exactly(shuffle(pairs, None, **sizes)) == exactly(pairs)


def word_lengths(path, line):
    for word in line.split():
        yield word[0], len(word) / 7


def mean(key, values):
    yield key, sum(values) / len(values)


def occurrences(path, line):
    for position, word in enumerate(line.split()):
        yield word, (path, position)


def neighbours(path, line):
    found = line.split()
    for index in range(1, len(found)):
        yield (found[index - 1], found[index]), 1


def everything(path, line):
    yield None, line


def longest(key, lines):
    for line in sorted(lines, key=len)[-5:]:
        yield len(line), line


@pytest.mark.parametrize("sizes", [{}, TINY], ids=["default", "tiny"])
@pytest.mark.parametrize(
    ("mapper", "reducer"),
    [
        (words, total),
        (word_lengths, mean),
        (occurrences, collect),
        (neighbours, total),
        (everything, longest),
        (occurrences, None),
        (None, collect),
    ],
)
def test_typical_job(mapper, reducer, sizes, workers):
    paths = [write(f"books/{seed}.txt", prose(300, seed)) for seed in range(3)]
    result = mrfast.run("books", mapper, reducer, workers=workers, **sizes)
    assert list(result) == reference.run(reference.lines(*paths), mapper, reducer)


@pytest.mark.parametrize("memory", ["64K", "4M", "1G"])
def test_many_keys_that_hardly_repeat(memory):
    pairs = [(f"a shared prefix of some length {n * 7919 % 30011}", n) for n in range(33_000)]
    expected = reference.run(enumerate(pairs), unpack, collect)
    assert shuffle(pairs, workers=2, memory=memory) == expected
