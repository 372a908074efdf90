"""Decides what runs where. A pure state machine: events go in, instructions come out."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from mrfast.model.errors import InputError, JobError
from mrfast.model.tasks import AttemptId, Failed, Succeeded, TaskOutput, WorkerJoined


class StagePlanned(NamedTuple):
    stage: int
    tasks: int


class Start(NamedTuple):
    worker: int
    attempt: AttemptId


class Accept(NamedTuple):
    attempt: AttemptId
    output: TaskOutput


class Discard(NamedTuple):
    """The attempt has ended, and what it wrote is of no use."""

    attempt: AttemptId


class StageDone(NamedTuple):
    stage: int


class Abort(NamedTuple):
    attempt: AttemptId
    error: JobError
    failures: int


Event = StagePlanned | WorkerJoined | Succeeded | Failed
Instruction = Start | Accept | Discard | StageDone | Abort


@dataclass(slots=True)
class _Task:
    started: int = 0
    failures: int = 0


class Scheduler:
    def __init__(self, attempts: int) -> None:
        self._allowed_failures = attempts
        self._stage = 0
        self._tasks: list[_Task] = []
        self._unfinished = 0
        self._queue: deque[int] = deque()
        self._idle: deque[int] = deque()
        self._running: dict[AttemptId, int] = {}

    def handle(self, event: Event) -> list[Instruction]:
        instructions: list[Instruction] = []
        match event:
            case StagePlanned(stage, count):
                self._stage, self._unfinished = stage, count
                self._tasks = [_Task() for _ in range(count)]
                self._queue.extend(range(count))
            case WorkerJoined(worker):
                self._idle.append(worker)
            # News of an attempt that has already ended changes nothing.
            case Succeeded() | Failed() if event.attempt in self._running:
                # The worker that ran last is warm, and a small job needs no other.
                self._idle.appendleft(self._running.pop(event.attempt))
                instructions = self._end(event)
        return instructions + self._assign()

    def _end(self, event: Succeeded | Failed) -> list[Instruction]:
        if isinstance(event, Succeeded):
            self._unfinished -= 1
            done = [] if self._unfinished else [StageDone(self._stage)]
            return [Accept(event.attempt, event.output), *done]
        task = self._tasks[event.attempt.task]
        task.failures += event.charged
        if task.failures >= self._allowed_failures or isinstance(event.error, InputError):
            self._queue.clear()
            return [Abort(event.attempt, event.error, task.failures)]
        # First in line, so that a job that cannot succeed fails early.
        self._queue.appendleft(event.attempt.task)
        return [Discard(event.attempt)]

    def _assign(self) -> list[Instruction]:
        starts: list[Instruction] = []
        while self._queue and self._idle:
            number, worker = self._queue.popleft(), self._idle.popleft()
            attempt = AttemptId(self._stage, number, self._tasks[number].started)
            self._tasks[number].started += 1
            self._running[attempt] = worker
            starts.append(Start(worker, attempt))
        return starts
