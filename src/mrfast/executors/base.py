"""What the coordinator asks of an executor."""

from typing import Protocol

from mrfast.model.pickling import Definitions
from mrfast.model.stage import Stage
from mrfast.model.tasks import Attempt, JobSpec, WorkerEvent


class Executor(Protocol):
    def guard(self, folder: str) -> None:
        """Have a folder removed if the coordinator dies."""

    def load(self, spec: JobSpec, stages: list[Stage], definitions: Definitions, size: int) -> None:
        """Get ready for a job on about `size` bytes. What is shipped joins `definitions`."""

    def start(self, worker: int, attempt: Attempt) -> None: ...

    def wait(self, timeout: float) -> list[WorkerEvent]: ...

    def stop_workers(self) -> None:
        """Return once nothing of the job is running."""

    def close(self) -> None: ...
