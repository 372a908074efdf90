"""`map_init`, `map_final`, `reduce_init` and `reduce_final`."""

import collections

import pytest
import reference
from support import numbered, python, shuffle, words, write

import mrfast

HOOKS = ["map_init", "map_final", "reduce_init", "reduce_final"]


def yielding():
    yield "hook", 1


class Tally:
    """Counts in the mapper, and never resets: right only if each task has its own."""

    def __init__(self):
        self.counts = collections.Counter()

    def add(self, line):
        self.counts.update(line.split())

    def flush(self):
        return self.counts


def test_hooks_run_around_the_records_and_the_groups(workers):
    hooks = {name: lambda name=name: ("k", name) for name in HOOKS}
    assert shuffle([("k", "record")], workers=workers, **hooks) == [
        ("k", "reduce_init"),
        ("k", ["map_init", "record", "map_final"]),
        ("k", "reduce_final"),
    ]


@pytest.mark.parametrize("name", ["map_final", "reduce_final"])
@pytest.mark.parametrize(
    "hook",
    [
        yielding,
        lambda: ("hook", 1),
        lambda: [("hook", 1)],
        lambda: {"hook": 1},
        lambda: mrfast.emit("hook", 1),
    ],
    ids=["yield", "tuple", "list", "mapping", "emit"],
)
def test_hook_gives_pairs_as_a_mapper_does(name, hook):
    assert shuffle([("a", 2)], sum, **{name: hook}) == [("a", 2), ("hook", 1)]


def test_map_hooks_run_once_for_each_task(workers):
    path = write("in.txt", numbered(1000))
    hooks = {"map_init": lambda: (0, "<"), "map_final": lambda: (0, ">")}
    result = mrfast.run(path, lambda line: None, split_size=500, workers=workers, **hooks)
    tasks = result.report.stages[0].tasks
    assert tasks > 1
    assert "".join(value for _, value in result) == "<>" * tasks


def test_each_task_gets_a_fresh_copy_of_the_object_that_its_functions_share(book):
    tally = Tally()
    result = mrfast.run(book, tally.add, sum, map_final=tally.flush, split_size=2000, workers=1)
    assert list(result) == reference.word_counts(book)


def test_with_no_workers_each_task_after_the_first_gets_a_fresh_copy(book):
    tally = Tally()
    result = mrfast.run(book, tally.add, sum, map_final=tally.flush, split_size=2000, workers=0)
    assert list(result) == reference.word_counts(book)
    assert 0 < tally.counts.total() < sum(count for _, count in result)


def test_each_task_gets_fresh_globals():
    write("in.txt", numbered(1000))
    done = python("""
        import mrfast

        lines = 0

        def mapper(line):
            global lines
            lines += 1

        def flush():
            yield "lines", lines

        print(list(mrfast.run("in.txt", mapper, sum, map_final=flush, split_size=500, workers=1)))
    """)
    assert done.stdout == "[('lines', 1000)]\n"


def test_reduce_final_sees_every_key_in_one_task(book, workers):
    seen = []
    result = mrfast.run(
        book,
        words,
        lambda word, ones: seen.append(word),
        reduce_final=lambda: ("seen", seen),
        split_size=500,
        workers=workers,
    )
    assert list(result) == [("seen", [word for word, _ in reference.word_counts(book)])]
    assert result.report.stages[-1].tasks == 1


def test_reduce_final_runs_for_each_partition_that_is_asked_for(book):
    seen = []
    result = mrfast.run(
        book,
        words,
        lambda word, ones: seen.append(word),
        reduce_final=lambda: ("keys", len(seen)),
        partitions=3,
        workers=1,
    )
    sizes = [size for _, size in result]
    assert len(sizes) == 3
    assert sum(sizes) == len(reference.word_counts(book))


def test_reduce_hook_alone_implies_the_identity_reducer():
    found = shuffle([("b", 1), ("a", 2), ("b", 3)], None, reduce_init=yielding)
    assert found == [("hook", 1), ("a", 2), ("b", 1), ("b", 3)]


@pytest.mark.parametrize("name", HOOKS)
def test_hook_that_needs_an_argument_is_refused(name):
    with pytest.raises(mrfast.UsageError, match=name):
        shuffle([("a", 1)], **{name: lambda argument: None})
