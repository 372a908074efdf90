"""`mrfast mrjob`"""

import argparse
import os
import sys
from types import ModuleType

from mrfast.cli.common import add_settings, given_settings
from mrfast.compat.mrjob import runner
from mrfast.compat.mrjob.names import answer_to_mrjob
from mrfast.model.errors import Error, UsageError
from mrfast.worker.failure import format_traceback


def main(parser: argparse.ArgumentParser, argv: list[str]) -> int:
    parser.usage = "%(prog)s [settings] SCRIPT.py [ARGS...]"
    parser.allow_abbrev = False
    parser.add_argument("script", metavar="SCRIPT.py", help="a job, or a program that runs jobs")
    parser.add_argument("args", metavar="ARGS", nargs=argparse.REMAINDER, help="the script's own")
    add_settings(parser)
    arguments = parser.parse_args(argv)
    runner.SETTINGS.update(given_settings(arguments))
    try:
        run_script(arguments.script, argv[argv.index(arguments.script) + 1 :], "__main__")
    except (Error, BrokenPipeError):
        raise
    except Exception as error:
        print(format_traceback(error), file=sys.stderr)
        return 1
    return 0


def run_script(path: str, argv: list[str], name: str) -> ModuleType:
    """As `python path` would, but with our mrjob."""
    import mrfast.executors.shipping  # noqa: F401  (before the script's folder can shadow imports)
    from mrfast.executors.modules import load_module

    if not os.path.isfile(path):
        raise UsageError(f"there is no script {path}")
    sys.argv[:] = [path, *argv]
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    answer_to_mrjob()
    return load_module(name, os.path.abspath(path))
