"""Passes the coordinator's news on to whatever the user wants to see."""

import sys
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Self

from mrfast.coordinator import scheduler as s
from mrfast.model.report import Report, warn
from mrfast.model.settings import Settings
from mrfast.model.stage import Stage
from mrfast.status.progress import Bars, Lines, Reading

if TYPE_CHECKING:
    from mrfast.status.history import History


class Watch:
    def __init__(self, stages: Sequence[Stage], settings: Settings) -> None:
        self._settings = settings
        self._display: Bars | Lines | None = None
        if sys.stderr and settings.workers and not settings.quiet:  # or it draws over a debugger
            self._display = Bars() if sys.stderr.isatty() else Lines()
            self._next_show = time.monotonic() + self._display.delay
        self._has_shown = False
        self._history: History | None = None
        if settings.report or settings.status_port is not None:
            from mrfast.status import history

            self._history = history.History(stages)
        self._lock = threading.Lock()  # the server reads the history from its own threads
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        if (port := self._settings.status_port) is not None:
            from mrfast.status.server import serving

            url = self._resources.enter_context(serving(port, self._render))
            print(f"mrfast: the status page is at {url}", file=sys.stderr, flush=True)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._resources.close()
        if self._history and (path := self._settings.report):
            self._history.conclude(error)
            try:
                with open(path, "wb") as file:
                    file.write(self._render())
            except OSError as failure:  # the job's own outcome matters more
                warn(f"cannot write the report {path}: {failure.strerror}")

    def observe(self, event: s.Event, instructions: Sequence[s.Instruction]) -> None:
        if self._history:
            with self._lock:
                for news in (event, *instructions):
                    self._history.observe(news)

    def update(self, stage: str, fraction: float, size: int, seconds: float) -> None:
        if self._display and (now := time.monotonic()) >= self._next_show:
            self._next_show, self._has_shown = now + self._display.interval, True
            self._display.show(Reading(stage, fraction, size, seconds))

    def clear(self) -> None:
        if self._display:
            self._display.clear()

    def sum_up(self, report: Report) -> None:
        if self._has_shown:
            print(report.summary, file=sys.stderr)

    def _render(self) -> bytes:
        from mrfast.status.page import render

        assert self._history
        with self._lock:
            return render(self._history)
