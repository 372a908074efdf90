"""Adds up what the accepted attempts report."""

from collections.abc import Sequence

from mrfast.model.report import Report, StageReport, warn
from mrfast.model.tasks import TaskOutput


class Tally:
    def __init__(self) -> None:
        self.counters: dict[str, int] = {}
        self.report = Report()
        self.side_folders: list[str] = []

    def add_stage(self, stage: StageReport, outputs: Sequence[TaskOutput]) -> None:
        self.report.stages.append(stage)
        for output in outputs:
            stage.records += output.records
            self.side_folders += filter(None, [output.side_folder])
            stage.shuffled_bytes += sum(run.size for run in output.runs)
            for name, amount in output.counters.items():
                self.counters[name] = self.counters.get(name, 0) + amount
        for flows in zip(*(output.flows for output in outputs), strict=True):
            read = sum(flow.read for flow in flows)
            if read and not any(flow.emitted for flow in flows):
                self._warn(f"{flows[0].title} emitted nothing for {read:,} inputs")

    def _warn(self, message: str) -> None:
        self.report.warnings.append(message)
        warn(message)
