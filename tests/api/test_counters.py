"""`mrfast.count`."""

import pytest
import reference
from support import TINY, shuffle, words

import mrfast


def test_counters_add_up_over_tasks_and_steps(book, workers):
    def mapper(path, line):
        mrfast.count("lines")
        mrfast.count("characters", len(line))
        return words(path, line)

    def reducer(word, ones):
        mrfast.count("groups")
        return len(ones)

    job = mrfast.Job([mrfast.Step(mapper, reducer), mrfast.Step(lambda w, n: (n, 1), reducer)])
    counts = reference.word_counts(book)
    assert job.run(book, workers=workers, **TINY).counters == {
        "lines": len(reference.lines(book)),
        "characters": sum(len(line) for _, line in reference.lines(book)),
        "groups": len(counts) + len({n for _, n in counts}),
    }


def test_combiners_and_hooks_can_count():
    hooks = ["map_init", "map_final", "reduce_init", "reduce_final"]
    options = {name: lambda name=name: mrfast.count(name) for name in hooks}
    result = mrfast.run(
        mrfast.items("a"), combiner=lambda values: mrfast.count("combiner"), workers=0, **options
    )
    assert result.counters == dict.fromkeys([*hooks, "combiner"], 1)


def test_counts_may_be_zero_negative_or_huge():
    def mapper(name, n):
        mrfast.count(name, n=n)
        mrfast.count(name, n=n)
        return name, n

    amounts = mrfast.items({"zero": 0, "negative": -2, "huge": 2**63})
    counters = mrfast.run(amounts, mapper, workers=1).counters
    assert counters == {"zero": 0, "negative": -4, "huge": 2**64}


def test_each_job_has_only_its_own_counters():
    items = mrfast.items("ab")
    assert mrfast.run(items, lambda item: mrfast.count("n"), workers=0).counters == {"n": 2}
    assert mrfast.run(items, None, list, workers=0).counters == {}


def test_job_inside_a_task_has_its_own_counters_and_pairs():
    def mapper(line):
        mrfast.count("before")
        for word, count in shuffle(list(words(None, line)), sum):
            mrfast.emit(word, count)
        mrfast.count("after")

    result = mrfast.run(mrfast.items(["b a b"]), mapper, workers=0)
    assert list(result) == [("a", 1), ("b", 2)]
    assert result.counters == {"before": 1, "after": 1}


def test_count_of_something_that_is_not_a_number_fails_the_job():
    with pytest.raises(mrfast.JobError, match="TypeError"):
        mrfast.run(mrfast.items("a"), lambda item: mrfast.count("n", item), workers=0)
