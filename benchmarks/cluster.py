"""A Dask cluster on loopback. Its processes descend from the harness, so their memory counts."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.contenders import ROOT
from benchmarks.outputs import ContenderError

WORKERS = 2
STARTING_SECONDS = 60
_ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        for member in [process, *psutil.Process(process.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


@contextmanager
def loopback_cluster(parent: Path, environment: dict[str, str]) -> Iterator[str]:
    """The scheduler's address, once its one-thread workers have joined."""
    from distributed import Client

    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(dir=parent)))
        log = stack.enter_context((folder / "log").open("wb"))
        contact = folder / "scheduler.json"

        def start(*arguments: str) -> None:
            command = [sys.executable, "-m", "dask", *arguments, *_ON_LOOPBACK]
            command += ["--scheduler-file", str(contact)]
            process = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=log, stderr=log)
            stack.callback(_stop, process)

        start("scheduler", "--port", "0")
        for _ in range(WORKERS):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", str(folder))
        deadline = time.monotonic() + STARTING_SECONDS
        while True:
            with suppress(OSError, ValueError):  # the file is not whole yet, or nobody answers
                address = json.loads(contact.read_text())["address"]
                with Client(address, set_as_default=False) as client:
                    client.wait_for_workers(WORKERS, STARTING_SECONDS)
                break
            if time.monotonic() > deadline:
                said = (folder / "log").read_text()[-3000:]
                raise ContenderError(f"the Dask cluster did not start\n{said}")
            time.sleep(0.1)
        yield address
