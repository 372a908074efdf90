"""A reducer is applied on the map side only where that cannot change its result."""

import random

import pytest
import support
from compiling import both_ways

import mrfast

NUMBERS = random.Random(1).choices([1, 2, -7, 300, 10**6], k=3000)
LINES = list(map(str, NUMBERS))


def ints(line):
    yield len(line) % 2, int(line)


def is_folded(mapper, reducer, **options):
    both_ways(mapper, reducer, LINES, **options)
    sizes = []
    for compiling in (False, True):
        with mrfast.run(
            "input.txt", mapper, reducer, workers=0, compile=compiling, **options
        ) as run:
            sizes.append(run.report.stages[0].shuffled_bytes)
    return sizes[1] < sizes[0]


@pytest.mark.parametrize(
    "reducer",
    [sum, min, max, support.total, lambda key, values: (key, f"{max(values) / 3:.2f}")],
)
def test_an_exact_fold_is_applied_early(reducer):
    assert is_folded(ints, reducer)


@pytest.mark.parametrize(
    "reducer",
    [
        len,
        sorted,
        lambda values: sum(values) / len(values),
        lambda values: max(values) - min(values),
        lambda values: sum(values[1:]),
        lambda values: sum(value * value for value in values),
        lambda values: max(values, key=abs),
        lambda values: next(values) - sum(values),
    ],
)
def test_other_reducers_see_every_value(reducer):
    assert not is_folded(ints, reducer)


@pytest.mark.parametrize(
    "mapper",
    [
        lambda line: ("k", int(line) / 10),
        lambda line: ("k", int(line) if line != "300" else 1e16),
        lambda line: ("k", line == "1" or int(line)),
    ],
)
def test_only_ints_are_folded(mapper):
    assert not is_folded(mapper, sum)


def test_a_hook_may_emit_what_the_mapper_does_not():
    assert not is_folded(ints, sum, map_init=lambda: (1, 1e16))


@pytest.mark.parametrize("reducer", [sum, min, max])
def test_folds_pass_64_bits(reducer):
    lines = random.Random(1).choices([2**47, -(2**48), 2**55, 2**62, -(2**63), 2**70, 1], k=3000)
    both_ways(ints, reducer, lines, **support.TINY)


def test_a_fold_keeps_the_first_of_equal_keys():
    both_ways(lambda line: (1.0 if line == LINES[0] else True, int(line)), sum, LINES)


def test_a_fold_does_not_move_the_cuts_between_tasks():
    lines = [f"{number % 997} {number}" for number in range(30_000)]

    def mapper(line):
        key, number = line.split()
        yield key, int(number)

    both_ways(mapper, sum, lines, reduce_init=lambda: ("task", 0), split_size=50_000)
