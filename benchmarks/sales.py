"""Seeded rows of sales, as CSV, JSON Lines and Parquet, and the right answers for them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.datasets import Dataset, Store
from benchmarks.outputs import Pair

BLOCK = 1 << 18  # rows, and a Parquet row group
STORES = [f"store-{number:03}" for number in range(1000)]
STATUSES = ["returned", *["delivered"] * 7, "shipped", "pending"]
WORDS = {
    "day": np.arange("2024-01-01", "2027-01-01", dtype="datetime64[D]").astype(str).tolist(),
    "store": STORES,
    "product": [f"product-{number:05}" for number in range(20_000)],
    "status": STATUSES,
}


def _draws(count: int) -> Iterator[dict[str, np.ndarray]]:
    """A column in WORDS holds indices into its list."""
    for start in range(0, count, BLOCK):
        draw = partial(np.random.default_rng(start).integers, size=min(BLOCK, count - start))
        yield {
            "order": draw(10**9, 10**10),
            **{name: draw(len(words)) for name, words in WORDS.items()},
            "units": draw(1, 20),
            "price": draw(50, 50_000) / 100,
        }


def _tables(count: int) -> Iterator[pa.Table]:
    words = {name: pa.array(words) for name, words in WORDS.items()}
    for block in _draws(count):
        yield pa.table({n: words[n].take(c) if n in words else c for n, c in block.items()})


def _lines(table: pa.Table, template: str) -> pa.Buffer:
    """The template has a `?` for each column."""
    first, *gaps = template.split("?")
    columns = (column.chunk(0).cast(pa.string()) for column in table.columns)
    pieces = chain.from_iterable(zip(columns, gaps, strict=True))
    lines = pc.binary_join_element_wise(first, *pieces, "")
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]


@dataclass(frozen=True)
class Sales(Dataset):
    count: int

    def write(self, file: BinaryIO, store: Store) -> None:
        tables = _tables(round(self.count * store.scale))
        schema = next(_tables(1)).schema
        if self.filename.endswith(".parquet"):
            with pq.ParquetWriter(file, schema) as writer:
                for table in tables:
                    writer.write_table(table)
            return
        if self.filename.endswith(".csv"):
            file.write(f"{','.join(schema.names)}\n".encode())
            template = ",".join("?" * len(schema)) + "\n"
        else:
            members = (f'"{n}": "?"' if n in WORDS else f'"{n}": ?' for n in schema.names)
            template = "{" + ", ".join(members) + "}\n"
        file.writelines(_lines(table, template) for table in tables)


def _count(source: Path) -> int:
    if source.suffix == ".parquet":
        return pq.read_metadata(source).num_rows
    with source.open("rb") as file:
        lines = sum(block.count(b"\n") for block in iter(partial(file.read, 1 << 20), b""))
    return lines - (source.suffix == ".csv")


@cache
def revenue(job: str, source: Path) -> Iterable[Pair]:
    """From the numbers that made the file, so that it depends on no one's parser."""
    totals = np.zeros(len(STORES))
    for block in _draws(_count(source)):
        amounts = block["units"] * block["price"]
        if job == "revenue":
            amounts *= block["status"] != STATUSES.index("returned")
        totals += np.bincount(block["store"], amounts, len(STORES))
    return [(store, total) for store, total in zip(STORES, totals.tolist(), strict=True) if total]


CSV = Sales("sales.csv", 15_600_000)
JSONL = Sales("sales.jsonl", 6_900_000)
PARQUET = Sales("sales.parquet", 60_000_000)
