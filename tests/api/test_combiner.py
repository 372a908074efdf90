"""The `combiner` option."""

import operator

import pytest
import reference
from support import TINY, shuffle, total, words, write

import mrfast


@pytest.mark.parametrize(
    "combiner",
    [sum, total, mrfast.fold(operator.add), lambda key, values: (key, sum(values))],
    ids=["sum", "generator", "fold", "returns its key"],
)
def test_combiner_takes_any_reducers_shape(combiner, book, workers):
    result = mrfast.run(book, words, sum, combiner=combiner, workers=workers, **TINY)
    assert list(result) == reference.word_counts(book)


def test_combiner_runs_once_for_each_key_in_each_map_task(book):
    result = mrfast.run(
        book,
        lambda line: ("lines", 1),
        list,
        combiner=len,
        map_init=lambda: mrfast.count("tasks"),
        split_size=2000,
        workers=2,
    )
    [(_, sizes)] = result
    assert len(sizes) == result.counters["tasks"] > 1
    assert sum(sizes) == len(reference.lines(book))


def test_combiner_runs_on_a_key_with_one_value():
    assert shuffle([("a", 5)], list, combiner=lambda values: f"{values[0]}!") == [("a", ["5!"])]


def test_combiner_may_drop_keys_and_multiply_them():
    def combiner(key, values):
        for value in values[1:]:
            yield key, -value

    pairs = [("a", 1), ("b", 2), ("a", 3), ("a", 4)]
    assert shuffle(pairs, list, combiner=combiner) == [("a", [-3, -4])]


def test_combiner_sees_what_the_map_hooks_emit():
    hooks = {"map_init": lambda: ("k", "init"), "map_final": lambda: ("k", "final")}
    found = shuffle([("k", "record")], list, combiner=" ".join, **hooks)
    assert found == [("k", ["init record final"])]


def test_combiner_without_a_reducer_runs_once_per_map_task(workers):
    path = write("in.txt", "a b a\n" * 1000)
    result = mrfast.run(path, words, combiner=sum, split_size=1000, workers=workers)
    tasks = result.report.stages[0].tasks
    assert tasks > 1
    assert [key for key, _ in result] == ["a", "b"] * tasks
    assert reference.run(result, None, total) == [("a", 2000), ("b", 1000)]
