"""Time one contender on one workload, checking the output of every run."""

import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.contenders import ROOT, Contender
from benchmarks.memory import MemoryWatch
from benchmarks.outputs import ContenderError, compare, fingerprint
from benchmarks.results import Figure
from benchmarks.workloads import Workload

RUNS = 5
LONG_SECONDS = 10


def _environment() -> dict[str, str]:
    # Containers often set these two, which slow every start and every line written.
    unwanted = ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")
    kept = {name: value for name, value in os.environ.items() if name not in unwanted}
    return kept | {"PYSPARK_PYTHON": sys.executable}


def _time(command: list[str]) -> float:
    environment = _environment()
    os.sync()  # so that no run pays for what the one before left unwritten
    start = time.perf_counter()
    # Reading the pipes to their end also waits for children that outlive the command.
    process = subprocess.run(
        command,
        cwd=ROOT,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    seconds = time.perf_counter() - start
    if process.returncode:
        log = process.stderr.decode(errors="replace")[-3000:]
        raise ContenderError(f"`{shlex.join(command)}` exited with {process.returncode}\n{log}")
    return seconds


def measure(workload: Workload, contender: Contender, data: Path) -> Figure:
    source = workload.dataset.make(data)
    checked: set[bytes] = set()

    with tempfile.TemporaryDirectory(dir=data) as folder:
        output = Path(folder, "output")
        command = contender.command(workload.job, source, output)

        def check_and_clear() -> None:
            # Comparing 50 M pairs takes longer than making them; the same bytes need it once.
            if (digest := fingerprint(output)) not in checked:
                compare(contender.read(output), workload.expected(workload.job, source))
                checked.add(digest)
            shutil.rmtree(output)

        # The warm-up is the run that is watched, so sampling never disturbs a timing.
        with MemoryWatch() as watch:
            _time(command)
        check_and_clear()

        times: list[float] = []
        for _ in range(RUNS):
            times.append(_time(command))
            check_and_clear()
            if times[0] >= LONG_SECONDS:
                break

    return Figure(
        seconds=round(statistics.median(times), 4),
        spread=round(max(times) - min(times), 4),
        runs=len(times),
        peak_mb=round(watch.peak_kib * 1024 / 1e6),
        processes=watch.processes,
        version=contender.version() or "",
    )
