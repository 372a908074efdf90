"""Which records each map task is to skip."""

from collections import defaultdict

from mrfast.model.errors import BadRecords, JobError
from mrfast.model.tasks import Failed, TaskOutput


class BadRecordLedger:
    def __init__(self, limit: int, attempts: int) -> None:
        self._limit = limit
        self._patience = limit + attempts
        self._known: dict[int, dict[int, str]] = defaultdict(dict)
        self._suspects: dict[int, set[int]] = defaultdict(set)
        self._skipped: dict[int, int] = {}
        self._total = 0

    def to_skip(self, task: int) -> dict[int, str] | None:
        return self._known.get(task)

    def learn(self, failure: Failed) -> Failed:
        """A failure that shows what to skip does not count against its task."""
        task, record = failure.attempt.task, failure.record
        if isinstance(failure.error, BadRecords):
            self._known[task] = self._known[task] | failure.error.errors
        elif not record:
            return failure
        elif len(self._known[task]) >= self._limit:
            excess = f"on one bad record more than skip_bad_records={self._limit}"
            return failure._replace(error=JobError(f"{failure.error}, {excess}"))
        elif record in self._suspects[task]:
            self._known[task] = self._known[task] | {record: str(failure.error)}
        elif len(self._suspects[task]) < self._patience:
            self._suspects[task].add(record)  # one death proves nothing: anyone may kill a worker
        else:
            return failure
        return failure._replace(charged=False)

    def check(self, task: int, output: TaskOutput) -> None:
        self._total += len(output.skipped) - self._skipped.get(task, 0)
        self._skipped[task] = len(output.skipped)
        if self._total > self._limit:
            place, error = output.skipped[-1]
            raise JobError(
                f"there are more bad records than skip_bad_records={self._limit}; "
                f"one is {place}: {error}"
            )
