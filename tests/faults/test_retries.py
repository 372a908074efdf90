"""A task that fails is run again, and only its accepted attempt counts."""

import os
import time

import pytest
import reference
from support import (
    cli,
    collect,
    descendants,
    die,
    first_time,
    note,
    notes,
    numbered,
    output_text,
    script,
    wait_until,
    write,
)

import mrfast

COUNT = 6000


def stumble():
    raise OSError("passing trouble")


@pytest.fixture(
    params=[(stumble, 0), (stumble, 2), (die, 2)], ids=["raises inline", "raises", "is killed"]
)
def trouble(request):
    return request.param


@pytest.mark.parametrize("place", ["mapper", "combiner", "reducer", "next mapper", "last reducer"])
def test_failed_attempt_leaves_no_trace_in_pairs_or_counters(place, trouble):
    fail, workers = trouble

    def visit(name, number):
        mrfast.count(name)
        if name == place and number == COUNT - 100 and first_time("failure"):
            fail()
        return number, 1

    job = mrfast.Job(
        [
            mrfast.Step(
                lambda line: visit("mapper", int(line)),
                lambda key, values: visit("reducer", key)[1] * sum(values),
                combiner=lambda key, values: visit("combiner", key)[1] * sum(values),
            ),
            mrfast.Step(
                lambda key, value: (visit("next mapper", key)[0], value),
                lambda key, values: visit("last reducer", key)[1] * sum(values),
            ),
        ]
    )
    path = write("in.txt", numbered(COUNT))
    result = job.run(path, output="out", memory="64K", split_size="16K", workers=workers)
    expected = [(number, 1) for number in range(COUNT)]
    assert list(result) == expected
    assert output_text("out") == reference.as_text(expected)
    assert list(result.counters.values()) == [COUNT] * 5
    assert sum(stage.attempts - stage.tasks for stage in result.report.stages) == 1


def test_part_holds_one_attempts_pairs_when_attempts_differ(trouble):
    fail, workers = trouble

    def mapper(count):
        failing = first_time("failure")
        for number in range(2 * count if failing else count):
            yield number, "failed attempt" if failing else "accepted"
        if failing:
            fail()

    mrfast.run(mrfast.items([50_000]), mapper, output="out", workers=workers)
    assert output_text("out").splitlines() == [f"{n}\taccepted" for n in range(50_000)]


def test_attempt_that_writes_on_after_its_worker_died_stays_invisible():
    def mapper(count):
        label = "accepted"
        if first_time("failure"):
            if os.fork():
                die()
            label = "ghost"  # This process holds the dead worker's open files.
            wait_until(lambda: "accepted" in notes(), 10)
        for number in range(count):
            yield number, label
        note(label)
        if label == "ghost":
            os._exit(0)
        time.sleep(0.3)

    result = mrfast.run(mrfast.items([100_000]), mapper, output="out", workers=2)
    assert notes()[:1] == ["accepted"]
    assert {label for _, label in result} == {"accepted"}
    assert output_text("out").splitlines() == [f"{n}\taccepted" for n in range(100_000)]
    assert descendants() == []


def test_stdout_gets_only_the_accepted_attempt_and_stdin_is_read_again():
    job = script("""
        from support import die, first_time

        def mapper(line):
            if line == "40000" and first_time("failure"):
                die()
            return None, line
    """)
    done = cli("run", job, "-", stdin=numbered(50_000).encode())
    assert done.stdout.splitlines() == numbered(50_000).splitlines()
    assert os.path.exists("once-failure")


def test_retry_reads_an_exhausted_iterator_again(trouble):
    fail, workers = trouble

    def mapper(number):
        if number == 50 and first_time("failure"):
            fail()
        return "k", number

    result = mrfast.run(mrfast.items(iter(range(100))), mapper, collect, workers=workers)
    assert list(result) == [("k", list(range(100)))]


def test_retry_of_a_step_with_hooks_starts_from_fresh_state():
    seen = []

    def mapper(item):
        seen.append(item)
        if item == "b" and first_time("failure"):
            stumble()

    result = mrfast.run(
        mrfast.items("abc"), mapper, map_final=lambda: ("seen", seen), split_size="1M", workers=1
    )
    assert list(result) == [("seen", ["a", "b", "c"])]


@pytest.mark.parametrize(
    ("settings", "tries"), [({}, 4), ({"attempts": 1}, 1), ({"attempts": 6}, 6)]
)
def test_task_is_tried_as_often_as_attempts_says(settings, tries, workers):
    def mapper(item):
        note("attempt")
        stumble()

    with pytest.raises(mrfast.JobError, match="passing trouble"):
        mrfast.run(mrfast.items("a"), mapper, workers=workers, **settings)
    assert len(notes()) == tries


def test_each_task_has_its_own_attempts(trouble):
    fail, workers = trouble

    def mapper(line):
        note(line)
        if notes().count(line) < 4:
            fail()
        return line, 1

    result = mrfast.run(write("in.txt", "a\nb\nc\n"), mapper, split_size=2, workers=workers)
    assert list(result) == [("a", 1), ("b", 1), ("c", 1)]
    assert result.report.stages[0].attempts == 12


def test_without_faults_each_record_is_mapped_once(workers):
    path = write("in.txt", numbered(100))
    mrfast.run(path, lambda line: (line, note(line)), list, split_size=20, workers=workers)
    assert sorted(notes(), key=int) == numbered(100).split()
