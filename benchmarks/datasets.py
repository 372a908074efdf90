"""The input files. Each is made on first use, and is the same bytes on every machine."""

import gzip
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

GCIDE = Path("/usr/share/dictd/gcide.dict.dz")
KEY_FORMAT = "k%08d"
DISTINCT_KEYS = 50_000_000


@dataclass(frozen=True)
class Store:
    folder: Path
    scale: float = 1  # of the number of records; text is always whole


@dataclass(frozen=True)
class Dataset(ABC):
    filename: str

    @abstractmethod
    def write(self, file: BinaryIO, store: Store) -> None: ...

    def make(self, store: Store) -> Path:
        path = store.folder / self.filename
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            # Renamed when whole, so that an interrupted run leaves no short input behind.
            unfinished = path.with_suffix(".unfinished")
            with unfinished.open("wb") as file:
                self.write(file, store)
            unfinished.rename(path)
        return path


@dataclass(frozen=True)
class Text(Dataset):
    chunks: Callable[[], Iterator[str]]

    def write(self, file: BinaryIO, store: Store) -> None:
        file.writelines(map(str.encode, self.chunks()))


@dataclass(frozen=True)
class MarkedLines(Dataset):
    """Numbered lines of 100 bytes, one of which ends with `!`."""

    count: int

    def write(self, file: BinaryIO, store: Store) -> None:
        count = round(self.count * store.scale)
        # At the very middle a task would begin, and a fault there would destroy no work.
        marked = count * 53 // 100
        file.writelines(b"%098d%c\n" % (n, b"!" if n == marked else b".") for n in range(count))


def _dictionary() -> str:
    if not GCIDE.exists():
        raise SystemExit(f"{GCIDE} is missing; install it with `apt-get install dict-gcide`")
    # ASCII but for three bytes; and the last line has no end.
    return gzip.decompress(GCIDE.read_bytes()).decode("cp1252") + "\n"


def _opening() -> Iterator[str]:
    yield _dictionary()[:1000] + "\n"


def _text(copies: int) -> Iterator[str]:
    yield from [_dictionary()] * copies


def _documents() -> Iterator[str]:
    lines = _dictionary().splitlines()
    for number, start in enumerate(range(0, len(lines), 20)):
        words = " ".join(lines[start : start + 20]).split()
        yield f"d{number}\t{' '.join(words)}\n"


def _table(copies: int) -> Iterator[str]:
    columns = range(12)
    draw = random.Random(0).random
    rows = (" ".join(f"{100 * draw():.6f}" for _ in columns) + "\n" for _ in range(1_000_000))
    yield " ".join(f"R{i}" for i in columns) + "\n"
    yield from ["".join(rows)] * copies


def _keys(count: int) -> Iterator[str]:
    """Every key below `count` once, scrambled, ten to a line."""
    stride = 61_803_399  # shares no factor with our counts, so its multiples reach every key
    line = " ".join([KEY_FORMAT] * 10) + "\n"
    multiples = (multiple % count for multiple in range(0, count * stride, stride))
    return map(line.__mod__, zip(*[multiples] * 10, strict=True))


WORDS_1KB = Text("words-1kb.txt", _opening)
WORDS_40MB = Text("words-40mb.txt", partial(_text, 1))
WORDS_400MB = Text("words-400mb.txt", partial(_text, 10))
MEANS_1M = Text("means-1m.txt", partial(_table, 1))
MEANS_10M = Text("means-10m.txt", partial(_table, 10))
DOCUMENTS = Text("documents.txt", _documents)
KEYS_50M = Text("keys-50m.txt", partial(_keys, DISTINCT_KEYS))
KEYS_100M = Text("keys-100m.txt", partial(_keys, 100_000_000))
MARKED_LINES = MarkedLines("marked-lines.txt", 400_000)
