"""The input files. Each is made on first use, and is the same bytes on every machine."""

import gzip
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

GCIDE = Path("/usr/share/dictd/gcide.dict.dz")
KEY_FORMAT = "k%08d"
DISTINCT_KEYS = 50_000_000


@dataclass(frozen=True)
class Dataset:
    filename: str
    chunks: Callable[[], Iterator[str]]

    def make(self, folder: Path) -> Path:
        path = folder / self.filename
        if not path.exists():
            # Renamed when whole, so that an interrupted run leaves no short input behind.
            unfinished = path.with_suffix(".unfinished")
            with unfinished.open("w", encoding="utf-8") as file:
                file.writelines(self.chunks())
            unfinished.rename(path)
        return path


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


WORDS_1KB = Dataset("words-1kb.txt", _opening)
WORDS_40MB = Dataset("words-40mb.txt", partial(_text, 1))
WORDS_400MB = Dataset("words-400mb.txt", partial(_text, 10))
MEANS_1M = Dataset("means-1m.txt", partial(_table, 1))
MEANS_10M = Dataset("means-10m.txt", partial(_table, 10))
DOCUMENTS = Dataset("documents.txt", _documents)
KEYS_50M = Dataset("keys-50m.txt", partial(_keys, DISTINCT_KEYS))
KEYS_100M = Dataset("keys-100m.txt", partial(_keys, 100_000_000))
