"""Decide whether a run's output is right. Each check raises ContenderError if it is not."""

import mmap
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from zlib import crc32

from benchmarks import records
from benchmarks.contenders import KILLED, RARE_STRING, STALLED, STRUCK, Contender, Run
from benchmarks.outputs import ContenderError, Pair, compare, fingerprint, parts

Check = Callable[[Contender, Run], None]


@dataclass(frozen=True)
class SamePairs:
    expected: Callable[[str, Path], Iterable[Pair]]
    _passed: set[object] = field(default_factory=set, compare=False)

    def __call__(self, contender: Contender, run: Run) -> None:
        # Comparing 50 M pairs takes longer than making them; the same bytes need it once.
        case = (contender.read, run.job, run.source, fingerprint(run.output))
        if case not in self._passed:
            compare(contender.read(run.output), self.expected(run.job, run.source))
            self._passed.add(case)


class SamePairsDespiteFault(SamePairs):
    def __call__(self, contender: Contender, run: Run) -> None:
        if contender in (KILLED, STALLED) and not (run.scratch / STRUCK).exists():
            raise ContenderError("the fault never struck")
        super().__call__(contender, run)


@cache
def _input_summary(source: Path) -> records.Summary:
    return records.summarize([source])


def _summary_if_complete(run: Run) -> records.Summary:
    files = parts(run.output)
    if any(file.stat().st_size % records.SIZE for file in files):
        raise ContenderError("wrong output: a part ends inside a record")
    found, expected = records.summarize(files), _input_summary(run.source)
    if found.records != expected.records:
        raise ContenderError(f"wrong output: {found.records} records of {expected.records}")
    if found.checksum != expected.checksum:
        raise ContenderError("wrong output: its checksum is not the input's")
    return found


def same_records(contender: Contender, run: Run) -> None:
    _summary_if_complete(run)


def sorted_records(contender: Contender, run: Run) -> None:
    if not _summary_if_complete(run).ordered:
        raise ContenderError("wrong output: the keys are out of order")


@cache
def _lines_with_rare_string(source: Path) -> bytes:
    with source.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as text:
        lines, end = [], 0
        while (found := text.find(RARE_STRING.encode(), end)) >= 0:
            end = text.find(b"\n", found) + 1 or len(text)
            lines.append(text[text.rfind(b"\n", 0, found) + 1 : end])
    return b"".join(lines)


def matching_lines(contender: Contender, run: Run) -> None:
    if b"".join(map(Path.read_bytes, parts(run.output))) != _lines_with_rare_string(run.source):
        raise ContenderError(f"wrong output: not the lines that hold {RARE_STRING!r}, in order")


@cache
def _valsort_checksum(source: Path) -> int:
    return sum(sum(map(crc32, block.tolist())) for block in records.blocks([source]))


def valsort_report(contender: Contender, run: Run) -> None:
    report = run.output.read_text()
    words = re.findall(r"\w+", report.replace(",", ""))
    for expected in (str(records.count(run.source)), f"{_valsort_checksum(run.source):x}"):
        if expected not in words:
            raise ContenderError(f"wrong output: no {expected} in {report!r:.200}")
