"""Jobs of several steps."""

import pytest
import reference
from support import TINY, collect, output_text, total, words

import mrfast
from mrfast import Job, Step


def swap(key, value):
    yield value, key


def initial(word, count):
    yield word[0], count


def emit_total(key, values):
    mrfast.emit(key, sum(values))


CHAINS = {
    "two shuffles": [(words, total), (swap, collect)],
    "three shuffles": [(words, total), (initial, total), (swap, collect)],
    "map first": [(words, None), (initial, total)],
    "map last": [(words, total), (swap, None)],
    "map between": [(words, total), (swap, None), (None, collect)],
    "only maps": [(words, None), (initial, None), (swap, None)],
    "only reduces": [(words, None), (None, collect), (None, collect)],
    "identity": [(None, None), (words, total), (None, None)],
}


@pytest.mark.parametrize("name", CHAINS)
def test_each_step_reads_the_pairs_of_the_one_before(name, book, workers):
    expected = reference.lines(book)
    for mapper, reducer in CHAINS[name]:
        expected = reference.run(expected, mapper, reducer)
    job = Job([Step(mapper, reducer) for mapper, reducer in CHAINS[name]])
    assert list(job.run(book, workers=workers, **TINY)) == expected


def test_thirty_two_steps(workers):
    job = Job([Step(lambda key, value: (key // 2, value + 1), max)] * 32)
    assert list(job.run(mrfast.items(range(100)), workers=workers)) == [(0, 131)]


def test_emit_goes_to_the_step_that_called_it(book):
    job = Job([Step(words, emit_total), Step(lambda w, n: mrfast.emit(w[0], n), emit_total)])
    expected = reference.run(reference.word_counts(book), initial, total)
    assert list(job.run(book, workers=0)) == expected


def test_each_step_has_its_own_options(book, workers):
    job = Job(
        [
            Step(words, sum, combiner=sum, partitions=3),
            Step(initial, list, sort_values=True, map_final=lambda: mrfast.count("ends")),
        ]
    )
    result = job.run(book, workers=workers, **TINY)
    counts = reference.word_counts(book)
    assert list(result) == reference.run(counts, initial, collect, sort_values=True)
    assert result.counters["ends"] >= 1


def test_what_reduce_final_emits_reaches_the_next_step_before_its_map_final():
    job = Job(
        [
            Step(None, max, reduce_init=lambda: (0, "r<"), reduce_final=lambda: (0, "r>")),
            Step(
                lambda value: (0, value.upper()),
                list,
                map_init=lambda: (0, "m<"),
                map_final=lambda: (0, "m>"),
            ),
        ]
    )
    assert list(job.run(mrfast.items("a"), workers=0)) == [(0, ["m<", "R<", "A", "R>", "m>"])]


def test_only_the_last_step_is_written(book):
    Job([Step(words, sum), Step(initial, sum)]).run(book, output="out", workers=2)
    expected = reference.run(reference.word_counts(book), initial, total)
    assert output_text("out") == reference.as_text(expected)


def test_job_can_be_run_again():
    job = Job([Step(words, sum)])
    assert list(job.run(mrfast.items(["a a"]), workers=0)) == [("a", 2)]
    assert list(job.run(mrfast.items(["b"]), workers=0)) == [("b", 1)]


@pytest.mark.parametrize("steps", [[], [words], [Step(words), None]])
def test_job_must_be_made_of_steps(steps):
    with pytest.raises(mrfast.UsageError, match=r"(?i)step"):
        Job(steps).run(mrfast.items([]), workers=0)


@pytest.mark.parametrize(
    "steps",
    [
        [Step(lambda line: None)],
        [Step(lambda line: None, sum)],
        [Step(words, lambda values: None)],
        [Step(words, sum), Step(lambda count: None), Step(swap, list)],
    ],
    ids=["map only", "mapper", "reducer", "middle step"],
)
def test_step_that_reads_records_and_emits_nothing_says_so_once(steps, book, caplog):
    assert list(Job(steps).run(book, workers=0, **TINY)) == []
    [warning] = caplog.records
    assert (warning.name, warning.levelname) == ("mrfast", "WARNING")
    assert "emitted nothing" in warning.getMessage()


def test_step_that_emits_in_just_one_task_is_not_warned_about(caplog):
    items = mrfast.items(range(1000))
    result = mrfast.run(items, lambda n: (n, 1) if n == 500 else None, split_size=100, workers=0)
    assert list(result) == [(500, 1)]
    assert caplog.records == []
