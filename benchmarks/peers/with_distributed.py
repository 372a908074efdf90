"""Dask's own `bag` and sort, on the cluster whose address follows the output."""

import os

import numpy as np
from distributed import Client

from benchmarks.peers import main, with_dask
from benchmarks.records import RECORD, SIZE, key_halves

PARTITION = 1_000_000  # records; Dask's documentation suggests partitions of about 100 MB


def words(source: str, output: str, cluster: str) -> None:
    with Client(cluster):
        with_dask.words(source, output)


def sort_records(source: str, output: str, cluster: str) -> None:
    # Not at the top, where the word count would pay for them.
    import dask
    import dask.dataframe as dd
    import pandas as pd
    import pyarrow as pa

    def frame(records: np.ndarray) -> pd.DataFrame:
        """Numbers sort faster than strings, and Arrow holds the records with no Python objects."""
        high, low = key_halves(records)
        whole = pa.Array.from_buffers(pa.binary(SIZE), len(records), [None, pa.py_buffer(records)])
        whole = whole.cast(pa.binary())  # Dask's shuffle fails on a fixed width
        columns = {"high": high, "low": low.astype(np.uint16)}
        return pd.DataFrame(columns | {"record": pd.arrays.ArrowExtensionArray(whole)})

    def read(first: int) -> pd.DataFrame:
        return frame(np.fromfile(source, RECORD, PARTITION, offset=first * SIZE))

    def write(part: pd.DataFrame, number: int) -> None:
        with open(os.path.join(output, f"part-{number:05}"), "wb") as file:
            for chunk in pa.chunked_array(part["record"]).chunks:
                if len(chunk):
                    file.write(chunk.buffers()[2].slice(chunk.offset * SIZE, len(chunk) * SIZE))

    with Client(cluster):
        firsts = range(0, os.path.getsize(source) // SIZE, PARTITION)
        records = dd.from_map(read, firsts, meta=frame(np.empty(0, RECORD)))
        parts = records.sort_values(["high", "low"]).to_delayed()
        dask.compute(*(dask.delayed(write)(part, number) for number, part in enumerate(parts)))


if __name__ == "__main__":
    main(words, sort_records)
