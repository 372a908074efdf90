"""Render the figures as Markdown, and put that in the manual."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks import chart
from benchmarks.contenders import ROOT
from benchmarks.results import Figure, Results
from benchmarks.targets import TARGETS
from benchmarks.workloads import WORKLOADS, Workload

PAGE = ROOT / "docs" / "benchmarks.md"
BEGIN = "<!-- begin generated tables -->\n"
END = "<!-- end generated tables -->\n"


def table(header: Sequence[str], rule: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def format_seconds(figure: Figure) -> str:
    digits = 3 if figure.seconds < 1 else 2 if figure.seconds < 10 else 1
    return f"{figure.seconds:.{digits}f}" + (" †" if figure.runs == 1 else "")


def _setting(results: Results) -> str:
    versions = {figure.version for w in WORKLOADS for _, figure in results.rows(w)} - {""}
    return f"Measured on {results.machine}.\n\nVersions: {', '.join(sorted(versions))}."


def _targets(results: Results, workloads: Sequence[Workload]) -> str:
    rows = (
        (target.workload.name, target.contender.name, *target.judge(results))
        for target in TARGETS
        if target.workload in workloads
    )
    header = ("Workload", "Contender", "Target", "Measured", "Result")
    return "### Targets\n\n" + table(header, ("---", "---", "---", "--:", "---"), rows)


def _figures(results: Results, workload: Workload) -> str:
    ranked = sorted(results.rows(workload), key=lambda row: row[1].seconds)
    fastest = ranked[0][1].seconds
    rows = (
        (
            contender.name + (" (no cgroup)" if figure.limit_missing else ""),
            format_seconds(figure),
            f"{figure.spread / figure.seconds:.0%}" if figure.runs > 1 else "",
            f"{figure.seconds / fastest:.2f}",
            str(figure.peak_mb),
            str(figure.processes),
        )
        for contender, figure in ranked
    )
    header = ("Contender", "Seconds", "Spread", "Against the fastest", "Peak MB", "Processes")
    return f"### {workload.name}\n\n" + table(header, ("---", *["--:"] * 5), rows)


def render(results: Results, workloads: Sequence[Workload]) -> str:
    tables = (_figures(results, workload) for workload in workloads if results.rows(workload))
    return "\n\n".join((_setting(results), _targets(results, workloads), *tables))


def replace_tables(page: Path, tables: str) -> None:
    before, rest = page.read_text(encoding="utf-8").split(BEGIN)
    _, after = rest.split(END)
    page.write_text(f"{before}{BEGIN}\n{tables}\n\n{END}{after}", encoding="utf-8")


def write_page(results: Results) -> None:
    replace_tables(PAGE, render(results, WORKLOADS))
    PAGE.with_suffix(".svg").write_text(chart.render(results))
