"""Picks the command, and turns its errors into a message and an exit status."""

import argparse
import importlib
import signal
import sys
from typing import NoReturn

import mrfast
from mrfast.model.errors import Error, UsageError

# Each is a module here with `main(parser, argv)`.
COMMANDS = {
    "run": "run the mapper, reducer and combiner, or the job, that a Python file defines",
    "wordcount": "count the words that whitespace separates",
    "grep": "select the lines that match a pattern, in input order",
    "sort": "sort lines as LC_ALL=C sort -s does",
    "mrjob": "run an mrjob script; it stands where python stood",
    "streaming": "run a Hadoop Streaming job; it takes hadoop-streaming.jar's arguments",
    "explain": "say which of a job's functions run natively, and what stops the others",
    "teragen": "write Sort Benchmark records, as gensort does",
    "terasort": "sort fixed-width records by key",
    "teravalidate": "check that fixed-width records are sorted, as valsort does",
}


def run_command(argv: list[str]) -> int:
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _interrupt)
    name = argv[0] if argv and argv[0] in COMMANDS else _top_parser().parse_args(argv).command
    command = importlib.import_module(f"mrfast.cli.{name}")
    try:
        status: int | None = command.main(
            argparse.ArgumentParser(f"mrfast {name}", description=COMMANDS[name]), argv[1:]
        )
    except Error as error:
        print(f"mrfast: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:
        return 0  # as after `| head`: the reader has all that it wants
    except KeyboardInterrupt as interrupt:
        print("mrfast: interrupted", file=sys.stderr)
        return 128 + int(interrupt.args[0] if interrupt.args else signal.SIGINT)
    return status or 0


def _top_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "mrfast", description=mrfast.__doc__, epilog="Each command has its own --help."
    )
    parser.add_argument("--version", action="version", version=f"mrfast {mrfast.__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def _interrupt(number: int, _frame: object) -> NoReturn:
    raise KeyboardInterrupt(number)
