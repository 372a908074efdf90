"""The scheduler, by itself and on a simulated cluster."""

from collections import Counter

import pytest
from simulation import ERROR, Simulation, Weather, coordinate, simulate

from mrfast.coordinator import scheduler as s
from mrfast.model.tasks import AttemptId, Failed, Progressed, Succeeded, TaskOutput, WorkerJoined

STORM = Weather(
    crash=0.1, delay=0.01, stall=0.005, loss=0.001, nondeterminism=0.001, freeing=0.5, echo=0.2
)


def test_small_jobs_in_any_weather():
    tally = sum((simulate(seed).tally for seed in range(150)), Counter())
    assert all(tally[name] for name in (*Weather._fields, "backup", "dropped", "release"))


def test_rebuilds_that_differ_after_consumers_have_freed_their_input():
    weather = Weather(loss=0.2, nondeterminism=0.5, freeing=1)
    tallies = (Simulation(seed, 3, [4, 8, 4], weather).run().tally for seed in range(30))
    assert sum(tally["dropped"] for tally in tallies) > 30


def test_two_thousand_workers_in_a_storm():
    tally = Simulation(0, 2000, [4000, 500, 100], STORM, most_losses=3).run().tally
    assert tally["backup"] and tally["loss"]


@pytest.mark.parametrize("workers", [1, 7, 2000])
def test_healthy_job_runs_each_task_once(workers):
    tally = Simulation(0, workers, [300, 40, 5], Weather(freeing=0.5, echo=0.5)).run().tally
    assert tally["start"] == tally["accept"]
    assert not tally["kill"] and not tally["discard"]


def test_backups_shorten_a_job_with_stragglers():
    without, with_backups = (
        Simulation(0, 200, [400, 200], Weather(delay=0.02), backups=backups).run().now
        for backups in (False, True)
    )
    assert with_backups < without / 2  # in simulated seconds


def test_coordinator_can_be_measured():
    report = coordinate(1600, 40, 16)
    assert [(stage.tasks, stage.attempts) for stage in report.stages] == [(1600, 1600), (40, 40)]


def started(tasks, workers, **policy):
    scheduler = s.Scheduler(1, s.Policy(**policy))
    scheduler.handle(s.Planned(0, [1] * tasks))
    for worker in range(workers):
        scheduler.handle(WorkerJoined(worker))
    return scheduler


@pytest.mark.parametrize("winner", [0, 1], ids=["original", "backup"])
@pytest.mark.parametrize("succeeds", [True, False])
def test_loser_of_a_race_is_killed_discarded_and_not_charged(winner, succeeds):
    scheduler, output = started(2, 2, backups=True, attempts=1), TaskOutput(0)
    scheduler.handle(Succeeded(AttemptId(0, 1, 0), output))
    scheduler.handle(Progressed(AttemptId(0, 0, 0), is_busy=False))
    assert scheduler.handle(s.Tick(10)) == [s.Start(1, AttemptId(0, 0, 1), True)]
    scheduler.handle(WorkerJoined(2))
    assert scheduler.handle(s.Tick(1000)) == []

    won, lost = AttemptId(0, 0, winner), AttemptId(0, 0, 1 - winner)
    instructions = scheduler.handle(Succeeded(won, output))
    assert list(map(type, instructions)) == [s.Kill, s.Accept, s.Done]
    assert instructions[:2] == [s.Kill(lost), s.Accept(won, output)]
    [instruction] = scheduler.handle(Succeeded(lost, output) if succeeds else Failed(lost, ERROR))
    assert (type(instruction), instruction.attempt) == (s.Discard, lost)


def test_output_that_is_always_lost_ends_the_job():
    scheduler = started(1, 1, attempts=2)
    for number, expected in enumerate([s.Start, s.Start, s.Abort]):
        scheduler.handle(Succeeded(AttemptId(0, 0, number), TaskOutput(0)))
        assert type(scheduler.handle(s.Lost(AttemptId(0, 0, number), ERROR))[-1]) is expected
