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
        unconfined = any(figure.limit_missing for _, figure in results.rows(self.workload))
        caveat = ", with no cgroup" if unconfined else ""
        return Verdict(goal, f"{ratio:.2f}", _outcome(ratio >= self.factor) + caveat)


@dataclass(frozen=True)
class NoLonger:
    """At most `factor` times as long as another run, and `plus_seconds` more."""

    workload: w.Workload
    contender: c.Contender
    factor: float
    base: w.Workload
    base_contender: c.Contender
    plus_seconds: float = 0

    def judge(self, results: Results) -> Verdict:
        whose = "" if self.base_contender == self.contender else f"{self.base_contender.name} on "
        goal = f"at most {self.factor:g} times as long as {whose}{self.base.name}"
        goal += f", plus {self.plus_seconds:g} s" if self.plus_seconds else ""
        ours = results.get(self.workload, self.contender)
        base = results.get(self.base, self.base_contender)
        if ours is None or base is None:
            return Verdict(goal)
        met = ours.seconds <= self.factor * base.seconds + self.plus_seconds
        return Verdict(goal, f"{ours.seconds / base.seconds:.2f}", _outcome(met))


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


def _beats_the_sort(workload: w.Workload, sort: w.Workload) -> NoLonger:
    (contender,) = workload.contenders
    return NoLonger(workload, contender, 1, sort, c.TERASORT)


TARGETS: tuple[Target, ...] = (
    Faster(w.WORDS_400MB, c.WORDCOUNT, 2.5, (c.DUCKDB, c.POLARS)),
    Faster(w.WORDS_400MB, c.RUN, 2, (c.DUCKDB, c.POLARS)),
    Faster(w.INDEX, c.RUN, 2, (c.DUCKDB, c.POLARS)),
    Faster(w.MEANS_10M, c.RUN, 1.2, (c.DUCKDB, c.POLARS)),
    Faster(w.WORDS_40MB, c.INTERPRETED, 20, (c.MRJOB_LOCAL,)),
    Faster(w.MEANS_1M, c.INTERPRETED, 15, (c.MRJOB_LOCAL,)),
    Faster(w.INDEX, c.INTERPRETED, 10, (c.MRJOB_LOCAL,)),
    Faster(w.WORDS_1KB, c.RUN, 1, (c.MRJOB_INLINE,)),
    Faster(w.WORDS_40MB, c.MRFAST_MRJOB, 15, (c.MRJOB_LOCAL,)),
    Faster(w.MEANS_1M, c.MRFAST_MRJOB, 12, (c.MRJOB_LOCAL,)),
    Faster(w.INDEX, c.MRFAST_MRJOB, 8, (c.MRJOB_LOCAL,)),
    Faster(w.WORDS_1KB, c.MRFAST_MRJOB, 1, (c.MRJOB_INLINE,)),
    Faster(w.STEPS_30, c.MRFAST_MRJOB, 1, (c.MRJOB_INLINE,)),
    Faster(w.WORDS_400MB, c.STREAMING, 3, (c.HADOOP_STREAMING,)),
    Faster(w.WORDS_400MB, c.STREAMING, 1, (c.PIPELINE,)),
    Faster(w.WORDS_400MB, c.TWO_WORKERS, 1.7, (c.ONE_WORKER,), over_seconds=5),
    Faster(w.MEANS_10M, c.TWO_WORKERS, 1.7, (c.ONE_WORKER,), over_seconds=5),
    NoLonger(w.WORDS_400MB, c.BUDGETED, 12, w.WORDS_40MB, c.BUDGETED),
    NoLonger(w.MEANS_10M, c.BUDGETED, 12, w.MEANS_1M, c.BUDGETED),
    WithinBudget(w.WORDS_400MB),
    WithinBudget(w.MEANS_10M),
    WithinBudget(w.MANY_KEYS),
    WithinBudget(w.ONE_KEY),
    Faster(w.BATCH_CSV, c.CSV_BATCHES, 1, (c.DUCKDB, c.POLARS)),
    Faster(w.BATCH_PARQUET, c.PARQUET_BATCHES, 1, (c.DUCKDB, c.POLARS)),
    Faster(w.ROWS_CSV, c.CSV_ROWS, 5, (c.SPARK,)),
    Faster(w.ROWS_CSV, c.CSV_ROWS, 3, (c.LOOP,)),
    Faster(w.ROWS_JSONL, c.JSON_ROWS, 5, (c.SPARK,)),
    Faster(w.ROWS_JSONL, c.JSON_ROWS, 3, (c.LOOP,)),
    Faster(w.SORT_BINARY, c.TERASORT, 3, (c.NUMPY, c.POLARS, c.DUCKDB)),
    Faster(w.SORT_ASCII, c.TERASORT, 3, (c.NUMPY, c.POLARS, c.DUCKDB)),
    Faster(w.SORT_ASCII, c.SORT, 4, (c.GNU_SORT,)),
    Faster(w.SORT_ASCII, c.SORT, 2, (c.POLARS,)),
    Faster(w.LIMITED_10GB, c.LIMITED_TERASORT, 2, (c.LIMITED_DUCKDB, c.LIMITED_GNU_SORT)),
    *(NoLonger(shape, c.TERASORT, 1.5, w.SORT_BINARY, c.TERASORT) for shape in w.KEY_SHAPES),
    Faster(w.GREP, c.GREP, 1, (c.GNU_GREP,)),
    _beats_the_sort(w.TERAGEN_BINARY, w.SORT_BINARY),
    _beats_the_sort(w.TERAGEN_ASCII, w.SORT_ASCII),
    _beats_the_sort(w.TERAGEN_SKEWED, w.KEYS_SKEWED),
    _beats_the_sort(w.TERAVALIDATE, w.SORT_BINARY),
    NoLonger(w.CLUSTER_WORDS, c.CLUSTER_WORDCOUNT, 1.5, w.CLUSTER_WORDS, c.WORDCOUNT),
    Faster(w.CLUSTER_WORDS, c.CLUSTER_WORDCOUNT, 3, (c.DASK_CLUSTER,)),
    NoLonger(w.CLUSTER_SORT, c.CLUSTER_TERASORT, 1.5, w.CLUSTER_SORT, c.TERASORT),
    Faster(w.CLUSTER_SORT, c.CLUSTER_TERASORT, 3, (c.DASK_CLUSTER,)),
    NoLonger(w.FAULTS, c.KILLED, 1.15, w.FAULTS, c.RUN),
    NoLonger(w.FAULTS, c.STALLED, 1.5, w.FAULTS, c.RUN, plus_seconds=2),
    NoLonger(w.FAULTS, c.RUN, 1.03, w.FAULTS, c.UNGUARDED),
)
