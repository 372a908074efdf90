"""Sort Benchmark records as numpy arrays, for making inputs and checking outputs without mrfast."""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

SIZE = 100
KEY_SIZE = 10
RECORD = np.dtype(f"V{SIZE}")
# Big-endian numbers order as their bytes do.
KEY = np.dtype({"names": ["high", "low"], "formats": [">u8", ">u2"], "itemsize": SIZE})

_BLOCK = 4096  # records; few enough to stay in the processor's cache
# Odd, so that a change to any one word of a record changes its hash.
_WEIGHTS = np.frombuffer(random.Random(0).randbytes(SIZE), np.uint32) | 1


class Summary(NamedTuple):
    records: int
    checksum: int  # the same in any order
    ordered: bool


def count(path: Path) -> int:
    return path.stat().st_size // SIZE


def blocks(paths: Iterable[Path]) -> Iterator[np.ndarray]:
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(_BLOCK * SIZE):
                yield np.frombuffer(block, RECORD)


def key_halves(records: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    keys = records.view(KEY)
    return keys["high"].astype(np.uint64), keys["low"]


def key_order(records: np.ndarray) -> np.ndarray:
    """The indices that sort the records: by eight bytes as a number, then by the rest in ties."""
    high, low = key_halves(records)
    order = high.argsort()
    ranked = high[order]
    ties = np.flatnonzero(ranked[1:] == ranked[:-1])
    places = np.union1d(ties, ties + 1)
    tied = order[places]
    order[places] = tied[np.lexsort((low[tied], high[tied]))]
    return order


def _ascends(block: np.ndarray) -> bool:
    high, low = key_halves(block)
    ties = np.flatnonzero(high[1:] == high[:-1])
    return bool((high[1:] >= high[:-1]).all() and (low[ties + 1] >= low[ties]).all())


def _checksum(block: np.ndarray) -> int:
    words = block.view(np.uint32).reshape(len(block), -1)
    hashes = np.einsum("ij,j->i", words, _WEIGHTS).astype(np.uint64)
    # Squared, because a plain sum would not notice two records exchanging their payloads.
    return int((hashes * (hashes + 1)).sum())


def summarize(paths: Iterable[Path]) -> Summary:
    """Describe the concatenation of the files, in one pass."""
    records, checksum, ordered, last_key = 0, 0, True, b""
    for block in blocks(paths):
        records += len(block)
        checksum += _checksum(block)
        ordered = ordered and last_key <= block[0].tobytes()[:KEY_SIZE] and _ascends(block)
        last_key = block[-1].tobytes()[:KEY_SIZE]
    return Summary(records, checksum % 2**64, ordered)
