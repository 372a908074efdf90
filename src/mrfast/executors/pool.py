"""Worker processes on this machine, forked when first needed and replaced when they die."""

import contextlib
import select
import socket
import time
from dataclasses import dataclass

from mrfast.executors.channel import Channel
from mrfast.executors.forkserver import Exited, Fork, Forked, Guard, Load, StopWorkers, kill_group
from mrfast.executors.launch import take_launch
from mrfast.executors.shipment import pack
from mrfast.model.errors import JobError
from mrfast.model.pickling import Definitions
from mrfast.model.signals import describe_exit
from mrfast.model.stage import Stage
from mrfast.model.tasks import (
    Attempt,
    AttemptId,
    Failed,
    JobSpec,
    Progressed,
    WorkerEvent,
    WorkerJoined,
)

# Smaller jobs may well finish in buffers that do without numpy.
NUMPY_WORTHY_SIZE = 512 << 10
STOP_TIMEOUT = 10.0
FRUITLESS_STARTS_PER_WORKER = 8


@dataclass
class _Process:
    channel: Channel
    pid: int | None = None
    attempt: AttemptId | None = None
    began: bool = False


class ProcessPool:
    def __init__(self, workers: int) -> None:
        self._processes: dict[int, _Process] = {}
        self._events: list[WorkerEvent] = [WorkerJoined(worker) for worker in range(workers)]
        self._standing_orders: list[Guard | Load] = []
        self._fruitless_starts = 0
        self._patience = FRUITLESS_STARTS_PER_WORKER * workers
        self._stopping = False
        self._start_server()

    def guard(self, folder: str) -> None:
        self._order(Guard(folder))

    def load(self, spec: JobSpec, stages: list[Stage], definitions: Definitions, size: int) -> None:
        shuffles = len(stages) > 1 or stages[0].sees_boundaries
        preload = ["numpy"] * (shuffles and size > NUMPY_WORTHY_SIZE)
        preload += ["cloudpickle"] * any(stage.runs_users_code for stage in stages)
        self._order(Load(spec, pack(stages, definitions), preload))

    def start(self, worker: int, attempt: Attempt) -> None:
        if worker not in self._processes:
            try:
                ours, theirs = socket.socketpair()
            except OSError as error:
                raise JobError(f"cannot start worker {worker + 1}: {error.strerror}") from None
            with theirs, contextlib.suppress(ConnectionError):
                socket.send_fds(self._server.dock, [b"."], [theirs.fileno()])
            self._control.send(Fork(worker))
            self._processes[worker] = _Process(Channel(ours, blocking=False))
        process = self._processes[worker]
        process.attempt, process.began = attempt.id, False
        process.channel.send(attempt)

    def wait(self, timeout: float) -> list[WorkerEvent]:
        if not self._events:
            self._poll(timeout)
        events, self._events = self._events, []
        return events

    def stop_workers(self) -> None:
        self._stopping = bool(self._processes)
        if self._stopping:
            self._control.send(StopWorkers())
        deadline = time.monotonic() + STOP_TIMEOUT
        while self._stopping and time.monotonic() < deadline:
            self._poll(STOP_TIMEOUT)
        for process in self._processes.values():
            process.channel.socket.close()
        self._processes.clear()

    def close(self) -> None:
        try:
            self.stop_workers()
        finally:
            self._server.end()

    def _start_server(self) -> None:
        self._fruitless_starts += 1
        self._server = take_launch()
        self._control = Channel(self._server.control, blocking=False)
        for order in self._standing_orders:
            self._control.send(order)

    def _order(self, order: Guard | Load) -> None:
        self._standing_orders.append(order)
        self._control.send(order)

    def _poll(self, timeout: float) -> None:
        channels = [self._control, *(process.channel for process in self._processes.values())]
        poll = select.poll()
        for channel in channels:
            if not channel.ended:
                poll.register(channel, select.POLLIN | (select.POLLOUT if channel.unsent else 0))
        ready = dict(poll.poll(1000 * timeout))
        for process in self._processes.values():
            if process.channel.fileno() in ready:
                self._hear_worker(process)
        if self._control.fileno() in ready:
            self._hear_server()

    def _hear_worker(self, process: _Process) -> None:
        process.channel.flush()
        for event in process.channel.receive():
            process.began = True
            self._fruitless_starts = 0
            if not isinstance(event, Progressed):
                process.attempt = None
            self._events.append(event)

    def _hear_server(self) -> None:
        self._control.flush()
        for message in self._control.receive():
            match message:
                case Forked(worker, pid):
                    self._processes[worker].pid = pid
                case Exited(worker, status):
                    self._bury(worker, f"its worker {describe_exit(status)}")
                case StopWorkers():
                    self._stopping = False
        if self._control.ended:
            self._replace_server()

    def _bury(self, worker: int, cause: str) -> None:
        process = self._processes.pop(worker)
        self._hear_worker(process)
        process.channel.socket.close()
        if process.attempt:
            self._fruitless_starts += not process.began
            self._events.append(Failed(process.attempt, JobError(cause), charged=process.began))
        self._check_starts()

    def _replace_server(self) -> None:
        self._server.end()
        for worker, process in list(self._processes.items()):
            if process.pid:
                kill_group(process.pid)
            self._bury(worker, "the workers' parent process died")
        if self._stopping:
            self._stopping = False
        else:
            self._check_starts()
            self._start_server()

    def _check_starts(self) -> None:
        if self._fruitless_starts > self._patience:
            raise JobError("workers keep dying before they begin a task; see their errors above")
