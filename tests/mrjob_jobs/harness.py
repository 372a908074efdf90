"""Runs one job under mrjob and under mrfast, in this process where that is enough."""

import functools
import importlib
import io
import os
import sys
import textwrap
import warnings
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
from support import MRFAST, finished, write

from mrfast.compat.mrjob import runner
from mrfast.executors.modules import load_module

ROOT = Path(__file__).parents[2]
OURS = "mrfast.mrjob"
PREAMBLE = """\
import os, sys
from mrjob.compat import jobconf_from_env
from mrjob.job import MRJob
from mrjob.protocol import *
from mrjob.step import MRStep
"""
COUNT = """
    class Job(MRJob):
        def mapper(self, _, line):
            for word in line.split():
                yield word, 1

        def reducer(self, word, counts):
            yield word, sum(counts)
"""


class Ran(NamedTuple):
    output: bytes  # the parts, in the order of their names
    counters: list


@functools.cache
def _import_mrjob():
    """With the standard library's JSON, whatever else is installed."""
    hidden = [name for name in ("ujson", "rapidjson", "simplejson") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))
    try:
        with warnings.catch_warnings(action="ignore"):
            importlib.import_module("mrjob.job")
            importlib.import_module("mrjob.inline")
    except ImportError as error:
        return str(error)
    finally:
        for name in hidden:
            del sys.modules[name]
    return None


def real_mrjob():
    if problem := _import_mrjob():
        pytest.skip(f"mrjob does not import here: {problem}")
    return sys.modules["mrjob"]


def program(*sources, main="Job.run()", path="job.py"):
    """Writes a script for `python` or `mrfast mrjob`."""
    body = "\n".join(map(textwrap.dedent, sources))
    main = textwrap.indent(textwrap.dedent(main), "    ")
    return write(path, f"{PREAMBLE}{body}\nif __name__ == '__main__':\n{main}\n")


def load(*sources, package=OURS):
    """The class `Job` of a new module."""
    text = PREAMBLE + "\n".join(map(textwrap.dedent, sources))
    path = write(
        f"job{len(list(Path().glob('job*.py')))}.py",
        text.replace("from mrjob.", f"from {package}."),
    )
    return load_module("job_under_test", os.path.abspath(path)).Job


def run(job_class, *arguments, stdin=b"", **settings):
    job = job_class(["--no-conf", "--num-cores=2", *arguments]).sandbox(io.BytesIO(stdin))
    with mock.patch.dict(runner.SETTINGS, {"workers": 0} | settings), job.make_runner() as running:
        running.run()
        parts = sorted(Path(running.get_output_dir()).glob("part-*"))
        return Ran(b"".join(part.read_bytes() for part in parts), running.counters())


def lines(source, *arguments, **options):
    return run(load(source), *arguments, **options).output.decode().splitlines()


def run_theirs(source, *arguments, stdin=b""):
    """mrjob reads an earlier step's parts in the folder's order, so that is pinned."""
    simulator = real_mrjob().sim.SimMRJobRunner
    listed = simulator._input_paths_for_step

    def in_order(self, step):
        return sorted(listed(self, step)) if step else listed(self, step)

    with mock.patch.object(simulator, "_input_paths_for_step", in_order):
        return run(load(source, package="mrjob"), *arguments, stdin=stdin)


def agree(source, *arguments, stdin=b"", **settings):
    """Checks the output, byte for byte, and the counters. Returns the output."""
    expected = run_theirs(source, *arguments, stdin=stdin)
    assert run(load(source), *arguments, stdin=stdin, **settings) == expected
    return expected.output


def commands_agree(*arguments, status=0):
    """As whole programs. mrjob prints its parts in any order, so the lines are sorted."""
    real_mrjob()
    path = f"PYTHONPATH={ROOT / 'benchmarks/mrjobs/without_ujson'}"
    # mrjob keeps its temporary files after a failure.
    theirs = finished(
        "env", path, f"TMPDIR={Path.cwd()}", sys.executable, *arguments, status=status
    )
    ours = finished(MRFAST, "mrjob", *arguments, status=status)
    assert sorted(ours.stdout.splitlines()) == sorted(theirs.stdout.splitlines())
    return ours.stdout
