"""The `mrfast` command."""

import sys

from mrfast.executors.launch import early_launch


def main() -> int:
    with early_launch():
        from mrfast.cli.main import run_command

        return run_command(sys.argv[1:])
