"""Decides what runs where. A pure state machine: events go in, instructions come out.

A task reads the outputs of every task in the stage before, so only the lowest unfinished stage
starts attempts. Rebuilding a lost output makes its stage unfinished again.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mrfast.coordinator.placement import TaskQueue, Workers
from mrfast.coordinator.stragglers import Pace, Vitals
from mrfast.model.errors import InputError, JobError
from mrfast.model.tasks import (
    AttemptId,
    Failed,
    OutputLost,
    Progressed,
    Succeeded,
    TaskOutput,
    WorkerJoined,
    WorkerLeft,
)

WATCH_INTERVAL = 0.1
# News of progress may be this late.
NEWS_DELAY = 0.5


class Planned(NamedTuple):
    """A stage's tasks, or with `is_whole` false the first of them."""

    stage: int
    weights: Sequence[int]
    is_whole: bool = True
    finished: Mapping[int, Succeeded] = {}  # by task, in the run that is being resumed
    hosts: Sequence[Sequence[str]] = ()  # that hold each task's input, if any is known


class Lost(NamedTuple):
    """An accepted attempt's output is missing or damaged."""

    attempt: AttemptId
    error: JobError


class Tick(NamedTuple):
    now: float


class Plan(NamedTuple):
    """The stage's input is complete: answer with `Planned` before any other event."""

    stage: int


class Start(NamedTuple):
    worker: int
    attempt: AttemptId
    is_backup: bool = False
    is_local: bool = False


class Kill(NamedTuple):
    """The attempt's end is still to be reported."""

    attempt: AttemptId
    fault: JobError | None = None  # if it is to blame


class Accept(NamedTuple):
    attempt: AttemptId
    output: TaskOutput


class Discard(NamedTuple):
    """The attempt has ended, and what it wrote is of no use, even if it was once accepted."""

    attempt: AttemptId


class Release(NamedTuple):
    """The next stage is done with this one's runs."""

    stage: int


class Done(NamedTuple):
    """Every task is accepted. `Lost` may still undo that."""


class Abort(NamedTuple):
    attempt: AttemptId
    error: JobError
    failures: int


Event = (
    Planned | WorkerJoined | WorkerLeft | OutputLost | Progressed | Succeeded | Failed | Lost | Tick
)
Instruction = Plan | Start | Kill | Accept | Discard | Release | Done | Abort


class Policy(NamedTuple):
    attempts: int = 4
    task_timeout: float = 0  # for none
    backups: bool = False


@dataclass(slots=True)
class _Task:
    weight: int
    started: int
    failures: int = 0
    losses: int = 0  # of accepted outputs
    accepted: AttemptId | None = None
    digest: object = None  # of the output that later stages have seen
    running: tuple[AttemptId, ...] = ()  # apart from those that are being killed


@dataclass(slots=True)
class _Stage:
    tasks: list[_Task] = field(default_factory=list)
    queue: TaskQueue = field(default_factory=TaskQueue)
    unfinished: int = 0
    is_whole: bool = False
    is_worn: bool = False  # what its finished consumers read has been freed
    is_released: bool = False
    pace: Pace = field(default_factory=Pace)

    @property
    def is_done(self) -> bool:
        return self.is_whole and not self.unfinished


@dataclass(slots=True)
class _Running:
    worker: int
    vitals: Vitals
    is_killed: bool = False
    has_twin: bool = False


class Scheduler:
    def __init__(self, stage_count: int, policy: Policy, first_number: int = 0) -> None:
        self._stage_count = stage_count
        self._policy = policy
        self._stages: list[_Stage] = []
        self._workers = Workers()
        self._running: dict[AttemptId, _Running] = {}
        self._stragglers: deque[tuple[AttemptId, bool]] = deque()  # and whether it is stalled
        self._first_numbers = [first_number] * stage_count  # no id is used twice
        self._now = self._next_watch = 0.0
        self._current = 0  # every stage below it is done
        self._is_waiting = True  # for the answer to Plan or Done
        self._has_failed = False
        self._out: list[Instruction] = []

    def handle(self, event: Event) -> list[Instruction]:
        if self._has_failed:
            return []
        match event:
            case Planned():
                self._add_tasks(event)
            case WorkerJoined():
                self._workers.join(event)
            case WorkerLeft(worker):
                self._workers.leave(worker)
            case Tick(now):
                self._now = now
                if now >= self._next_watch:
                    self._next_watch = now + WATCH_INTERVAL
                    self._watch()
            case Lost(attempt, error) | OutputLost(attempt, error):
                self._lose(attempt, error, charged=isinstance(event, Lost))
            case _ if event.attempt not in self._running:
                pass  # news of an attempt that has ended changes nothing
            case Progressed():
                self._running[event.attempt].vitals.note(event, self._now)
            case Succeeded() | Failed():
                self._end(event)
        if not self._has_failed:
            self._advance()
            self._assign()
        instructions, self._out = self._out, []
        return instructions

    def _add_tasks(self, plan: Planned) -> None:
        if plan.stage == len(self._stages):
            self._stages.append(_Stage())
        stage = self._stages[plan.stage]
        stage.is_whole, self._is_waiting = plan.is_whole, False
        stage.queue.hosts |= {
            n: hosts for n, hosts in enumerate(plan.hosts, len(stage.tasks)) if hosts
        }
        for number, weight in enumerate(plan.weights, len(stage.tasks)):
            stage.tasks.append(_Task(weight, self._first_numbers[plan.stage]))
            stage.unfinished += 1
            if number in plan.finished:
                self._accept(plan.finished[number])
            else:
                stage.queue.add(number)

    def _end(self, event: Succeeded | Failed) -> None:
        attempt = event.attempt
        running = self._running.pop(attempt)
        self._workers.release(running.worker)
        if running.is_killed:
            self._out.append(Discard(attempt))
            return
        stage, task = self._find(attempt)
        task.running = tuple(other for other in task.running if other != attempt)
        if isinstance(event, Succeeded):
            stage.pace.add(task.weight, self._now - running.vitals.began)
            self._accept(event)
        else:
            self._out.append(Discard(attempt))
            self._retry(attempt, event.error, event.charged)

    def _accept(self, event: Succeeded) -> None:
        attempt, output = event
        stage, task = self._find(attempt)
        for twin in task.running:
            self._kill(twin)
        differs = task.digest not in (None, output.digest)
        if differs and attempt.stage + 1 < len(self._stages):
            self._drop_stages_after(attempt.stage)
        task.accepted, task.digest = attempt, output.digest
        stage.unfinished -= 1
        if output.spent:
            self._stages[attempt.stage - 1].is_worn = True
        self._out.append(Accept(attempt, output))

    def _retry(self, attempt: AttemptId, error: JobError, charged: bool) -> None:
        stage, task = self._find(attempt)
        task.failures += charged
        if isinstance(error, InputError) or (
            task.failures >= self._policy.attempts and not task.running
        ):
            self._abort(attempt, error, task.failures)
        elif not task.running:
            stage.queue.add(attempt.task, first=True)  # so that a hopeless job fails early
        elif task.failures < self._policy.attempts:
            self._running[task.running[0]].has_twin = False

    def _lose(self, attempt: AttemptId, error: JobError, charged: bool) -> None:
        if attempt.stage >= len(self._stages) or self._stages[attempt.stage].is_released:
            return
        stage = self._stages[attempt.stage]
        if attempt.task >= len(stage.tasks) or stage.tasks[attempt.task].accepted != attempt:
            return
        task = stage.tasks[attempt.task]
        task.losses += charged
        if task.losses > self._policy.attempts:
            self._abort(attempt, error, task.losses)
            return
        self._is_waiting = False
        self._revoke(attempt)
        stage.queue.add(attempt.task, first=True)
        self._rebuild_if_worn(attempt.stage - 1)

    def _abort(self, attempt: AttemptId, error: JobError, failures: int) -> None:
        self._has_failed = True
        self._out.append(Abort(attempt, error, failures))

    def _revoke(self, attempt: AttemptId) -> None:
        stage, task = self._find(attempt)
        task.accepted = None
        stage.unfinished += 1
        self._current = min(self._current, attempt.stage)
        self._out.append(Discard(attempt))

    def _rebuild_if_worn(self, number: int) -> None:
        """A finished consumer must run again, so the stage's outputs are needed whole."""
        while number >= 0 and (stage := self._stages[number]).is_worn:
            stage.is_worn = stage.is_released = False
            for task in stage.tasks:
                if attempt := task.accepted:
                    self._revoke(attempt)
                    stage.queue.add(attempt.task)
            number -= 1

    def _drop_stages_after(self, number: int) -> None:
        """They saw an output that no longer exists."""
        for later, stage in enumerate(self._stages[number + 1 :], number + 1):
            for task in stage.tasks:
                self._first_numbers[later] = max(self._first_numbers[later], task.started)
                for attempt in task.running:
                    self._kill(attempt)
                if task.accepted:
                    self._out.append(Discard(task.accepted))
        del self._stages[number + 1 :]
        self._rebuild_if_worn(number)

    def _advance(self) -> None:
        while self._current < len(self._stages) and self._stages[self._current].is_done:
            if self._current and not (feeder := self._stages[self._current - 1]).is_released:
                feeder.is_released = feeder.is_worn = True
                self._out.append(Release(self._current - 1))
            self._current += 1
        if self._current == len(self._stages) and not self._is_waiting:
            self._is_waiting = True
            is_last = self._current == self._stage_count
            self._out.append(Done() if is_last else Plan(self._current))

    def _watch(self) -> None:
        self._stragglers.clear()
        timeout = self._policy.task_timeout
        for attempt, running in list(self._running.items()):
            if running.is_killed or self._has_failed:
                continue
            stage, task = self._find(attempt)
            if timeout and running.vitals.silence(self._now) > timeout + NEWS_DELAY:
                error = JobError(f"it made no progress for {timeout:g} s (the task_timeout)")
                self._kill(attempt, error)
                self._retry(attempt, error, charged=True)
            elif self._policy.backups and not running.has_twin:
                if stage.pace.is_stalled(task.weight, running.vitals, self._now):
                    self._stragglers.appendleft((attempt, True))
                elif stage.pace.is_slow(task.weight, running.vitals, self._now):
                    self._stragglers.append((attempt, False))

    def _assign(self) -> None:
        if self._current == len(self._stages):
            return
        queue = self._stages[self._current].queue
        # A stalled attempt holds a worker until its backup wins, so that goes first.
        self._start_backups(only_stalled=True)
        self._workers.assign(queue, self._start)
        self._start_backups(only_stalled=False)

    def _start_backups(self, *, only_stalled: bool) -> None:
        while self._workers.idle and self._stragglers:
            if only_stalled and not self._stragglers[0][1]:
                return
            attempt = self._stragglers.popleft()[0]
            running = self._running.get(attempt)
            if not running or running.is_killed or attempt.stage != self._current:
                continue
            if (worker := self._workers.take_for_backup(running.worker)) is not None:
                running.has_twin = True
                self._start(attempt.task, worker, is_local=False, is_backup=True)

    def _start(self, number: int, worker: int, is_local: bool, is_backup: bool = False) -> None:
        task = self._stages[self._current].tasks[number]
        attempt = AttemptId(self._current, number, task.started)
        task.started += 1
        task.running += (attempt,)
        self._running[attempt] = _Running(worker, Vitals(self._now), has_twin=is_backup)
        self._out.append(Start(worker, attempt, is_backup, is_local))

    def _kill(self, attempt: AttemptId, fault: JobError | None = None) -> None:
        task = self._find(attempt)[1]
        task.running = tuple(other for other in task.running if other != attempt)
        self._running[attempt].is_killed = True
        self._out.append(Kill(attempt, fault))

    def _find(self, attempt: AttemptId) -> tuple[_Stage, _Task]:
        stage = self._stages[attempt.stage]
        return stage, stage.tasks[attempt.task]
