"""Help, version and bad command lines."""

import os
import sys

import pytest
from support import cli, finished

import mrfast

FLAGS = "--workers --memory --scratch --split-size --format --overwrite --attempts --encoding"


def test_version():
    assert cli("--version").stdout == f"mrfast {mrfast.__version__}\n"


def test_module_runs_as_the_command():
    done = finished(sys.executable, "-m", "mrfast", "wordcount", "-", stdin=b"a a")
    assert done.stdout == "a\t2\n"


def test_help_lists_the_commands():
    assert {"run", "wordcount"} <= set(cli("--help").stdout.split())


@pytest.mark.parametrize("command", ["run", "wordcount"])
def test_each_commands_help_lists_the_settings(command):
    assert {"-o", *FLAGS.split()} <= set(cli(command, "--help").stdout.split())


@pytest.mark.parametrize(
    ("arguments", "mentioned"),
    [
        ("", "usage"),
        ("juggle", "juggle"),
        ("run", "JOB.py"),
        ("wordcount", "INPUT"),
        ("wordcount book.txt --colour", "--colour"),
        ("wordcount book.txt -o out --workers many", "workers"),
        ("wordcount book.txt -o out --workers -1", "workers"),
        ("wordcount book.txt -o out --memory lots", "memory"),
        ("wordcount book.txt -o out --split-size 0", "split"),
        ("wordcount book.txt -o out --attempts 0", "attempts"),
        ("wordcount book.txt -o out --format scroll", "scroll"),
        ("wordcount book.txt -o out --encoding runes", "runes"),
    ],
)
def test_bad_usage_exits_2_with_a_message(arguments, mentioned, book):
    done = cli(*arguments.split(), status=2)
    assert mentioned in done.stderr
    assert "Traceback" not in done.stderr
    assert done.stdout == ""
    assert os.listdir() == [book]
