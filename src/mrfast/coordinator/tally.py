"""Adds up what the accepted attempts report."""

from collections import Counter
from collections.abc import Iterable

from mrfast.model.report import Report, StageReport
from mrfast.model.tasks import Compilation, TaskOutput


class Tally:
    def __init__(self, stages: Iterable[tuple[StageReport, list[TaskOutput]]]) -> None:
        self.counters: dict[str, int] = {}
        self.report = Report()
        self.side_folders: list[str] = []
        for stage, outputs in stages:
            self._add_stage(stage, outputs)

    def _add_stage(self, stage: StageReport, outputs: list[TaskOutput]) -> None:
        self.report.stages.append(stage)
        stage.tasks = len(outputs)
        for output in outputs:
            stage.records += output.records
            stage.shuffled_bytes += sum(run.size for run in output.runs)
            self.side_folders += filter(None, [output.side_folder])
            self.report.skipped += output.skipped
            for name, amount in output.counters.items():
                self.counters[name] = self.counters.get(name, 0) + amount
        functions: dict[str, Compilation] = {}
        for new in (found for output in outputs for found in output.compilations):
            name, reason, records, fell_back = functions.get(new.function, (new.function, "", 0, 0))
            totals = records + new.records, fell_back + new.fell_back
            functions[name] = Compilation(name, reason or new.reason, *totals)
        self.report.functions += functions.values()
        read: Counter[str] = Counter()
        emitted: Counter[str] = Counter()
        for flow in (flow for output in outputs for flow in output.flows):
            read[flow.title] += flow.read
            emitted[flow.title] += flow.emitted
        for title, count in read.items():
            if count and not emitted[title]:
                self.report.warnings.append(f"{title} emitted nothing for {count:,} inputs")
