"""The output is the same bytes whatever the workers and the memory."""

import itertools
import sys

import pytest
from support import finished, first_time, output_text, prose, words, write

import mrfast
from mrfast import Job, Step

SETTINGS = [
    {"workers": 0},
    {"workers": 0, "memory": "64K"},
    {"workers": 1, "memory": "1M"},
    {"workers": 3, "memory": "64K"},
]


def fractions(path, line):
    for position, word in enumerate(line.split(), 1):
        yield word, len(line) / position


def boundary():
    yield "boundary", 1


# The last four can tell where tasks begin and end.
JOBS = {
    "float sum": [Step(fractions, sum)],
    "partitions": [Step(fractions, list, partitions=3)],
    "combiner": [Step(fractions, list, combiner=len)],
    "map hook": [Step(words, map_final=boundary)],
    "reduce hook": [Step(fractions, sum, reduce_init=boundary)],
    "later combiner": [Step(fractions, sum), Step(lambda w, x: (w[0], x), list, combiner=len)],
}


@pytest.mark.parametrize("split_size", [{}, {"split_size": "16K"}], ids=["default", "16K"])
@pytest.mark.parametrize("name", JOBS)
def test_output_does_not_depend_on_workers_or_memory(name, split_size):
    book = write("book.txt", prose(1500))
    outputs = []
    for number, settings in enumerate(SETTINGS):
        Job(JOBS[name]).run(book, output=f"out{number}", **settings, **split_size)
        outputs.append(output_text(f"out{number}").splitlines())
    assert outputs[0]
    for one, other in itertools.pairwise(outputs):
        assert one == other


def test_output_does_not_depend_on_split_size_where_nothing_can_see_it(book):
    for size in 100, 5000, "1G":
        mrfast.run(book, fractions, sum, output=f"out{size}", split_size=size, workers=0)
    assert output_text("out100") == output_text("out5000") == output_text("out1G") != ""


def test_output_does_not_depend_on_retries(book):
    def stumbling(path, line):
        if first_time(len(line) % 3):
            raise OSError("passing trouble")
        yield from fractions(path, line)

    options = {"combiner": len, "split_size": 2000, "workers": 2}
    mrfast.run(book, fractions, list, output="calm", **options)
    mrfast.run(book, stumbling, list, output="stormy", **options)
    assert output_text("stormy") == output_text("calm")


@pytest.mark.parametrize("seed", [None, "7"])
def test_workers_hash_strings_with_seed_zero_unless_one_is_set(seed, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", seed or "0")
    expected = int(finished(sys.executable, "-c", "print(hash('word'))").stdout)
    if seed is None:
        monkeypatch.delenv("PYTHONHASHSEED")
    result = mrfast.run(mrfast.items(["word"]), lambda word: (word, hash(word)), workers=1)
    assert list(result) == [("word", expected)]
