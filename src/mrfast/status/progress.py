"""How far each stage has come: bars on a terminal, and plain lines in a log."""

import sys
from typing import TYPE_CHECKING, NamedTuple

from mrfast.status.units import format_duration, format_size

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


class Reading(NamedTuple):
    stage: str
    fraction: float
    size: int  # of what the whole stage reads
    seconds: float  # since it began

    @property
    def pace(self) -> str:
        if not (self.fraction and self.seconds):
            return ""
        rate = format_size(self.size * self.fraction / self.seconds)
        return f"{rate}/s, {format_duration(self.seconds / self.fraction - self.seconds)} left"


class Bars:
    delay = 0.5  # a job that is over sooner never pays for importing rich
    interval = 0.1

    def __init__(self) -> None:
        self._display: Progress | None = None
        self._bars: dict[str, TaskID] = {}

    def show(self, reading: Reading) -> None:
        display = self._display = self._display or _start_display()
        if reading.stage not in self._bars:
            for finished in self._bars.values():
                display.update(finished, completed=1, pace="")
            self._bars[reading.stage] = display.add_task(reading.stage, total=1, pace="")
        bar = self._bars[reading.stage]
        display.update(bar, completed=reading.fraction, pace=reading.pace, refresh=True)

    def clear(self) -> None:
        if self._display:
            self._display.stop()


class Lines:
    delay = interval = 30.0

    def show(self, reading: Reading) -> None:
        line = f"mrfast: {reading.stage}: {reading.fraction:.0%}, {reading.pace}"
        print(line.removesuffix(", "), file=sys.stderr, flush=True)

    def clear(self) -> None:
        pass


def _start_display() -> "Progress":
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        "{task.description}",
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        "{task.fields[pace]}",
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
    )
    display.start()
    return display
