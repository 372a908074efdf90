"""Slow disk work that tasks need not wait for."""

import contextlib
import queue
import threading
from collections.abc import Iterable

from mrfast._native.newfile import sync
from mrfast._native.system import punch_hole
from mrfast.model.tasks import TaskOutput

# Less is not worth a thread.
WORTH_SYNCING = 1 << 20


class Chores:
    """Syncs accepted parts and frees the scratch that they were made from, in the background."""

    def __init__(self, durable: bool) -> None:
        self._durable = durable
        self._outputs: queue.SimpleQueue[TaskOutput | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="mrfast-chores", daemon=True)
        self._error: BaseException | None = None

    def follow(self, output: TaskOutput) -> None:
        if output.spent or (self._durable and output.part and output.part.size >= WORTH_SYNCING):
            if not self._thread.is_alive():
                self._thread.start()
            self._outputs.put(output)

    def close(self) -> None:
        if self._thread.is_alive():
            self._outputs.put(None)
            self._thread.join()
        # The kernel reports a failed write to one sync only, so the commit's would not see it.
        if self._error:
            raise self._error

    def _work(self) -> None:
        for output in iter(self._outputs.get, None):
            try:
                _free(output.spent)
                if self._durable and output.part:
                    sync(output.part.path)
            except Exception as error:
                if not isinstance(error.__cause__, FileNotFoundError):  # since discarded
                    self._error = error


def _free(stretches: Iterable[tuple[str, int, int]]) -> None:
    for path, offset, size in stretches:
        with contextlib.suppress(OSError), open(path, "r+b", buffering=0) as file:
            punch_hole(file.fileno(), offset, size)
