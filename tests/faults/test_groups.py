"""Each value reaches its reducer once and in order, however it is read or combined."""

import itertools
import os

import pytest
import reference
from support import (
    TINY,
    collect,
    exactly,
    first_time,
    numbered,
    parts,
    shuffle,
    total,
    wait_until,
    write,
)

import mrfast

COUNT = 20_000


@pytest.fixture
def numbers():
    return write("numbers.txt", numbered(COUNT))


def residues(path, line):
    yield int(line) % 7, int(line)


def test_combiner_runs_once_per_key_however_often_its_task_spills(numbers, workers):
    def mapper(path, line):
        yield int(line) % 5000, line

    options = {"combiner": list, "memory": "64K", "split_size": "1G", "workers": workers}
    result = mrfast.run(numbers, mapper, list, **options)
    groups = reference.run(reference.lines(numbers), mapper, collect)
    assert list(result) == [(key, [lines]) for key, lines in groups]


def test_combiner_never_gets_its_own_output(numbers, workers):
    result = mrfast.run(numbers, residues, sum, combiner=len, workers=workers, **TINY)
    assert list(result) == [(key, len(range(key, COUNT, 7))) for key in range(7)]


def test_key_changed_by_a_combiner_is_sorted_again(numbers, workers):
    def combiner(key, values):
        yield -(key // 2), sum(values)

    result = mrfast.run(numbers, residues, sum, combiner=combiner, workers=workers, **TINY)
    combined = reference.run(reference.lines(numbers), residues, combiner)
    assert list(result) == reference.run(combined, None, total)


def test_key_changed_by_a_combiner_is_partitioned_again():
    def combiner(key, values):
        yield key + 1, sum(values)

    options = {"partitions": 2, "partitioner": lambda key, n: key % n, "output": "out"}
    shuffle([(0, 10), (1, 20), (2, 30)], sum, combiner=combiner, **options)
    assert parts("out") == ["2\t20\n", "1\t10\n3\t30\n"]


@pytest.mark.parametrize("sizes", [TINY, {"memory": "64K", "split_size": "1G"}], ids=str)
def test_values_are_in_input_order_across_tasks_and_spills(sizes, numbers, workers):
    result = mrfast.run(numbers, residues, list, workers=workers, **sizes)
    assert list(result) == [(key, list(range(key, COUNT, 7))) for key in range(7)]


def test_values_are_in_input_order_when_the_first_task_is_retried_and_ends_last(numbers):
    def mapper(path, line):
        if line == "0":
            wait_until(lambda: os.path.exists("last-line"))
            if first_time("failure"):
                raise OSError("passing trouble")
        elif int(line) == COUNT - 1:
            write("last-line", "")
        return residues(path, line)

    result = mrfast.run(numbers, mapper, list, workers=2, split_size=5000)
    assert list(result) == [(key, list(range(key, COUNT, 7))) for key in range(7)]


def test_runs_of_a_repeated_value_keep_their_place():
    values = [value for value in (1, 2, 1, "a long repeated value", 1) for _ in range(3000)]
    assert shuffle([("k", value) for value in values], **TINY) == [("k", values)]


@pytest.mark.parametrize("taken", [0, 1, 5])
def test_values_left_unread_do_not_reach_the_next_key(taken, numbers):
    def reducer(key, values):
        yield key, list(itertools.islice(values, taken))

    result = mrfast.run(numbers, residues, reducer, workers=0, **TINY)
    assert list(result) == reference.run(reference.lines(numbers), residues, reducer)


@pytest.mark.parametrize("memory", ["64K", "1G"])
@pytest.mark.parametrize(
    "keep",
    [lambda values: values, iter, lambda values: values[:]],
    ids=["view", "iterator", "slice"],
)
def test_values_kept_after_the_reducer_returns_stay_correct(keep, memory, numbers):
    kept = {}
    result = mrfast.run(
        numbers,
        residues,
        lambda key, values: kept.update({key: keep(values)}),
        reduce_final=lambda: [(key, list(values)) for key, values in kept.items()],
        memory=memory,
        workers=1,
    )
    assert list(result) == [(key, list(range(key, COUNT, 7))) for key in range(7)]


@pytest.mark.parametrize("memory", ["64K", "1G"])
def test_values_kept_after_the_job_ends_stay_correct(memory, numbers):
    kept = []
    mrfast.run(numbers, residues, lambda v: kept.append(v), memory=memory, workers=0).close()
    assert [list(values) for values in kept] == [list(range(key, COUNT, 7)) for key in range(7)]


@pytest.mark.parametrize("options", [{}, {"split_size": 1}, {"combiner": sum}], ids=str)
@pytest.mark.parametrize(
    "values",
    [
        [2**62] * 5,
        [2**63 - 1, 1],
        [-(2**63), -1],
        [2**63 - 1, 2**63 - 1, -(2**63), 3],
        [10**30, 1, -(10**30)],
        [True, True],
        [True],
        [0.1] * 10,
        [1e16, 1, 1, -1e16],
        [2**63, 0.5],
    ],
    ids=str,
)
def test_sum_is_exactly_pythons(values, options):
    found = shuffle([("k", value) for value in values], sum, **options)
    assert exactly(found) == exactly([("k", sum(values))])
