"""Progress in a log. The bars are tested with the other streams."""

import re
import time

import pytest
from support import write

import mrfast
from mrfast.status import progress
from mrfast.status.units import format_duration, format_size


def slow(line):
    time.sleep(0.2)
    yield line, 1


@pytest.fixture(autouse=True)
def often(monkeypatch):
    monkeypatch.setattr(progress.Lines, "delay", 0)
    monkeypatch.setattr(progress.Lines, "interval", 0.05)
    write("in.txt", "a\nb\nc\n")


def test_a_long_job_logs_plain_lines_and_a_summary(capfd):
    mrfast.run("in.txt", slow, sum, workers=1, split_size=2)
    log = capfd.readouterr().err
    assert re.search(r"^mrfast: map: \d+%, [\d.]+ k?B/s, [\d.]+ s left$", log, re.MULTILINE)
    assert re.search(r"\nmap: 3 tasks, 3 attempts, .*\nreduce: .*\ntotal: [\d.]+ s\n$", log)
    assert "\x1b" not in log and "\r" not in log


def test_quiet_shows_nothing(capfd):
    mrfast.run("in.txt", slow, sum, quiet=True)
    assert capfd.readouterr().err == ""


def test_units():
    sizes = [format_size(size) for size in (0, 999, 999.9, 1.5e6, 2e12)]
    assert sizes == ["0 B", "999 B", "1 kB", "1.5 MB", "2 TB"]
    times = [format_duration(seconds) for seconds in (0.26, 12.4, 59.7, 7260)]
    assert times == ["0.3 s", "12 s", "1 min 0 s", "2 h 1 min"]
