"""Time one contender on one workload, checking the output of every run."""

import os
import shlex
import statistics
import subprocess
import sys
import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.cgroup import confinement
from benchmarks.cluster import loopback_cluster
from benchmarks.contenders import ROOT, Contender, Run
from benchmarks.datasets import Store
from benchmarks.memory import MemoryWatch
from benchmarks.outputs import ContenderError
from benchmarks.results import Figure
from benchmarks.workloads import Workload

RUNS = 5
LONG_SECONDS = 10


def _environment() -> dict[str, str]:
    # Containers often set these two, which slow every start and every line written.
    unwanted = ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")
    kept = {name: value for name, value in os.environ.items() if name not in unwanted}
    return kept | {"PYSPARK_PYTHON": sys.executable}


def _prepare_cache(source: Path, warm: bool) -> None:
    os.sync()  # so that no run pays for what the one before left unwritten
    with source.open("rb") as file:
        if warm:
            while file.read(1 << 20):
                pass
        else:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def time_command(command: list[str], printed: Path | None) -> float:
    environment = _environment()
    with printed.open("wb") if printed else nullcontext(subprocess.PIPE) as stdout:
        start = time.perf_counter()
        # Reading the pipes to their end also waits for children that outlive the command.
        process = subprocess.run(
            command,
            cwd=ROOT,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            check=False,
        )
    seconds = time.perf_counter() - start
    if process.returncode:
        log = process.stderr.decode(errors="replace")[-3000:]
        raise ContenderError(f"`{shlex.join(command)}` exited with {process.returncode}\n{log}")
    return seconds


def measure(workload: Workload, contender: Contender, store: Store) -> Figure:
    source = workload.dataset.make(store)

    def run_once(prefix: list[str], watch: AbstractContextManager[object]) -> float:
        with (
            TemporaryDirectory(dir=store.folder) as scratch,
            TemporaryDirectory(dir=workload.output_under or store.folder) as folder,
        ):
            run = Run(workload.job, source, Path(folder, "output"), Path(scratch), address)
            command = prefix + contender.command(run)
            # Pages that are already cached are charged to whoever read them first, so a warm
            # input would escape the limit.
            _prepare_cache(source, warm=workload.memory_mib is None)
            with watch:
                seconds = time_command(command, run.output if contender.prints else None)
            workload.check(contender, run)
        return seconds

    watch = MemoryWatch()
    cluster = loopback_cluster(store.folder, _environment())
    with (
        confinement(workload.memory_mib) as prefix,
        cluster if contender.needs_cluster else nullcontext("") as address,
    ):
        times = [run_once(prefix, watch)]
        if times[0] < LONG_SECONDS:  # then that was the warm-up, and sampling disturbs no timing
            times = [run_once(prefix, nullcontext()) for _ in range(RUNS)]
        times += [run_once(prefix, nullcontext()) for _ in range(workload.least_runs - len(times))]

    return Figure(
        seconds=round(statistics.median(times), 4),
        spread=round(max(times) - min(times), 4),
        runs=len(times),
        peak_mb=round(watch.peak_kib * 1024 / 1e6),
        processes=watch.processes,
        version=contender.version() or "",
        limit_missing=workload.memory_mib is not None and not prefix,
    )
