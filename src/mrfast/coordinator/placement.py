"""Which task goes to which worker."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence

from mrfast.model.tasks import WorkerJoined


class TaskQueue:
    """A stage's waiting tasks: in order, and by the hosts that hold their input."""

    def __init__(self) -> None:
        self.hosts: dict[int, Sequence[str]] = {}  # of the tasks that have any
        self._waiting: set[int] = set()
        # These may still hold tasks that have left by another way.
        self._all: deque[int] = deque()
        self._by_host: dict[str, deque[int]] = defaultdict(deque)

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, task: int, *, first: bool = False) -> None:
        self._waiting.add(task)
        for queue in (self._all, *(self._by_host[name] for name in self.hosts.get(task, ()))):
            (queue.appendleft if first else queue.append)(task)

    def take(self, host: str | None = None) -> int | None:
        queue = self._all if host is None else self._by_host.get(host)
        while queue:
            if (task := queue.popleft()) in self._waiting:
                self._waiting.remove(task)
                return task
        return None


class Workers:
    def __init__(self) -> None:
        self.idle: deque[int] = deque()
        self._present: dict[int, WorkerJoined] = {}
        self._per_host: dict[str, int] = {}

    def join(self, worker: WorkerJoined) -> None:
        self._present[worker.worker] = worker
        self._per_host[worker.host] = self._per_host.get(worker.host, 0) + 1
        self.idle.append(worker.worker)

    def leave(self, worker: int) -> None:
        if left := self._present.pop(worker, None):
            self._per_host[left.host] -= 1
            if not self._per_host[left.host]:
                del self._per_host[left.host]
            if worker in self.idle:
                self.idle.remove(worker)

    def release(self, worker: int) -> None:
        if worker in self._present:
            self.idle.appendleft(worker)  # it is warm, and a small job needs no other

    def take_for_backup(self, straggler: int) -> int | None:
        """One on another host, if there is more than one. Hosts may share a machine."""
        candidates: Sequence[int] = self.idle
        if (slow := self._present.get(straggler)) and len(self._per_host) > 1:
            others = [worker for worker in self.idle if self._present[worker].host != slow.host]
            candidates = [w for w in others if self._present[w].names != slow.names] or others
        if not candidates:
            return None
        self.idle.remove(worker := candidates[0])
        return worker

    def assign(self, queue: TaskQueue, start: Callable[[int, int, bool], None]) -> None:
        """`start` gets the task, the worker, and whether the input is on its host."""
        for worker in list(self.idle) if queue and queue.hosts else ():
            for name in self._present[worker].names:
                if (task := queue.take(name)) is not None:
                    self.idle.remove(worker)
                    start(task, worker, True)
                    break
        while self.idle and (task := queue.take()) is not None:
            start(task, self.idle.popleft(), False)
