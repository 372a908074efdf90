"""`mrfast wordcount`"""

import argparse

from mrfast.apps.wordcount import count_words
from mrfast.cli.common import add_inputs_and_output, add_settings, add_text_settings, run_steps


def main(parser: argparse.ArgumentParser, argv: list[str]) -> None:
    add_inputs_and_output(parser)
    add_text_settings(parser)
    add_settings(parser)
    arguments = parser.parse_intermixed_args(argv)
    run_steps([count_words()], arguments.inputs, arguments)
