"""The settings' forms, effects and refusals."""

import os

import pytest
import reference
from support import note, notes, numbered, wait_until, words, write

import mrfast


@pytest.mark.parametrize("memory", [1, 65536, "65536", "64K", "64k", "512M", "1.5G", "1T"])
def test_any_memory_is_enough(memory, book):
    assert list(mrfast.run(book, words, sum, memory=memory, workers=0)) == (
        reference.word_counts(book)
    )


@pytest.mark.parametrize(("size", "tasks"), [(1024, 8), ("1K", 8), ("4K", 2), ("1M", 1)])
def test_split_size_is_the_input_of_each_map_task(size, tasks):
    path = write("in.txt", "1234567\n" * 1024)
    result = mrfast.run(path, words, sum, combiner=sum, split_size=size, workers=0)
    assert result.report.stages[0].tasks == tasks


@pytest.mark.parametrize("count", [1, 3])
def test_workers_is_the_number_of_processes_that_run_at_once(count):
    def mapper(line):
        note(os.getpid())
        wait_until(lambda: len(set(notes())) >= count)
        return os.getpid(), 1

    result = mrfast.run(write("in.txt", numbered(40)), mapper, sum, split_size=10, workers=count)
    assert len(dict(result)) == count
    assert os.getpid() not in dict(result)


def test_scratch_names_the_folder_for_temporary_files(book, scratch, tmp_path, workers):
    write("spill/mine.txt", "not the job's")

    def reducer(values):
        return os.listdir(scratch)

    with mrfast.run(book, None, reducer, scratch=tmp_path / "spill", workers=workers) as result:
        assert list(result) == [(book, [])]
        [own] = set(os.listdir("spill")) - {"mine.txt"}
        assert os.stat(f"spill/{own}").st_mode & 0o077 == 0
    assert os.listdir("spill") == ["mine.txt"]


def test_scratch_that_cannot_be_used_is_named(book):
    with pytest.raises(mrfast.Error, match=r"book\.txt"):
        mrfast.run(mrfast.items("a"), scratch=book, workers=0)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("workers", -1),
        ("workers", 1.5),
        ("workers", "many"),
        ("memory", 0),
        ("memory", "-1M"),
        ("memory", "lots"),
        ("memory", ""),
        ("split_size", 0),
        ("split_size", "1X"),
        ("attempts", 0),
        ("format", "scroll"),
        ("encoding", "no-such-encoding"),
        ("encoding", "hex"),
        ("wokers", 2),
    ],
)
def test_bad_setting_is_named_before_anything_runs(name, value, book):
    with pytest.raises(mrfast.UsageError, match=name):
        mrfast.run(book, lambda line: note(line), output="out", **{name: value})
    assert os.listdir() == [book]


def test_errors_share_a_base():
    assert issubclass(mrfast.UsageError, mrfast.Error)
    assert issubclass(mrfast.JobError, mrfast.Error)
    assert issubclass(mrfast.InputError, mrfast.JobError)
