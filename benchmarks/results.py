"""The current figures, kept in results.json so that a partial run updates only its own rows."""

import json
import os
import platform
import re
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from benchmarks.contenders import Contender
from benchmarks.workloads import WORKLOADS, Workload

PATH = Path(__file__).with_name("results.json")


@dataclass(frozen=True)
class Figure:
    seconds: float
    spread: float  # the slowest run less the fastest
    runs: int
    peak_mb: int
    processes: int
    version: str
    limit_missing: bool = False  # the workload asks for a cgroup, and none could be made


def describe_machine() -> str:
    # lscpu, because /proc/cpuinfo names no model on aarch64.
    listing = subprocess.check_output(["lscpu"], env=os.environ | {"LC_ALL": "C"}, text=True)
    model = re.search(r"Model name:\s*(.+)", listing)
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else 'an unknown processor'} "
        f"({platform.machine()}), {psutil.virtual_memory().total / 2**30:.0f} GiB of memory, "
        f"{platform.system()}, Python {sys.version_info.major}.{sys.version_info.minor}"
    )


def _key(workload: Workload, contender: Contender) -> str:
    return f"{workload.name}/{contender.name}"


class Results:
    """The figures of this machine. Another's are left out: a ratio across two means nothing."""

    def __init__(self, load: bool = True) -> None:
        self.machine = describe_machine()
        self._figures: dict[str, Figure | None] = {}
        if not (load and PATH.exists()):
            return
        stored = json.loads(PATH.read_text())
        if (machine := stored.pop("machine")) == self.machine:
            self._figures = {key: Figure(**fields) for key, fields in stored.items()}
        else:
            print(f"Leaving out the figures from another machine: {machine}", file=sys.stderr)

    def get(self, workload: Workload, contender: Contender) -> Figure | None:
        return self._figures.get(_key(workload, contender))

    def put(self, workload: Workload, contender: Contender, figure: Figure | None) -> None:
        self._figures[_key(workload, contender)] = figure

    def rows(self, workload: Workload) -> list[tuple[Contender, Figure]]:
        return [(c, figure) for c in workload.contenders if (figure := self.get(workload, c))]

    def save(self) -> None:
        stored: dict[str, object] = {"machine": self.machine}
        for workload in WORKLOADS:
            stored |= {_key(workload, c): asdict(figure) for c, figure in self.rows(workload)}
        # A line for each figure keeps diffs readable.
        lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in stored.items())
        PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
