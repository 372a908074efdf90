"""Inputs that are missing, oddly named, named twice or changed during the job."""

import gzip
import os
import re

import pytest
from support import first_time, note, notes, numbered, write

import mrfast


def lines(inputs):
    return [line for _, line in mrfast.run(inputs, workers=0)]


def append(path):
    with open(path, "ab") as file:
        file.write(b"more\n")


def rewrite(path):
    with open(path, "r+b") as file:
        file.write(b"9")
    os.utime(path, (1, 1))


def replace(path):
    with open(path, "rb") as file:
        os.replace(write("new", file.read().replace(b"1", b"2")), path)


CHANGES = {
    "appended": append,
    "rewritten": rewrite,
    "replaced": replace,
    "truncated": lambda path: os.truncate(path, 0),
    "removed": os.remove,
}


@pytest.mark.parametrize("name", ["absent.txt", "absent/", "*.absent", "absent/*", "absent[1]"])
def test_input_that_matches_nothing_fails_before_any_task_runs(name, book, workers):
    with pytest.raises(mrfast.InputError, match=re.escape(name.rstrip("/"))):
        mrfast.run([book, name], lambda line: note(line), output="out", workers=workers)
    assert os.listdir() == [book]


def test_broken_link_in_a_folder_is_not_passed_over():
    write("in/a.txt", "a")
    os.symlink("gone.txt", "in/b.txt")
    with pytest.raises(mrfast.InputError, match=r"b\.txt"):
        lines("in")


def test_file_counts_once_however_often_it_is_matched():
    for name in "a", "ab", "b":
        write(f"in/{name}", name)
    os.symlink("in", "link")
    again = ["in/*b", "in", "./in/a", os.path.abspath("in/b"), "link/a"]
    assert lines(["in/a*", *again]) == ["a", "ab", "b"]


def test_hard_links_are_files_of_their_own():
    os.link(write("in/a", "same"), "in/b")
    os.symlink("b", "in/c")
    assert list(mrfast.run(["in", "in/b"], workers=0)) == [("in/a", "same"), ("in/b", "same")]


def test_link_back_to_the_folder_is_not_followed_for_ever():
    write("in/a", "a")
    os.symlink(".", "in/loop")
    assert lines("in") == ["a"]


@pytest.mark.parametrize(
    "name", ["two words.txt", "data[1].txt", "star*.txt", "what?.txt", "語.txt", "a:b", "caf\udce9"]
)
def test_existing_file_is_read_whatever_its_name(name, workers):
    for decoy in "data1.txt", "starry.txt", "whats.txt":
        write(decoy, "decoy")
    write(name, "wanted")
    assert list(mrfast.run(name, workers=workers)) == [(name, "wanted")]


def test_folder_with_brackets_in_its_name_is_a_folder():
    write("run[1]/part[2].txt", "wanted")
    write("run1/part2.txt", "decoy")
    assert lines("run[1]") == ["wanted"]


@pytest.fixture
def hidden():
    for name in "_SUCCESS", ".crc", "_temporary/part", ".git/HEAD", "sub/_log", "sub/a_b", "z":
        write(f"in/{name}", name)


@pytest.mark.parametrize("pattern", ["in", "in/*", "in/**"])
def test_folders_and_globs_skip_underscores_and_dots(pattern, hidden):
    assert lines(pattern) == ["sub/a_b", "z"]


def test_hidden_name_is_read_when_it_is_spelled_out(hidden):
    named = ["in/_SUCCESS", "in/.crc", "in/_temporary", "in/.git/*"]
    assert lines(named) == ["_SUCCESS", ".crc", "_temporary/part", ".git/HEAD"]


@pytest.mark.parametrize("change", ["appended", "rewritten", "truncated"])
def test_file_that_changes_while_it_is_read_fails_the_job(change, workers):
    path = write("moving.txt", numbered(100_000))

    def mapper(line):
        if line == "10":
            CHANGES[change](path)
        return line, 1

    with pytest.raises(mrfast.InputError, match=r"moving\.txt"):
        mrfast.run(path, mapper, sum, output="out", split_size="1G", workers=workers)
    assert os.listdir() == [path]


@pytest.mark.parametrize("change", CHANGES)
def test_file_that_changes_between_its_splits_fails_the_job(change):
    path = write("moving.txt", numbered(1000))
    os.utime(path, (2, 2))

    def after_a_task():
        if first_time("change"):
            CHANGES[change](path)

    with pytest.raises(mrfast.InputError, match=r"moving\.txt"):
        mrfast.run(path, map_final=after_a_task, split_size=1000, workers=0)


@pytest.mark.parametrize("wrap", [str, mrfast.files], ids=["lines", "whole"])
def test_archive_that_grows_before_its_turn_fails_the_job_at_once(wrap):
    path = write("moving.gz", gzip.compress(b"a\n"))

    def grow():
        note("attempt")
        write(path, gzip.compress(b"a\n") * 2)

    with pytest.raises(mrfast.InputError, match=r"moving\.gz"):
        mrfast.run(wrap(path), map_init=grow, workers=0)
    assert notes() == ["attempt"]
