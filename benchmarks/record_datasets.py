"""The inputs of the sort workloads: single files of 100-byte records."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from benchmarks import records
from benchmarks.contenders import MRFAST
from benchmarks.datasets import Dataset, Store
from benchmarks.outputs import parts

GIGABYTE = 10**9 // records.SIZE


@dataclass(frozen=True)
class Generated(Dataset):
    count: int
    flags: str = ""

    def write(self, file: BinaryIO, store: Store) -> None:
        count = round(self.count * store.scale)
        with tempfile.TemporaryDirectory(dir=store.folder) as folder:
            output = Path(folder, "output")
            command = [str(MRFAST), "teragen", str(count), str(output), *self.flags.split()]
            process = subprocess.run(command, capture_output=True, text=True, check=False)
            if process.returncode:
                raise SystemExit(f"cannot make {self.filename}: {process.stderr}")
            for part in parts(output):
                with part.open("rb") as source:
                    shutil.copyfileobj(source, file, 1 << 20)
                part.unlink()


@dataclass(frozen=True)
class Derived(Dataset):
    base: Dataset
    change: Callable[[Path], Iterable[np.ndarray]]

    def write(self, file: BinaryIO, store: Store) -> None:
        for block in self.change(self.base.make(store)):
            file.write(block.data)


def _sorted(source: Path) -> Iterable[np.ndarray]:
    everything = np.fromfile(source, records.RECORD)
    yield everything.take(records.key_order(everything))


def _reversed(source: Path) -> Iterable[np.ndarray]:
    yield np.memmap(source, records.RECORD, "r")[::-1].copy()


def _with_prefix(length: int, source: Path) -> Iterable[np.ndarray]:
    for block in records.blocks([source]):
        rows = block.view(np.uint8).reshape(-1, records.SIZE).copy()
        rows[:, :length] = ord("k")
        yield rows


BINARY = Generated("records-binary.dat", GIGABYTE)
BINARY_2GB = Generated("records-binary-2gb.dat", 2 * GIGABYTE)
ASCII = Generated("records-ascii.dat", GIGABYTE, "--ascii")
ASCII_10GB = Generated("records-ascii-10gb.dat", 10 * GIGABYTE, "--ascii")
SKEWED = Generated("records-skewed.dat", GIGABYTE, "--skewed")
# Laid out as a job's output, which is what teravalidate reads.
SORTED = Derived("records-sorted/part-00000", BINARY, _sorted)
REVERSED = Derived("records-reversed.dat", SORTED, _reversed)
EQUAL = Derived("records-equal.dat", BINARY, partial(_with_prefix, records.KEY_SIZE))
PREFIXED = Derived("records-prefixed.dat", BINARY, partial(_with_prefix, 8))
