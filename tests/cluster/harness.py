"""Real `dask scheduler` and `dask worker` processes on loopback."""

import contextlib
import glob
import json
import os
import socket
import subprocess
import sysconfig
import threading
from concurrent.futures import Future

import psutil
from support import descendants, wait_until, write

DASK = os.path.join(sysconfig.get_path("scripts"), "dask")
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
QUIET = {
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__GIL__ENABLED": "false",
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "false",
}


class Cluster:
    """Each worker has a name, which its tasks find in $HOST, and a folder of that name."""

    def __init__(self, folder, options=()):
        self.folder = folder
        self._options = [*ON_LOOPBACK, *options]  # for every process
        self.processes = {}
        announcement = folder / "scheduler.json"
        self._start("scheduler", ["scheduler", "--port", "0", "--scheduler-file", announcement])
        wait_until(lambda: announcement.exists() and announcement.read_text().endswith("}"))
        self.address = json.loads(announcement.read_text())["address"]

    def add(self, *names, threads=1, options=("--no-nanny",), env=None):
        """Returns when they have registered."""
        for name in names:
            command = ["worker", self.address, "--nthreads", threads, *options]
            self._start(name, [*command, "--local-directory", self.folder / name], env)
        wait_until(lambda: all("Registered to" in self.log(name) for name in names))

    def kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def scratch(self):
        return glob.glob(f"{self.folder}/*/dask-scratch-space/*/mrfast-*")

    def close(self):
        running = [process for process in self.processes.values() if process.poll() is None]
        below = [child for process in running for child in descendants(process.pid)]
        for process in [*running, *below]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        for process in running:
            process.wait()
        psutil.wait_procs(below, timeout=5)

    def _start(self, name, arguments, env=None):
        (home := self.folder / name).mkdir(exist_ok=True)
        with open(self.folder / f"{name}.log", "w") as log:
            self.processes[name] = subprocess.Popen(
                [DASK, *map(str, [*arguments, *self._options])],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=home,
                env={**os.environ, **QUIET, "HOST": name, "TMPDIR": str(home), **(env or {})},
            )


def preloading(source):
    """Options for a worker that first runs this code."""
    return ["--no-nanny", "--preload", os.path.abspath(write("preload.py", source))]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def in_background(function, *arguments, **options):
    """A future. Its thread cannot keep a failed test from ending."""
    future = Future()

    def run():
        try:
            future.set_result(function(*arguments, **options))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
