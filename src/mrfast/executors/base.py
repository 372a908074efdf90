"""What the coordinator asks of an executor."""

from collections.abc import Sequence
from typing import Protocol

from mrfast.executors.shipment import Shipment
from mrfast.model.pickling import Definitions
from mrfast.model.stage import Stage
from mrfast.model.tasks import Attempt, AttemptId, JobSpec, Piece, WorkerEvent


class Executor(Protocol):
    @property
    def workers(self) -> int:
        """How many it has, once it is loaded."""

    def guard(self, folder: str, is_needed: bool = False) -> None:
        """Have a folder removed if the coordinator dies, unless a resume needs it."""

    def pack(self, stages: list[Stage], definitions: Definitions) -> Shipment | None:
        """What is shipped joins `definitions`. None if the code cannot be, and need not be."""

    def load(self, spec: JobSpec, stages: list[Stage], pieces: Sequence[Piece]) -> None:
        """Get ready to run what was packed, on this input."""

    def start(self, worker: int, attempt: Attempt) -> None: ...

    def kill(self, attempt: AttemptId) -> None:
        """Its end is reported as any other."""

    def remove(self, attempts: Sequence[AttemptId]) -> None:
        """Free what they wrote on other hosts."""

    def wait(self, timeout: float) -> list[WorkerEvent]: ...

    def stop_workers(self) -> None:
        """Return once nothing of the job is running."""

    def close(self) -> None: ...
