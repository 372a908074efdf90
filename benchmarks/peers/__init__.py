"""One module per peer, run as `python -m benchmarks.peers.NAME JOB INPUT OUTPUT`.

Each leaves unescaped `key TAB value` lines, in any order, in OUTPUT/part-*; a sort leaves the
records there as they came. Any further arguments go to the job.

The inputs hold no whitespace but spaces within a text, so the SQL engines split on a space and drop
the empty strings, which takes half the time of a regular expression. Trimming the indentation first
saves about a fifth more.
"""

import os
import sys
from collections.abc import Callable, Iterable

AVERAGED = [f"R{i}" for i in range(8)]


def main(*jobs: Callable[..., None], **aliases: Callable[..., None]) -> None:
    """Call the job that the command line names with the input file and the output folder."""
    name, source, output, *options = sys.argv[1:]
    os.mkdir(output)
    ({job.__name__: job for job in jobs} | aliases)[name](source, output, *options)


def only_part(output: str) -> str:
    return os.path.join(output, "part-00000")


def write_pairs(pairs: Iterable[tuple[str, object]], output: str) -> None:
    with open(only_part(output), "w", encoding="utf-8") as file:
        file.writelines(f"{key}\t{value}\n" for key, value in pairs)
