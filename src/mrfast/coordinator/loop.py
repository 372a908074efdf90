"""The shell around the scheduler: it carries out instructions and feeds back what happens."""

import contextlib
import os
import time
from collections import deque
from collections.abc import Sequence
from typing import Protocol

from mrfast.coordinator.chores import Chores
from mrfast.coordinator.plan import Planner
from mrfast.coordinator.scheduler import (
    Abort,
    Accept,
    Discard,
    Event,
    Instruction,
    Scheduler,
    StageDone,
    StagePlanned,
    Start,
)
from mrfast.coordinator.scratch import remove_tree
from mrfast.coordinator.tally import Tally
from mrfast.executors.base import Executor
from mrfast.model.errors import InputError, JobError
from mrfast.model.report import StageReport
from mrfast.model.settings import Settings
from mrfast.model.stage import Stage
from mrfast.model.tasks import (
    Attempt,
    AttemptId,
    JobSpec,
    MapWork,
    Piece,
    Progressed,
    ReduceWork,
    TaskOutput,
)
from mrfast.worker.workspace import attempt_folder, part_path

TICK = 0.1


class Watcher(Protocol):
    def update(self, stage: str, fraction: float) -> None: ...


class Coordinator:
    def __init__(
        self,
        stages: Sequence[Stage],
        settings: Settings,
        spec: JobSpec,
        executor: Executor,
        watcher: Watcher | None,
    ) -> None:
        self.tally = Tally()
        self._stages = stages
        self._spec = spec
        self._executor = executor
        self._watcher = watcher
        self._planner = Planner(stages, settings)
        self._scheduler = Scheduler(settings.attempts)
        self._chores = Chores(spec.durable)
        self._events: deque[Event] = deque()

    def run(self, pieces: Sequence[Piece]) -> list[TaskOutput]:
        """The last stage's outputs, in order."""
        with contextlib.closing(self._chores):
            accepted = self._run_stage(0, self._planner.maps(pieces))
            for number in range(1, len(self._stages)):
                consumed = accepted
                work = self._planner.reduces(number, [output for _, output in consumed])
                accepted = self._run_stage(number, work)
                for attempt, _ in consumed:
                    self._discard(attempt)
        return [output for _, output in accepted]

    def _run_stage(self, number: int, work: Sequence[MapWork | ReduceWork]) -> list[Accept]:
        began = time.monotonic()
        report = StageReport(self._stages[number].name, len(work))
        sample_size = self._planner.sample_size(number, len(work))
        accepted: list[Accept] = []
        running: dict[AttemptId, float] = {}
        self._events.append(StagePlanned(number, len(work)))
        while True:
            for instruction in self._next_instructions(running):
                match instruction:
                    case Start(worker, attempt):
                        report.attempts += 1
                        running[attempt] = 0.0
                        self._executor.start(
                            worker, Attempt(attempt, work[attempt.task], sample_size)
                        )
                    case Accept(attempt, output):
                        del running[attempt]
                        accepted.append(Accept(attempt, output._replace(spent=())))
                        self._chores.follow(output)
                    case Discard(attempt):
                        del running[attempt]
                        self._discard(attempt)
                    case Abort(attempt):
                        raise _final_error(instruction, report.name, work[attempt.task])
                    case StageDone():
                        accepted.sort(key=lambda accept: accept.attempt)
                        report.seconds = time.monotonic() - began
                        self.tally.add_stage(report, [output for _, output in accepted])
                        return accepted
            if self._watcher:
                self._watcher.update(
                    report.name, (len(accepted) + sum(running.values())) / len(work)
                )

    def _next_instructions(self, running: dict[AttemptId, float]) -> list[Instruction]:
        if self._events:
            return self._scheduler.handle(self._events.popleft())
        for event in self._executor.wait(TICK):
            if not isinstance(event, Progressed):
                self._events.append(event)
            elif event.attempt in running:
                running[event.attempt] = event.fraction
        return []

    def _discard(self, attempt: AttemptId) -> None:
        remove_tree(attempt_folder(self._spec, attempt))
        if part := part_path(self._spec, attempt):
            with contextlib.suppress(FileNotFoundError):
                os.unlink(part)


def _final_error(abort: Abort, stage: str, work: MapWork | ReduceWork) -> JobError:
    if isinstance(abort.error, InputError):
        return abort.error
    split = f" ({work})" if isinstance(work, MapWork) else ""
    attempts = f"{abort.failures} attempt" + "s" * (abort.failures > 1)
    error = JobError(
        f"{stage} task {abort.attempt.task}{split} gave up after {attempts}: {abort.error}"
    )
    error.__cause__, error.pickled_cause = abort.error.__cause__, abort.error.pickled_cause
    return error
