"""Each kind of input, and the order in which it is read."""

import collections
import gzip
import os
from pathlib import Path

import pytest
import reference
from support import TINY, collect, numbered, python, words, write

import mrfast


def records(inputs, workers=0, **settings):
    return list(mrfast.run(inputs, workers=workers, **settings))


@pytest.mark.parametrize("wrap", [str, Path, mrfast.text, lambda path: [path]])
def test_path_gives_its_name_and_each_line(wrap):
    write("in.txt", "one\n two \n")
    assert records(wrap("in.txt")) == [("in.txt", "one"), ("in.txt", " two ")]


def test_list_is_read_as_listed():
    for name in "abc":
        write(name, name)
    expected = [("c", "c"), ("a", "a"), ("b", "b")]
    assert records(["c", "a", "b"]) == records(mrfast.text("c", "a", "b")) == expected


def test_folder_is_read_recursively_in_path_order(workers):
    paths = ["in/10", "in/9", "in/a/deep/x", "in/a/y", "in/b", "in/c/z"]
    for path in reversed(paths):
        write(path, "line\n")
    assert records("in", workers) == reference.lines(*paths)


def test_glob_is_read_in_path_order():
    for path in "in/b.txt", "in/a.txt", "in/c.log", "in/sub/d.txt":
        write(path, "line\n")
    assert records("in/*.txt") == reference.lines("in/a.txt", "in/b.txt")
    assert records("in/[bc].???") == reference.lines("in/b.txt", "in/c.log")
    assert records("in/**/*.txt") == reference.lines("in/a.txt", "in/b.txt", "in/sub/d.txt")
    assert records("in/s*") == reference.lines("in/sub/d.txt")


def test_file_with_no_last_newline_does_not_run_into_the_next():
    paths = [write("in/a", "one"), write("in/b", ""), write("in/c", "two")]
    assert records("in") == reference.lines(*paths)


def test_thousands_of_small_files_make_few_tasks():
    paths = [write(f"in/{number:04}.txt", f"{number}\n") for number in range(2000)]
    result = mrfast.run("in", workers=2)
    assert list(result) == reference.lines(*paths)
    assert result.report.stages[0].tasks <= 32


def test_output_folder_is_an_input(book):
    mrfast.run(book, words, sum, output="out", partitions=1, workers=0)
    lines = reference.as_text(reference.word_counts(book)).splitlines()
    assert records("out") == [("out/part-00000", line) for line in lines]


def test_dash_is_stdin():
    done = python(
        "import mrfast; print(list(mrfast.run('-', workers=2, split_size=2)))", stdin=b"a\r\nb\nc"
    )
    assert done.stdout == "[('-', 'a'), ('-', 'b'), ('-', 'c')]\n"


def test_files_gives_whole_contents(workers):
    write("in/a.txt", numbered(1000))
    write("in/b.txt", "")
    write("in/c.txt.gz", gzip.compress("é\n".encode()))
    assert records(mrfast.files("in"), workers, split_size=100) == [
        ("in/a.txt", numbered(1000)),
        ("in/b.txt", ""),
        ("in/c.txt.gz", "é\n"),
    ]


def test_files_gives_bytes_when_there_is_no_encoding():
    contents = b"\xef\xbb\xbf\xff\r\n\0"
    write("raw", contents)
    assert records(mrfast.files("raw", encoding=None)) == [("raw", contents)]


@pytest.mark.parametrize(
    "items",
    [lambda: ["a", "b"], lambda: "ab", lambda: iter("ab"), lambda: collections.deque("ab")],
    ids=["list", "string", "iterator", "deque"],
)
def test_items_are_numbered(items):
    assert records(mrfast.items(items())) == [(0, "a"), (1, "b")]


def test_items_that_are_pairs_are_numbered_too():
    assert records(mrfast.items([("a", 1)])) == [(0, ("a", 1))]


def test_items_of_a_mapping_keep_their_keys():
    assert records(mrfast.items({"b": [1], "a": None})) == [("b", [1]), ("a", None)]


def test_items_are_numbered_across_tasks(workers):
    result = mrfast.run(mrfast.items(n * n for n in range(5000)), workers=workers, **TINY)
    assert list(result) == [(n, n * n) for n in range(5000)]
    assert result.report.stages[0].tasks > 1


def test_error_in_the_iterable_reaches_the_caller(workers):
    with pytest.raises(ZeroDivisionError):
        records(mrfast.items(1 / n for n in (1, 0)), workers, output="out")
    assert not os.listdir()


def test_result_is_an_input_and_stays_usable(book, workers):
    counts = mrfast.run(book, words, sum, workers=0, **TINY)
    by_count = mrfast.run(counts, lambda word, n: (n, word), list, workers=workers, **TINY)
    expected = reference.word_counts(book)
    assert list(counts) == expected
    counts.close()
    assert list(by_count) == reference.run([(n, word) for word, n in expected], None, collect)


def test_closed_result_is_refused():
    with mrfast.run(mrfast.items("a"), workers=0) as result:
        pass
    with pytest.raises(mrfast.UsageError, match="closed"):
        records(result)


def test_kinds_of_input_can_be_mixed(workers):
    inputs = [
        mrfast.items("x"),
        write("lines", "1\n2\n"),
        mrfast.run(mrfast.items({"earlier": 3}), workers=0),
        mrfast.files(write("whole", "4\n5\n")),
    ]
    assert records(inputs, workers) == [
        (0, "x"),
        ("lines", "1"),
        ("lines", "2"),
        ("earlier", 3),
        ("whole", "4\n5\n"),
    ]


@pytest.mark.parametrize("inputs", [42, None, [1, 2], {"a": 1}])
def test_data_given_as_an_input_is_refused_with_a_pointer_to_items(inputs):
    with pytest.raises(mrfast.UsageError, match="items"):
        records(inputs)
