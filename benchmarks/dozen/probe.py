"""Runs an mrfast command in this process, and notes what the compiler did in a JSON file."""

import json
import sys
import time
from pathlib import Path

from mrfast.api import submit
from mrfast.cli import main
from mrfast.worker.compiling import TaskCompiler


def probe(destination: Path) -> None:
    attach, execute = TaskCompiler.attach, submit.execute
    seconds: dict[str, float] = {}  # of each function's first compilation, with any imports

    def timed_attach(self, driver, *args, **kwargs):
        start = time.perf_counter()
        attach(self, driver, *args, **kwargs)
        seconds.setdefault(driver.call.title, time.perf_counter() - start)

    def reporting_execute(*args):
        outcome = execute(*args)
        mapper = next(f for f in outcome.report.functions if f.function.startswith("mapper"))
        figures = {
            "native": mapper.native,
            "fell_back": mapper.fell_back / mapper.records,
            "milliseconds": 1000 * sum(seconds.values()),
        }
        destination.write_text(json.dumps(figures))
        return outcome

    TaskCompiler.attach, submit.execute = timed_attach, reporting_execute
    main()


if __name__ == "__main__":
    probe(Path(sys.argv.pop(1)))
