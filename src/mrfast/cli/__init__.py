"""The `mrfast` command."""

import gc
import sys

from mrfast.executors.launch import early_launch


def main() -> int:
    with early_launch():
        from mrfast.cli.main import run_command

        status = run_command(sys.argv[1:])
    gc.freeze()  # or the exit spends 10 ms on collecting modules
    return status
