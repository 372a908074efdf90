"""The programs that are timed, and how to start each."""

import shlex
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from benchmarks.outputs import Pair, read_json, read_mrfast, read_plain

ROOT = Path(__file__).resolve().parent.parent
BUDGET_MB = 256


@dataclass(frozen=True)
class Contender:
    name: str
    package: str | None
    template: str  # run from the repository's root
    read: Callable[[Path], Iterable[Pair]] = read_plain

    def command(self, job: str, source: Path, output: Path) -> list[str]:
        python = Path(sys.executable)
        places = {"python": python, "bin": python.parent, "root": ROOT}
        return [
            word.format(job=job, input=source, output=output, **places)
            for word in shlex.split(self.template)
        ]

    def version(self) -> str | None:
        """The package and its version, or None if it is not installed."""
        if self.package is None:
            return ""
        try:
            return f"{self.package} {metadata.version(self.package)}"
        except metadata.PackageNotFoundError:
            return None


def _mrfast(name: str, arguments: str) -> Contender:
    return Contender(name, "mrfast", f"{{bin}}/mrfast {arguments}", read_mrfast)


def _peer(name: str, package: str | None) -> Contender:
    template = f"{{python}} -m benchmarks.peers.with_{name} {{job}} {{input}} {{output}}"
    return Contender(name, package, template)


_RUN = "run benchmarks/jobs/{job}.py {input} -o {output}"
_MRJOB = "{python} benchmarks/mrjobs/{job}.py --no-conf {input} -o {output}"
_STOCK_MRJOB = f"env PYTHONPATH={{root}}/benchmarks/mrjobs/without_ujson {_MRJOB}"

WORDCOUNT = _mrfast("mrfast-wordcount", "wordcount {input} -o {output}")
RUN = _mrfast("mrfast-run", _RUN)
ONE_WORKER = _mrfast("mrfast-1-worker", f"{_RUN} --workers 1")
TWO_WORKERS = _mrfast("mrfast-2-workers", f"{_RUN} --workers 2")
BUDGETED = _mrfast(f"mrfast-{BUDGET_MB}m", f"{_RUN} --memory {BUDGET_MB}M")
DUCKDB = _peer("duckdb", "duckdb")
POLARS = _peer("polars", "polars")
LOOP = _peer("loop", None)
DASK = _peer("dask", "dask")
SPARK = _peer("spark", "pyspark")
MRJOB_LOCAL = Contender("mrjob-local", "mrjob", f"{_STOCK_MRJOB} -r local", read_json)
MRJOB_UJSON = Contender("mrjob-ujson", "ujson", f"{_MRJOB} -r local", read_json)
MRJOB_INLINE = Contender("mrjob-inline", "mrjob", _STOCK_MRJOB, read_json)
