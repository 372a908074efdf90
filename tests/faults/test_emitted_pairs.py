"""Pairs that are changed after they are emitted, or are not pairs at all."""

import os

import numpy as np
import pytest
from support import shuffle

import mrfast
from mrfast import Job, Step

ONE = mrfast.items(["record"])
GROWING = [[0], [0, 1], [0, 1, 2]]


def yield_growing(record):
    items = []
    for number in range(3):
        items.append(number)
        yield "k", items
    items.clear()


def emit_growing(record):
    for key, value in yield_growing(record):
        mrfast.emit(key, value)


@pytest.mark.parametrize("mapper", [yield_growing, emit_growing])
def test_value_is_captured_when_the_mapper_emits_it(mapper, workers):
    assert list(mrfast.run(ONE, mapper, list, workers=workers)) == [("k", GROWING)]


@pytest.mark.parametrize(
    "steps",
    [
        [Step(yield_growing)],
        [Step(None, yield_growing)],
        [Step(combiner=yield_growing)],
        [Step(None, yield_growing), Step(lambda key, value: (key, value))],
    ],
    ids=["map only", "reducer", "combiner", "through a later mapper"],
)
def test_value_is_captured_wherever_it_is_emitted(steps):
    assert [value for _, value in Job(steps).run(ONE, workers=0)] == GROWING


def test_later_step_that_keeps_a_value_has_it_as_it_was_emitted():
    kept = []
    second = Step(lambda value: kept.append(value), map_final=lambda: ("kept", kept))
    assert list(Job([Step(None, yield_growing), second]).run(ONE, workers=0)) == [("kept", GROWING)]


def test_later_step_cannot_change_an_earlier_steps_object():
    def spoil(key, value):
        yield key, list(value)
        value.append("spoiled")

    result = Job([Step(yield_growing), Step(spoil)]).run(ONE, workers=0)
    assert [value for _, value in result] == GROWING


def test_pickled_value_is_captured_afresh_for_each_record():
    array = np.zeros(2, dtype=int)

    def mapper(number):
        array[0] = number
        return "k", (array, array)

    [(_, values)] = mrfast.run(mrfast.items(range(3)), mapper, list, workers=0)
    assert [[one.tolist() for one in value] for value in values] == [[[n, 0]] * 2 for n in range(3)]


def test_reused_item_is_captured_when_it_is_read():
    items = mrfast.items(value for _, value in yield_growing(None))
    assert list(mrfast.run(items, workers=0)) == list(enumerate(GROWING))


def test_fold_gives_each_key_its_own_accumulator(workers):
    def append(state, value):
        state["seen"].append(value)
        return state

    initial = {"seen": []}
    found = shuffle([("a", 1), ("b", 2), ("a", 3)], mrfast.fold(append, initial), workers=workers)
    assert found == [("a", {"seen": [1, 3]}), ("b", {"seen": [2]})]
    assert initial == {"seen": []}


@pytest.mark.parametrize("role", ["mapper", "combiner", "reducer"])
@pytest.mark.parametrize(
    "thing", [("a", "b", "c"), ("a",), (), "ab", "word", b"ab", 1234, {"a": 1, "b": 2}], ids=repr
)
def test_yielding_what_is_not_a_pair_fails_and_shows_it(thing, role):
    def function(key, value):
        yield thing

    with pytest.raises(mrfast.JobError) as caught:
        Job([Step(**{role: function})]).run(ONE, output="out", workers=0)
    assert repr(thing) in str(caught.value)
    assert not os.listdir()


@pytest.mark.parametrize(
    ("returned", "shown"),
    [
        (("a", "b", "c"), "('a', 'b', 'c')"),
        ((("a", 1), ("b", 2), ("c", 3)), "('c', 3)"),
        ("ab", "'ab'"),
        ("", "''"),
        (["ab", "cd"], "'ab'"),
        (1234, "1234"),
    ],
)
def test_mapper_that_returns_what_is_not_pairs_fails_and_shows_it(returned, shown):
    with pytest.raises(mrfast.JobError) as caught:
        mrfast.run(ONE, lambda record: returned, list, workers=0)
    assert shown in str(caught.value)
