"""The `sort_values` option."""

import operator
import random

import pytest
import reference
from support import TINY, collect, exactly, shuffle

import mrfast


def readings(count=4000):
    rng = random.Random(0)
    return [(rng.choice(["a", "ab", "b"]), (rng.randrange(-20, 20), -n)) for n in range(count)]


@pytest.mark.parametrize(
    "order",
    [True, operator.itemgetter(0), lambda value: (str(value[0]), value[1] % 2)],
    ids=["whole value", "ties", "tuple"],
)
def test_values_are_sorted_with_ties_in_input_order(order, workers):
    found = shuffle(readings(), sort_values=order, workers=workers, **TINY)
    assert found == reference.run(readings(), None, collect, sort_values=order)


def test_equal_values_of_different_types_keep_their_order():
    pairs = [("k", value) for value in (2, 1.0, True, 0.5, 1)]
    assert exactly(shuffle(pairs, sort_values=True)) == exactly([("k", [0.5, 1.0, True, 1, 2])])


def test_reducer_gets_the_first_key_emitted_not_that_of_the_least_value():
    found = shuffle([(1.0, "z"), (1, "a")], sort_values=True)
    assert exactly(found) == exactly([(1.0, ["a", "z"])])


def test_lists_sort_as_values():
    pairs = [("k", [2, "a"]), ("k", [1, "z"]), ("k", [1])]
    assert shuffle(pairs, sort_values=True) == [("k", [[1], [1, "z"], [2, "a"]])]


def test_sorted_values_are_still_a_sequence():
    pairs = [("k", value) for value in (5, 1, 9, 1)]
    found = shuffle(pairs, lambda values: [len(values), values[0], values[-1]], sort_values=True)
    assert found == [("k", [4, 1, 9])]


def test_values_are_sorted_within_partitions():
    found = shuffle(readings(), sort_values=True, partitions=3, **TINY)
    assert sorted(found) == reference.run(readings(), None, collect, sort_values=True)


def test_what_a_combiner_emits_is_sorted():
    def negate(key, values):
        for value in values:
            yield key, -value

    pairs = [("k", 2), ("k", 1), ("k", 3)]
    assert shuffle(pairs, combiner=negate, sort_values=True) == [("k", [-3, -2, -1])]


def test_value_with_no_order_is_refused_by_its_type():
    with pytest.raises(mrfast.JobError, match="dict"):
        shuffle([("k", {"a": 1}), ("k", {"a": 2})], sort_values=True)


def test_sort_values_needs_a_reducer():
    with pytest.raises(mrfast.UsageError, match="reducer"):
        shuffle([("k", 1)], None, sort_values=True)


def test_sort_values_must_be_true_or_a_function():
    with pytest.raises(mrfast.UsageError, match="sort_values"):
        shuffle([("k", 1)], sort_values="descending")
