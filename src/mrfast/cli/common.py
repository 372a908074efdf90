"""The flags that job commands share, and how they run a job."""

import argparse
import os
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any, BinaryIO

from mrfast.api.submit import Destination, submit
from mrfast.coordinator.execute import Outcome
from mrfast.formats.records import RecordLayout
from mrfast.model.errors import UsageError
from mrfast.model.settings import COMPRESSIONS, FORMATS, RUN_COMPRESSIONS, Settings
from mrfast.model.step import Step


def add_inputs_and_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", metavar="INPUT", nargs="+", help="a file, folder or glob, or - for stdin"
    )
    parser.add_argument(
        "-o", "--output", metavar="DIR", help="the folder to create (default: print the results)"
    )


def add_record_layout(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("records").add_argument
    add("--record-size", metavar="N", type=int, default=100, help="in bytes (default: 100)")
    add("--key-size", metavar="N", type=int, default=10, help="in bytes (default: 10)")
    add("--key-offset", metavar="N", type=int, default=0, help="in the record (default: 0)")


def record_layout(arguments: argparse.Namespace) -> RecordLayout:
    key = slice(arguments.key_offset, arguments.key_offset + arguments.key_size)
    return RecordLayout.checked(arguments.record_size, key)


def add_text_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", metavar="NAME", help="of the input (default: utf-8)")
    parser.add_argument("--format", choices=FORMATS, help="of the output (default: text)")
    parser.add_argument("--compression", choices=COMPRESSIONS, help="of the output (default: no)")


def add_settings(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("settings").add_argument
    add("--workers", metavar="N", type=int, help="processes (default: one a core; 0: this one)")
    add("--memory", metavar="SIZE", help="for the whole job, as 512M (default: half of all)")
    add("--scratch", metavar="DIR", help="for temporary files (default: $TMPDIR, /tmp or /var/tmp)")
    add("--split-size", metavar="SIZE", help="input for each map task (default: chosen)")
    add("--attempts", metavar="N", type=int, help="for each task (default: 4)")
    add("--task-timeout", metavar="S", type=float, help="with no progress (default: 600; 0: none)")
    add("--no-backups", dest="backups", action="store_false", default=None, help="of stragglers")
    add("--skip-bad-records", metavar="N", type=int, help="that raise or crash (default: 0)")
    add("--no-compile", dest="compile", action="store_false", default=None, help="run only Python")
    add("--cluster", metavar="ADDRESS", help="of a Dask scheduler, as tcp://host:8786")
    add("--quiet", action="store_true", default=None, help="show no progress and no summary")
    add("--status-port", metavar="PORT", type=int, help="serve a status page on loopback (0: any)")
    add("--report", metavar="FILE.html", help="write the status page there at the end")
    add("--resume", action="store_true", help="keep what the last, interrupted run finished")
    add("--compress-runs", choices=RUN_COMPRESSIONS, help="to save scratch (default: no)")
    add(
        "--overwrite",
        action="store_true",
        default=None,
        help="replace the output once the new one is whole",
    )


@cache
def claim_stdout() -> BinaryIO:
    """Keep stdout for results: from now on, whatever else is printed goes to stderr."""
    if sys.stdout:
        sys.stdout.flush()
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return results


def given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name, None) for name in Settings._fields}


def run_steps(
    steps: Sequence[Step], inputs: Any, arguments: argparse.Namespace, *spared: str
) -> Outcome:
    if arguments.output is None and sys.stdout is None:
        raise UsageError("stdout is closed; name an output with -o")
    stdout = claim_stdout()
    destination = Destination(
        arguments.output, stdout if arguments.output is None else None, spared=spared
    )
    outcome = submit(steps, inputs, destination, given_settings(arguments))
    print_counters(outcome)
    return outcome


def print_counters(outcome: Outcome) -> None:
    for name, total in outcome.counters.items():
        print(f"{name}: {total}", file=sys.stderr)
