"""The goals that the figures are held to."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from benchmarks import contenders as c
from benchmarks import workloads as w
from benchmarks.results import Results

PROCESS_ALLOWANCE_MB = 40


class Verdict(NamedTuple):
    goal: str
    measured: str = ""
    outcome: str = "not measured"


def _outcome(met: bool) -> str:
    return "met" if met else "**missed**"


class Target(Protocol):
    @property
    def workload(self) -> w.Workload: ...

    @property
    def contender(self) -> c.Contender: ...

    def judge(self, results: Results) -> Verdict: ...


@dataclass(frozen=True)
class Faster:
    """At least `factor` times as fast as the fastest rival, if that takes `over_seconds`."""

    workload: w.Workload
    contender: c.Contender
    factor: float
    rivals: tuple[c.Contender, ...]
    over_seconds: float = 0

    def judge(self, results: Results) -> Verdict:
        names = " and ".join(rival.name for rival in self.rivals)
        goal = f"{self.factor:g} times as fast as {names}"
        ours = results.get(self.workload, self.contender)
        times = [f.seconds for rival, f in results.rows(self.workload) if rival in self.rivals]
        if ours is None or len(times) < len(self.rivals):
            return Verdict(goal)
        ratio = min(times) / ours.seconds
        if min(times) <= self.over_seconds:
            return Verdict(goal, f"{ratio:.2f}", f"applies over {self.over_seconds:g} s")
        return Verdict(goal, f"{ratio:.2f}", _outcome(ratio >= self.factor))


@dataclass(frozen=True)
class Scales:
    """At most `factor` times as long as on a tenth of the input."""

    workload: w.Workload
    tenth: w.Workload
    contender: c.Contender = c.BUDGETED
    factor: float = 12

    def judge(self, results: Results) -> Verdict:
        goal = f"at most {self.factor:g} times as long as {self.tenth.name}"
        large = results.get(self.workload, self.contender)
        small = results.get(self.tenth, self.contender)
        if large is None or small is None:
            return Verdict(goal)
        ratio = large.seconds / small.seconds
        return Verdict(goal, f"{ratio:.2f}", _outcome(ratio <= self.factor))


@dataclass(frozen=True)
class WithinBudget:
    """Peak memory at most the budget, plus an allowance for each interpreter."""

    workload: w.Workload
    contender: c.Contender = c.BUDGETED
    budget_mb: int = c.BUDGET_MB

    def judge(self, results: Results) -> Verdict:
        goal = f"at most {self.budget_mb} MB plus {PROCESS_ALLOWANCE_MB} MB a process"
        figure = results.get(self.workload, self.contender)
        if figure is None:
            return Verdict(goal)
        limit = self.budget_mb + PROCESS_ALLOWANCE_MB * figure.processes
        return Verdict(goal, f"{figure.peak_mb} of {limit} MB", _outcome(figure.peak_mb <= limit))


TARGETS: tuple[Target, ...] = (
    Faster(w.WORDS_400MB, c.WORDCOUNT, 2.5, (c.DUCKDB, c.POLARS)),
    Faster(w.WORDS_40MB, c.RUN, 20, (c.MRJOB_LOCAL,)),
    Faster(w.MEANS_1M, c.RUN, 15, (c.MRJOB_LOCAL,)),
    Faster(w.INDEX, c.RUN, 10, (c.MRJOB_LOCAL,)),
    Faster(w.WORDS_1KB, c.RUN, 1, (c.MRJOB_INLINE,)),
    Faster(w.WORDS_400MB, c.TWO_WORKERS, 1.7, (c.ONE_WORKER,), over_seconds=5),
    Faster(w.MEANS_10M, c.TWO_WORKERS, 1.7, (c.ONE_WORKER,), over_seconds=5),
    Scales(w.WORDS_400MB, w.WORDS_40MB),
    Scales(w.MEANS_10M, w.MEANS_1M),
    WithinBudget(w.WORDS_400MB),
    WithinBudget(w.MEANS_10M),
    WithinBudget(w.MANY_KEYS),
    WithinBudget(w.ONE_KEY),
)
