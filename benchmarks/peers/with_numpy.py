"""numpy: `argsort` and `take`, in memory."""

import numpy as np

from benchmarks.peers import main, only_part
from benchmarks.records import RECORD, key_order


def sort_records(source: str, output: str) -> None:
    records = np.memmap(source, RECORD, "r")
    records.take(key_order(records)).tofile(only_part(output))


if __name__ == "__main__":
    # ASCII records have a fixed width too, and numpy has no faster way with lines.
    main(sort_records, sort_lines=sort_records)
