from mrfast.coordinator.scheduler import (
    Abort,
    Accept,
    Discard,
    Scheduler,
    StageDone,
    StagePlanned,
    Start,
)
from mrfast.model.errors import InputError, JobError
from mrfast.model.tasks import AttemptId, Failed, Succeeded, TaskOutput, WorkerJoined

OUTPUT = TaskOutput(0)
ERROR = JobError("boom")


def started(tasks, attempts=4):
    scheduler = Scheduler(attempts)
    assert scheduler.handle(WorkerJoined(0)) == []
    assert scheduler.handle(StagePlanned(0, tasks)) == [Start(0, AttemptId(0, 0, 0))]
    return scheduler


def test_a_failed_task_goes_first_and_its_late_success_is_ignored():
    scheduler = started(2)
    first, second = AttemptId(0, 0, 0), AttemptId(0, 0, 1)
    assert scheduler.handle(Failed(first, ERROR)) == [Discard(first), Start(0, second)]
    assert scheduler.handle(Succeeded(first, OUTPUT)) == []
    assert scheduler.handle(Succeeded(second, OUTPUT))[0] == Accept(second, OUTPUT)
    assert scheduler.handle(Succeeded(second, OUTPUT)) == []
    assert scheduler.handle(Succeeded(AttemptId(0, 1, 0), OUTPUT))[-1] == StageDone(0)


def test_an_attempt_that_never_began_is_not_charged():
    scheduler = started(1, attempts=1)
    scheduler.handle(Failed(AttemptId(0, 0, 0), ERROR, charged=False))
    last = AttemptId(0, 0, 1)
    assert scheduler.handle(Failed(last, ERROR)) == [Abort(last, ERROR, 1)]


def test_bad_input_is_not_retried():
    first, error = AttemptId(0, 0, 0), InputError("bad")
    assert started(3).handle(Failed(first, error)) == [Abort(first, error, 1)]
