"""Empty inputs and empty partitions succeed, and their hooks still run."""

import gzip
import os

import pytest
from support import output_text, parts, shuffle, words, write

import mrfast
from mrfast import Job, Step

HOOKS = {
    name: lambda name=name: (name, 1)
    for name in ["map_init", "map_final", "reduce_init", "reduce_final"]
}
EMPTY = {
    "file": lambda: write("empty.txt", ""),
    "archive": lambda: write("empty.gz", gzip.compress(b"")),
    "folder": lambda: os.mkdir("empty") or "empty",
    "items": lambda: mrfast.items([]),
    "result": lambda: mrfast.run(mrfast.items([]), workers=0),
}


@pytest.mark.parametrize(
    "steps",
    [[Step(words)], [Step(words, sum, combiner=sum)], [Step(words, sum), Step(None, list)]],
    ids=["map only", "one shuffle", "two shuffles"],
)
@pytest.mark.parametrize("kind", EMPTY)
def test_empty_input_gives_a_whole_empty_output_and_no_warning(kind, steps, caplog):
    assert list(Job(steps).run(EMPTY[kind](), output="out", workers=0)) == []
    assert output_text("out") == ""
    assert caplog.records == []


@pytest.mark.parametrize("kind", EMPTY)
def test_hooks_run_on_empty_input(kind, workers):
    result = mrfast.run(EMPTY[kind](), words, sum, workers=workers, **HOOKS)
    assert list(result) == [
        ("reduce_init", 1),
        ("map_final", 1),
        ("map_init", 1),
        ("reduce_final", 1),
    ]


def test_hooks_run_after_a_step_that_emitted_nothing(book):
    job = Job([Step(lambda line: None, sum), Step(None, sum, **HOOKS)])
    assert dict(job.run(book, workers=0)) == dict.fromkeys(HOOKS, 1)


def test_empty_partitions_are_empty_parts(workers):
    options = {"partitions": 3, "partitioner": lambda key: 1, "workers": workers}
    assert shuffle([("k", 1)], sum, output="out", **options) == [("k", 1)]
    assert parts("out") == ["", "k\t1\n", ""]


def test_hooks_run_in_empty_partitions(workers):
    hooks = {name: HOOKS[name] for name in ("reduce_init", "reduce_final")}
    shuffle([], sum, partitions=3, output="out", workers=workers, **hooks)
    assert parts("out") == ["reduce_init\t1\nreduce_final\t1\n"] * 3
