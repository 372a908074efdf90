"""An output folder appears whole or not at all, and never at the cost of other data."""

import concurrent.futures
import itertools
import os
import shutil
import signal

import pytest
from support import (
    descendants,
    note,
    notes,
    output_text,
    parts,
    python,
    shuffle,
    snapshot,
    wait_until,
    words,
    write,
)

import mrfast

# Kills itself just before its Nth operation on files, counted from the last task's end.
KILLED_AT_A_STEP = """
    import os
    import sys
    import mrfast
    from support import die

    OPERATIONS = {"open", "os.mkdir", "os.rename", "os.link", "os.remove", "os.rmdir"}
    steps = int(sys.argv[1])

    def audit(event, arguments):
        global steps
        if event in OPERATIONS and os.path.exists("reduced"):
            steps -= 1
            if steps == -1:
                die()

    def reducer(key, values):
        if key == 1:
            open("reduced", "w").close()
        return "new"

    sys.addaudithook(audit)
    options = dict(partitions=2, partitioner=lambda key: key, overwrite=True, workers=1)
    kept = mrfast.run(mrfast.items("ab"), None, reducer, output="data/out", **options)
    steps = -1
"""


def publish(label, partitions=1, **settings):
    shuffle([(label, 1)], sum, partitions=partitions, output="out", **settings)


@pytest.mark.parametrize("existing", [False, True], ids=["new", "overwritten"])
def test_kill_at_each_step_of_the_commit_leaves_the_old_output_or_the_new(existing):
    seen = []
    for step in itertools.count():
        os.mkdir("data")
        if existing:
            shuffle([("old", 1)], sum, output="data/out")
        done = python(KILLED_AT_A_STEP, step, status=None)
        wait_until(lambda: not descendants(), seconds=5)
        seen.append(output_text("data/out") if os.path.exists("data/out") else None)
        shuffle([])  # which removes what was kept for a resume
        assert set(os.listdir("data")) <= {"out"}, step
        if done.returncode == 0:
            break
        assert done.returncode == -signal.SIGKILL, done.stderr
        shutil.rmtree("data")
        os.remove("reduced")
    states = [state for state, _ in itertools.groupby(seen)]
    assert states == ["old\t1\n" if existing else None, "0\tnew\n1\tnew\n"]


def test_output_is_not_visible_while_the_job_runs(workers):
    os.mkdir("data")

    def reducer(values):
        return [name for name in os.listdir("data") if not name.startswith((".", "_"))]

    pairs = [(key, 1) for key in range(20)]
    found = shuffle(pairs, reducer, partitions=4, output="data/out", workers=workers)
    assert [visible for _, visible in found] == [[]] * 20


def test_failure_in_the_last_part_leaves_nothing(workers):
    options = {"partitions": 3, "partitioner": lambda key: key, "workers": workers}
    with pytest.raises(mrfast.JobError, match="ZeroDivisionError"):
        shuffle([(0, 1), (1, 1), (2, 0)], lambda values: 1 / values[0], output="out", **options)
    assert os.listdir() == []


@pytest.mark.parametrize(
    "make",
    [
        lambda: publish("old"),
        lambda: write("out/precious.txt", "data"),
        lambda: write("out", "a file"),
        lambda: os.mkdir("out"),
    ],
    ids=["output", "other folder", "file", "empty folder"],
)
def test_existing_output_is_refused_before_any_task_runs(make):
    make()
    before = snapshot()
    with pytest.raises(mrfast.UsageError, match="exists"):
        mrfast.run(mrfast.items("a"), lambda item: note(item), output="out", workers=0)
    assert snapshot() == before


def test_overwrite_leaves_no_stale_parts(workers):
    publish("old", partitions=5)
    publish("new", overwrite=True, workers=workers)
    assert parts("out") == ["new\t1\n"]
    assert os.listdir() == ["out"]


def test_overwrite_spares_the_old_output_until_the_commit():
    publish("old")
    shuffle([("during", 1)], lambda values: output_text("out"), output="out", overwrite=True)
    assert output_text("out") == "during\told\\t1\\n\n"


def test_failed_overwrite_leaves_the_old_output(workers):
    publish("old")
    before = snapshot()
    with pytest.raises(mrfast.JobError):
        shuffle([("k", 0)], lambda v: 1 / v[0], output="out", overwrite=True, workers=workers)
    assert snapshot() == before


@pytest.mark.parametrize(
    "make", [lambda: write("out/theirs", "data"), lambda: os.mkdir("out")], ids=["full", "empty"]
)
def test_output_that_appears_during_the_job_is_not_replaced(make):
    with pytest.raises(mrfast.UsageError, match="exists"):
        shuffle([("k", 1)], lambda values: make(), output="out")
    assert os.listdir() == ["out"]
    assert set(os.listdir("out")) <= {"theirs"}


@pytest.mark.parametrize("overwrite", [False, True])
def test_simultaneous_jobs_never_mix_their_parts(overwrite):
    def job(label):
        def reducer(values):
            note(label)
            wait_until(lambda: len(set(notes())) == 2)
            return label

        pairs = [(key, 1) for key in range(20)]
        shuffle(pairs, reducer, partitions=3, output="out", overwrite=overwrite, workers=1)

    with concurrent.futures.ThreadPoolExecutor(2) as threads:
        futures = {label: threads.submit(job, label) for label in ("one", "other")}
    errors = {label: future.exception() for label, future in futures.items() if future.exception()}
    labels = output_text("out").split()[1::2]
    assert labels == [labels[0]] * 20
    assert labels[0] not in errors
    assert [isinstance(e, mrfast.UsageError) for e in errors.values()] == [True] * (not overwrite)
    assert sorted(os.listdir()) == ["notes.log", "out"]


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("data/in", "data/in"),
        ("data/in", "data"),
        ("data/in", "data/in/out"),
        ("data/in/a.txt", "data/in"),
        ("data/in/a.txt", "data/in/a.txt"),
        ("data/in/*.txt", "data/in"),
        ("data/in", "data/../data/in/"),
        ("data/in", "folder-link"),
        ("data/in", "folder-link/out"),
        ("folder-link", "data/in"),
        ("links/a.txt", "data/in"),
        ("links", "data"),
        ("links/a.txt", "links"),
        ("data/in", "."),
    ],
)
def test_output_that_overlaps_the_input_is_refused_even_with_overwrite(source, output):
    write("data/in/a.txt", "precious\n")
    os.symlink("data/in", "folder-link")
    os.mkdir("links")
    os.symlink("../data/in/a.txt", "links/a.txt")
    before = snapshot()
    with pytest.raises(mrfast.UsageError, match="output"):
        mrfast.run(source, words, sum, output=output, overwrite=True, workers=0)
    assert snapshot() == before


@pytest.mark.parametrize(
    ("source", "output"), [("data", "data2"), ("data/a.txt", "data/out"), ("data/*.txt", "data/a")]
)
def test_output_that_is_merely_near_the_input_is_allowed(source, output):
    write("data/a.txt", "word\n")
    mrfast.run(source, words, sum, output=output, workers=0)
    assert output_text(output) == "word\t1\n"


def test_output_that_cannot_be_made_is_named(book):
    with pytest.raises(mrfast.Error, match=r"book\.txt"):
        mrfast.run(mrfast.items("a"), output=f"{book}/out", workers=0)
    assert os.listdir() == [book]
