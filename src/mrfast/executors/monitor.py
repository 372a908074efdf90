"""Watches a worker from outside, since one that is stuck or stopped cannot report."""

import mmap
import os
import time
from typing import NamedTuple

# A process that a tool throttles is stopped only for moments.
LONGEST_STOP = 2.0
BUSY_SHARE = 0.15
# Short tasks never pay for importing psutil.
CPU_CHECK_INTERVAL = 0.5


class Observed(NamedTuple):
    worker: int
    has_moved: bool
    is_busy: bool | None


class Monitor:
    def __init__(self, worker: int) -> None:
        self.worker = worker
        self.memory = mmap.mmap(-1, mmap.PAGESIZE)
        self.pid = 0
        self.stopped_at: float | None = None
        self._checked = time.monotonic()
        self._beats = 0
        self._cpu = 0.0

    @property
    def record(self) -> int:
        return int.from_bytes(self.memory[8:16], "little")

    @property
    def is_stopped(self) -> bool:
        return self.stopped_at is not None and time.monotonic() - self.stopped_at > LONGEST_STOP

    def observe(self) -> Observed:
        before, self._beats = self._beats, int.from_bytes(self.memory[:8], "little")
        return Observed(self.worker, self._beats != before, self._is_busy())

    def _is_busy(self) -> bool | None:
        """Whether it, or a command that it runs, has used the CPU since the last check."""
        if (now := time.monotonic()) - self._checked < CPU_CHECK_INTERVAL:
            return None
        import psutil

        elapsed, self._checked = now - self._checked, now
        try:
            process = psutil.Process(self.pid)
            before, self._cpu = self._cpu, sum(process.cpu_times()[:4])
            if self._cpu - before > BUSY_SHARE * elapsed:
                return True
            # psutil finds children by reading about every process of the machine.
            return children_of(self.pid) != [] and any(
                child.status() == psutil.STATUS_RUNNING for child in process.children(True)
            )
        except psutil.Error:
            return None


def children_of(pid: int) -> list[int] | None:
    """None where the system does not list them."""
    children: list[int] = []
    try:
        for thread in os.listdir(f"/proc/{pid}/task"):
            with open(f"/proc/{pid}/task/{thread}/children") as file:
                children += map(int, file.read().split())
    except OSError:
        return None
    return children
