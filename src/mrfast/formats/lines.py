"""Reads a stretch of a text file as blocks of whole lines in UTF-8."""

import codecs
import io
import sys
from collections.abc import Generator, Iterator
from typing import IO, AnyStr, BinaryIO

from mrfast._native.pulse import show_life
from mrfast.formats.compression import is_compressed
from mrfast.model.limits import MAX_RECORD_SIZE

# Small enough to stay in the cache between the read and the scan.
BLOCK_SIZE = 256 << 10
TO_THE_END = sys.maxsize

# Bytes that another encoding cannot decode become invalid UTF-8, so that one check finds the line.
codecs.register_error("mrfast.mark", lambda error: ("\udcff", getattr(error, "end", 0)))


class LineTooLong(Exception):
    pass


def can_split(name: str, encoding: str | None) -> bool:
    return not is_compressed(name) and (encoding is None or _lines_stand_alone(encoding))


def _lines_stand_alone(encoding: str) -> bool:
    return "\n".encode(encoding) == b"\n" and not encoding.startswith(("iso2022", "utf-7", "hz"))


def line_start(file: BinaryIO, start: int, stop: int) -> int:
    """Move to the first line that begins at or after `start`, looking no further than `stop`."""
    position = file.seek(max(start - 1, 0))
    while start and position < stop and (data := file.readline(min(BLOCK_SIZE, stop - position))):
        position += len(data)
        if data.endswith(b"\n"):
            return position
    return stop if start else 0


def count_lines(file: BinaryIO, stop: int) -> int:
    file.seek(0)
    starts = range(0, stop, BLOCK_SIZE)
    count = 0
    for start in starts:
        count += file.read(min(BLOCK_SIZE, stop - start)).count(b"\n")
        show_life()
    return count


def raw_blocks(file: IO[AnyStr], size: int, newline: AnyStr) -> Iterator[AnyStr]:
    """The lines that begin within the next `size` bytes."""
    while size > 0 and (block := file.read(min(BLOCK_SIZE, size))):
        if not block.endswith(newline):
            whole = block.rfind(newline) + 1
            rest = _rest_of_line(file, MAX_RECORD_SIZE - (len(block) - whole), newline)
            if rest is None:
                yield block[:whole]
                raise LineTooLong
            block += rest
        size -= len(block)
        yield block


def _rest_of_line(file: IO[AnyStr], limit: int, newline: AnyStr) -> AnyStr | None:
    """None past the limit. Where it can, it finds that out without keeping what it reads."""
    rest = file.readline(BLOCK_SIZE)
    if len(rest) == BLOCK_SIZE and not rest.endswith(newline):
        if file.seekable() and isinstance(newline, bytes):
            resume, size = file.tell(), len(rest)
            while size <= limit and (ahead := file.read(BLOCK_SIZE)) and newline not in ahead:
                size += len(ahead)
            if size > limit:
                return None
            file.seek(resume)
        rest += file.readline(limit + 1 - len(rest))
    return rest if len(rest) - rest.endswith(newline) <= limit else None


def utf8_blocks(
    file: BinaryIO, size: int, encoding: str | None, *, first: bool
) -> Generator[bytes, None, None]:
    blocks: Iterator[bytes]
    if encoding is None or encoding == "utf-8":
        blocks = raw_blocks(file, size, b"\n")
    else:
        blocks = (text.encode("utf-8", "surrogatepass") for text in _decode(file, size, encoding))
    if first and encoding:
        yield next(blocks, b"").removeprefix(codecs.BOM_UTF8)
    yield from blocks


def _decode(file: BinaryIO, size: int, encoding: str) -> Iterator[str]:
    if _lines_stand_alone(encoding):
        yield from (raw.decode(encoding, "mrfast.mark") for raw in raw_blocks(file, size, b"\n"))
    else:
        text = io.TextIOWrapper(file, encoding, "mrfast.mark", newline="\n")
        try:
            yield from raw_blocks(text, TO_THE_END, "\n")
        finally:
            text.detach()
