"""What the coordinator has seen, kept for the status page."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from mrfast.coordinator import scheduler as s
from mrfast.coordinator.tally import Tally
from mrfast.model.report import StageReport
from mrfast.model.shapes import brief
from mrfast.model.stage import Stage
from mrfast.model.tasks import AttemptId, Failed, Succeeded, TaskOutput, WorkerJoined
from mrfast.worker.shuffle import key_layout

FEWEST_DRAWS = 3  # a key that was sampled less often may be there by chance


@dataclass
class Span:
    """One attempt."""

    attempt: AttemptId
    worker: int
    is_backup: bool
    began: float
    ended: float | None = None
    state: str = "running"  # then done, failed, stopped or discarded
    error: str = ""
    moved: dict[str, int] = field(default_factory=dict)  # bytes of input, shuffle and output


class History:
    def __init__(self, stages: Sequence[Stage]) -> None:
        self.stages = stages
        self.spans: dict[AttemptId, Span] = {}
        self.hosts: dict[int, str] = {}  # by worker
        self.weights: list[list[int]] = [[] for _ in stages]  # of each stage's tasks
        self.accepted: list[dict[AttemptId, TaskOutput]] = [{} for _ in stages]
        self.state = "running"
        self.error = ""
        self._began = time.monotonic()
        self._ended: float | None = None

    @property
    def seconds(self) -> float:
        return (self._ended or time.monotonic()) - self._began

    def observe(self, news: s.Event | s.Instruction) -> None:
        match news:
            case WorkerJoined(worker, host):
                self.hosts[worker] = host
            case s.Plan(stage):
                self.weights[stage].clear()
            case s.Planned(stage, weights):
                self.weights[stage] += weights
            case s.Start(worker, attempt, is_backup):
                self.spans[attempt] = Span(attempt, worker, is_backup, self.seconds)
            case s.Kill(attempt, None):
                self._end(attempt, "stopped")
            case s.Kill(attempt, error) | Failed(attempt, error):
                self._end(attempt, "failed", str(error))
            case Succeeded(attempt):
                self._end(attempt, "discarded")  # unless it is accepted next
            case s.Accept(attempt, output):
                self._accept(attempt, output)
            case s.Discard(attempt):
                if self.accepted[attempt.stage].pop(attempt, None) and attempt in self.spans:
                    self.spans[attempt].state = "discarded"

    def conclude(self, error: BaseException | None) -> None:
        self.state = "failed" if error else "succeeded"
        if isinstance(error, KeyboardInterrupt):
            self.state = "interrupted"
        elif error:
            self.error = str(error) or repr(error)
        for attempt in self.spans:
            self._end(attempt, "stopped")
        self._ended = time.monotonic()

    def tally(self) -> Tally:
        return Tally(
            (StageReport(stage.name, 0), list(outputs.values()))
            for stage, outputs in zip(self.stages, self.accepted, strict=True)
        )

    def largest_keys(self, stage: int, count: int) -> list[tuple[str, float]]:
        """Each with its share of the pairs that the stage has emitted, as its samples suggest."""
        side, outputs = self.stages[stage].shuffle, self.accepted[stage].values()
        if not side:
            return []
        total = sum(output.records for output in outputs)
        draws = Counter(key for output in outputs for key, _ in output.sample)
        shares = dict.fromkeys((key for key in draws if draws[key] >= FEWEST_DRAWS), 0.0)
        for output in outputs:
            for key, _ in output.sample:
                if key in shares:
                    shares[key] += output.records / len(output.sample) / total
        layout = key_layout(side)
        largest = sorted(shares, key=lambda key: -shares[key])[:count]
        return [(brief(layout.sampled_key(key)), shares[key]) for key in largest]

    def _end(self, attempt: AttemptId, state: str, error: str = "") -> None:
        if (span := self.spans.get(attempt)) and span.ended is None:
            span.ended, span.state, span.error = self.seconds, state, error

    def _accept(self, attempt: AttemptId, output: TaskOutput) -> None:
        self.accepted[attempt.stage][attempt] = output._replace(spent=())
        if span := self.spans.get(attempt):  # a resumed one has none
            span.state = "done"
            written = output.part or output.pairs
            span.moved = {
                "input": 0 if attempt.stage else self.weights[0][attempt.task],
                "shuffle": sum(run.size for run in output.runs),
                "output": written.size if written else 0,
            }
