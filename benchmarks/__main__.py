"""Time mrfast and its peers as whole processes, and check their outputs."""

import argparse
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks import report
from benchmarks.contenders import Contender
from benchmarks.datasets import Store
from benchmarks.measure import measure
from benchmarks.outputs import ContenderError
from benchmarks.results import Results
from benchmarks.workloads import SCALABLE, WORKLOADS, Workload

SMALLEST_SCALE = 0.0001


def _selects(patterns: Sequence[str], name: str) -> bool:
    """No pattern selects everything; `words` selects `words-40mb` and its siblings."""
    return not patterns or any(f"{name}-".startswith(f"{pattern}-") for pattern in patterns)


def _parse() -> tuple[argparse.Namespace, list[tuple[Workload, Contender]]]:
    workloads = [w.name for w in WORKLOADS]
    contenders = sorted({c.name for w in WORKLOADS for c in w.contenders})
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="The first word of a name, such as `words` or `mrfast`, selects all that share it.",
    )
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(workloads))
    parser.add_argument(
        "--only", nargs="+", default=[], metavar="CONTENDER", help=", ".join(contenders)
    )
    parser.add_argument(
        "--data",
        type=Path,
        default=Path(__file__).with_name("data"),
        metavar="DIR",
        help="where inputs are kept and outputs are written (default: benchmarks/data)",
    )
    purpose = parser.add_mutually_exclusive_group()
    purpose.add_argument(
        "--write", action="store_true", help="update results.json and docs/benchmarks.md"
    )
    purpose.add_argument(
        "--scale",
        type=float,
        metavar="FRACTION",
        help="try faults and the workloads on records and sales at this fraction; keeps no figures",
    )
    options = parser.parse_args()
    if options.scale is not None and not SMALLEST_SCALE <= options.scale <= 1:
        parser.error(f"--scale must be between {SMALLEST_SCALE} and 1")

    for patterns, names in ((options.workloads, workloads), (options.only, contenders)):
        for pattern in patterns:
            if not any(_selects([pattern], name) for name in names):
                parser.error(f"{pattern!r} is not one of {', '.join(names)}")
    chosen = [
        (w, c)
        for w in (SCALABLE if options.scale else WORKLOADS)
        for c in w.contenders
        if _selects(options.workloads, w.name) and _selects(options.only, c.name)
    ]
    if not chosen:
        scaled = " with --scale" if options.scale else ""
        parser.error(f"none of those contenders runs any of those workloads{scaled}")
    return options, chosen


def main() -> int:
    options, chosen = _parse()
    # Unwind as an interrupt does, so that outputs in /dev/shm and the cgroup are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    data = options.data.resolve()
    store = Store(data / f"scale-{options.scale}", options.scale) if options.scale else Store(data)
    store.folder.mkdir(parents=True, exist_ok=True)
    results = Results(load=not options.scale)
    status = 0

    for workload, contender in chosen:
        print(f"{workload.name:14} {contender.name:19}", end=" ", file=sys.stderr, flush=True)
        if contender.version() is None:
            print("skipped: not installed", file=sys.stderr)
            continue
        try:
            figure = measure(workload, contender, store)
            outcome = f"{report.format_seconds(figure)} s, {figure.peak_mb} MB"
        except ContenderError as error:
            # Its old figure goes too: the page must not vouch for a program that now fails.
            figure, outcome, status = None, f"FAILED: {error}", 1
        print(outcome, file=sys.stderr)
        results.put(workload, contender, figure)
        if options.write:  # as we go, so that an interrupted run keeps what it measured
            results.save()
            report.write_page(results)

    print(report.render(results, [w for w in WORKLOADS if _selects(options.workloads, w.name)]))
    return status


if __name__ == "__main__":
    sys.exit(main())
