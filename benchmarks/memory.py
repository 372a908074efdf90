"""Watch the anonymous memory of every process that descends from this one (Linux only)."""

import threading
import time
from pathlib import Path
from typing import Self

import psutil

INTERVAL_SECONDS = 0.005
# A long run is timed while it is watched, so after a while the sampling must cost next to nothing.
CLOSE_WATCH_SECONDS = 1
LATER_INTERVAL_SECONDS = 0.05


def _anonymous_kib(pid: int) -> int:
    try:
        status = Path(f"/proc/{pid}/status").read_bytes()
    except OSError:  # it has just exited
        return 0
    _, found, rest = status.partition(b"RssAnon:")
    return int(rest.split(maxsplit=1)[0]) if found else 0


class MemoryWatch:
    """While entered, tracks the largest total and the most processes seen at one time."""

    def __init__(self) -> None:
        self.peak_kib = 0
        self.processes = 1
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._sample)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _sample(self) -> None:
        harness = psutil.Process()
        previous: set[int] = set()
        later = time.monotonic() + CLOSE_WATCH_SECONDS
        while not self._done.wait(
            INTERVAL_SECONDS if time.monotonic() < later else LATER_INTERVAL_SECONDS
        ):
            current = {child.pid for child in harness.children(recursive=True)}
            # Between fork and exec a child shows its parent's memory, so it counts from its
            # second sample.
            sizes = [size for size in map(_anonymous_kib, current & previous) if size]
            self.peak_kib = max(self.peak_kib, sum(sizes))
            self.processes = max(self.processes, len(sizes))
            previous = current
