"""Errors in the user's code fail the job, and say what and where."""

import gzip
import os
import sys
import threading

import pytest
from support import numbered, shuffle, write

import mrfast
from mrfast import Job, Step

ROLES = ["mapper", "combiner", "reducer", "partitioner", "sort_values"]
HOOKS = ["map_init", "map_final", "reduce_init", "reduce_final"]


def failure(inputs, *steps, workers=0, **settings):
    before = os.listdir()
    with pytest.raises(mrfast.JobError) as caught:
        Job(steps).run(inputs, output="out", workers=workers, **settings)
    assert os.listdir() == before
    return str(caught.value)


def step_with(role, function):
    """A step whose `role` calls `function` with no arguments."""
    adapted = function if role in HOOKS else lambda argument: function()
    return Step(**{"reducer": list, role: adapted})


def parse(text):
    return int(text)


def parsing_mapper(path, line):
    yield parse(line.split()[0]), 1


def test_error_shows_the_traceback_the_file_the_line_and_the_record(workers):
    write("in/a.txt", numbered(50))
    write("in/b.txt", numbered(2000) + "oops and the rest\n" + numbered(50))
    message = failure("in", Step(parsing_mapper, sum), workers=workers, split_size=1000)
    assert "in/b.txt" in message
    assert "line 2001" in message
    assert "'oops and the rest'" in message
    assert f'{__file__}", line {parse.__code__.co_firstlineno + 1}, in parse' in message
    assert "in parsing_mapper" in message
    assert "return int(text)" in message
    assert "ValueError: invalid literal" in message


@pytest.mark.parametrize("form", ["crlf", "gzip", "utf-16"])
def test_line_number_is_right_far_into_any_file(form):
    text = "1 and some padding\r\n" * 70_000 + "oops\r\n"
    source = {
        "crlf": lambda: write("in.txt", "\ufeff" + text),
        "gzip": lambda: write("in.gz", gzip.compress(text.encode())),
        "utf-16": lambda: mrfast.text(write("in.txt", text.encode("utf-16")), encoding="utf-16"),
    }[form]()
    assert "line 70001" in failure(source, Step(parsing_mapper, sum), attempts=1)


def test_error_shows_the_item():
    message = failure(mrfast.items({"good": "1", "bad": "oops now"}), Step(parsing_mapper))
    assert "'bad'" in message
    assert "'oops now'" in message


def test_error_in_a_reducer_shows_the_key(workers):
    items = mrfast.items({"fine": 1, "culprit": 0, "later": 2})
    message = failure(items, Step(None, lambda values: 1 / values[0]), workers=workers)
    assert "'culprit'" in message
    assert "ZeroDivisionError" in message


def test_error_in_a_later_step_shows_the_record_that_it_was_given():
    first = Step(None, lambda values: "oops " + values[0])
    assert "'oops again'" in failure(mrfast.items(["again"]), first, Step(parsing_mapper))


def test_huge_record_is_shortened_in_the_message():
    message = failure(write("in.txt", "oops " + "x" * 1_000_000), Step(parsing_mapper))
    assert "oops xxx" in message
    assert len(message) < 5000


def test_cause_of_an_error_is_shown():
    def mapper(key, value):
        try:
            return key, {}[value]
        except KeyError as error:
            raise RuntimeError("no entry") from error

    message = failure(mrfast.items("a"), Step(mapper), workers=1)
    assert "KeyError: 'a'" in message
    assert "RuntimeError: no entry" in message


@pytest.mark.parametrize("role", ROLES + HOOKS)
def test_error_in_any_function_fails_the_job(role):
    message = failure(mrfast.items("a"), step_with(role, lambda: parse("oops")))
    assert "return int(text)" in message
    assert "ValueError" in message


@pytest.mark.parametrize("role", ROLES + HOOKS)
def test_stop_iteration_is_an_error_and_not_the_end(role):
    assert "StopIteration" in failure(mrfast.items("a"), step_with(role, lambda: next(iter([]))))


def test_stop_iteration_in_a_generator_is_an_error(workers):
    def reducer(key, values):
        while True:
            yield key, next(values)

    assert "StopIteration" in failure(mrfast.items("a"), Step(None, reducer), workers=workers)


def test_stop_iteration_in_a_later_step_does_not_end_the_step_that_feeds_it():
    def reducer(key, values):
        yield key, 1

    steps = Step(None, reducer), Step(lambda value: next(iter([])))
    assert "StopIteration" in failure(mrfast.items("ab"), *steps)


def test_stop_iteration_in_a_fold_is_an_error():
    with pytest.raises(mrfast.JobError, match="StopIteration"):
        shuffle([("k", 1), ("k", 2)], mrfast.fold(lambda a, b: next(iter([]))))


def test_error_that_cannot_be_pickled_is_reported():
    class Awkward(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} and {second}")
            self.lock = threading.Lock()

    def mapper(item):
        raise Awkward("this", "that")

    assert "Awkward: this and that" in failure(mrfast.items("a"), Step(mapper), workers=1)


def test_error_is_reported_though_it_and_the_record_cannot_be_printed(workers):
    class Unprintable(Exception):
        def __repr__(self):
            raise RuntimeError("no text")

        __str__ = __repr__

    def mapper(item):
        raise Unprintable

    message = failure(mrfast.items([Unprintable()]), Step(mapper), workers=workers)
    assert "raise Unprintable" in message


def test_endless_recursion_is_reported():
    def mapper(item):
        return mapper(item)

    assert "RecursionError" in failure(mrfast.items("a"), Step(mapper), workers=1)


@pytest.mark.parametrize("code", [0, 3])
def test_sys_exit_fails_the_job_with_its_place(code, workers):
    message = failure(write("in.txt", "a\n"), Step(lambda line: sys.exit(code)), workers=workers)
    assert "SystemExit" in message
    assert "in.txt" in message
    assert "line 1" in message


@pytest.mark.parametrize("code", [0, 37])
def test_os_exit_fails_the_job_with_its_status(code):
    message = failure(write("in.txt", "a\n"), Step(lambda line: os._exit(code)), workers=1)
    assert f" {code}" in message
    assert "in.txt" in message
