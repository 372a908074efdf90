"""What the coordinator asks of an executor."""

from typing import Protocol

from mrfast.executors.shipment import Shipment
from mrfast.model.pickling import Definitions
from mrfast.model.stage import Stage
from mrfast.model.tasks import Attempt, AttemptId, JobSpec, WorkerEvent


class Executor(Protocol):
    def guard(self, folder: str, is_needed: bool = False) -> None:
        """Have a folder removed if the coordinator dies, unless a resume needs it."""

    def pack(self, stages: list[Stage], definitions: Definitions) -> Shipment | None:
        """What is shipped joins `definitions`. None if the code cannot be, and need not be."""

    def load(self, spec: JobSpec, stages: list[Stage], size: int) -> None:
        """Get ready to run what was packed, on about `size` bytes."""

    def start(self, worker: int, attempt: Attempt) -> None: ...

    def kill(self, attempt: AttemptId) -> None:
        """Its end is reported as any other."""

    def wait(self, timeout: float) -> list[WorkerEvent]: ...

    def stop_workers(self) -> None:
        """Return once nothing of the job is running."""

    def close(self) -> None: ...
