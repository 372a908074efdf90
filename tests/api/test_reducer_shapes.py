"""How a reducer is called, and whether what it returns is a value or pairs."""

import functools
import heapq
import math
import operator
import statistics

import pytest
from support import exactly, shuffle, total

import mrfast

PAIRS = [("b", 5), ("a", 3), ("a", 1), ("b", 4), ("a", 3), ("c", 0)]
GROUPS = {"a": [3, 1, 3], "b": [5, 4], "c": [0]}
SUMS = [("a", 7), ("b", 9), ("c", 0)]


def emits(key, values):
    mrfast.emit(key, sum(values))


def returns_its_key(word, counts):
    return word, sum(counts)


def returns_its_key_on_every_branch(word, counts):
    if len(counts) == 1:
        return word, counts[0]
    return word, sum(counts)


def scaled(factor, key, values):
    return key, factor * sum(values)


class Adder:
    def add(self, key, values):
        return key, sum(values)

    def __call__(self, key, values):
        return [(key, sum(values))]


SUMMING = {
    "yields": total,
    "emits": emits,
    "returns a value": lambda key, values: sum(values),
    "one parameter": lambda values: sum(values),
    "default parameter": lambda values, start=0: sum(values, start),
    "returns its key": returns_its_key,
    "returns its key on every branch": returns_its_key_on_every_branch,
    "returns a list with its key": lambda key, values: [(key, sum(values))],
    "bound method": Adder().add,
    "callable object": Adder(),
    "partial": functools.partial(scaled, 1),
    "fold": mrfast.fold(operator.add),
}


@pytest.mark.parametrize("kind", SUMMING)
def test_each_way_to_write_a_sum(kind, workers):
    assert shuffle(PAIRS, SUMMING[kind], workers=workers) == SUMS


@pytest.mark.parametrize(
    "function",
    [
        *(sum, max, min, len, sorted, list, tuple, set, any, all),
        *(math.fsum, math.prod, statistics.mean, statistics.median),
        functools.partial(heapq.nlargest, 2),
    ],
    ids=lambda function: getattr(function, "__name__", "nlargest"),
)
def test_library_function_gives_the_keys_value(function):
    expected = [(key, function(values)) for key, values in GROUPS.items()]
    assert exactly(shuffle(PAIRS, function)) == exactly(expected)


def test_string_method_is_a_reducer():
    assert shuffle([(1, "x"), (1, "y")], "-".join) == [(1, "x-y")]


def test_reducer_may_yield_any_number_of_pairs_under_any_keys():
    def reducer(key, values):
        for value in values[1:]:
            yield value, key

    assert shuffle(PAIRS, reducer) == [(1, "a"), (3, "a"), (4, "b")]


def test_only_none_emits_nothing():
    returned = [None, 0, "", [], False]
    pairs = [(index, index) for index in range(len(returned))]
    assert shuffle(pairs, lambda key, values: returned[key]) == list(enumerate(returned))[1:]


def test_returned_tuple_without_the_key_is_a_value():
    assert shuffle(PAIRS, lambda key, values: (min(values), max(values))) == [
        ("a", (1, 3)),
        ("b", (4, 5)),
        ("c", (0, 0)),
    ]


def test_value_that_happens_to_begin_with_the_key_is_still_a_value():
    pairs = [(1, 1), (1, 5), (2, 3)]
    assert shuffle(pairs, lambda key, values: (min(values), max(values))) == [
        (1, (1, 5)),
        (2, (3, 3)),
    ]
    assert shuffle([("k", ("k", 1))], lambda key, values: list(values)) == [("k", [("k", 1)])]


def test_iterator_from_a_reducer_that_never_sees_the_key_is_a_value():
    pairs = [("k", (1, "a")), ("k", (2, "b"))]
    assert shuffle(pairs, lambda values: zip(*values, strict=True)) == [("k", [(1, 2), ("a", "b")])]


def test_returned_dict_is_a_value():
    assert shuffle([("k", 2)], lambda key, values: {"n": len(values)}) == [("k", {"n": 1})]


def test_returned_list_with_the_key_may_hold_several_pairs():
    assert shuffle([("k", 2), ("k", 9)], lambda key, v: [(key, min(v)), (key, max(v))]) == [
        ("k", 2),
        ("k", 9),
    ]


def test_reducer_that_returns_its_key_may_also_return_nothing():
    def reducer(key, values):
        if len(values) > 2:
            return key, len(values)

    assert shuffle(PAIRS, reducer) == [("a", 3)]


def test_fold_goes_from_left_to_right():
    pairs = [("k", "x"), ("one", "w"), ("k", "y"), ("k", "z")]
    assert shuffle(pairs, mrfast.fold(lambda a, b: f"({a}{b})")) == [("k", "((xy)z)"), ("one", "w")]


@pytest.mark.parametrize("initial", ["start", None])
def test_fold_begins_with_its_initial_value(initial):
    reducer = mrfast.fold(lambda a, b: f"{a} {b}", initial)
    assert shuffle([("k", "x"), ("k", "y")], reducer) == [("k", f"{initial} x y")]


def test_fold_of_tuples_gives_a_value():
    reducer = mrfast.fold(lambda a, b: (a[0], a[1] + b[1]))
    assert shuffle([("k", ("k", 1)), ("k", ("k", 2))], reducer) == [("k", ("k", 3))]


@pytest.mark.parametrize("reducer", [lambda: None, lambda a, b, c: None, 3])
def test_reducer_that_cannot_be_called_is_refused(reducer):
    with pytest.raises(mrfast.UsageError, match="reducer"):
        shuffle(PAIRS, reducer)
