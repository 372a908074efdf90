"""A progress bar for each stage, on a terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

# A job that is over sooner never pays for importing rich.
DELAY = 0.5
REFRESH_INTERVAL = 0.1


class ProgressBars:
    def __init__(self) -> None:
        self._next_refresh = time.monotonic() + DELAY
        self._display: Progress | None = None
        self._bars: dict[str, TaskID] = {}

    def update(self, stage: str, fraction: float) -> None:
        if (now := time.monotonic()) < self._next_refresh:
            return
        self._next_refresh = now + REFRESH_INTERVAL
        display = self._display = self._display or _start_display()
        if stage not in self._bars:
            for finished in self._bars.values():
                display.update(finished, completed=1)
            self._bars[stage] = display.add_task(stage, total=1)
        display.update(self._bars[stage], completed=fraction, refresh=True)

    def close(self) -> None:
        if self._display:
            self._display.stop()


def _start_display() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    display = Progress(
        console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
    )
    display.start()
    return display


@contextmanager
def show_progress(wanted: bool) -> Iterator[ProgressBars | None]:
    if not (wanted and sys.stderr and sys.stderr.isatty()):
        yield None
        return
    bars = ProgressBars()
    try:
        yield bars
    finally:
        bars.close()
