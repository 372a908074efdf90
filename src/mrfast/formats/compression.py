"""Reads compressed files, chosen by suffix, and makes compressors for output.

The libraries' own readers take a damaged later member for trailing garbage and stop silently, so
the loop over members is ours.
"""

import io
import os
import sys
from collections.abc import Callable
from typing import Any, BinaryIO

from mrfast.model.errors import InputError

CHUNK_SIZE = 128 << 10


def _gzip() -> Any:
    from isal import igzip_lib

    return igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP)


def _bzip2() -> Any:
    import bz2

    return bz2.BZ2Decompressor()


def _xz() -> Any:
    import lzma

    return lzma.LZMADecompressor()


def _deflate() -> Any:
    from isal import igzip_lib

    return igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_ZLIB)


def _zstd() -> Any:
    return _zstd_module().ZstdDecompressor()


def _zstd_module() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return zstd


_DECOMPRESSORS = {".gz": _gzip, ".bz2": _bzip2, ".xz": _xz, ".zst": _zstd, ".zstd": _zstd}
_DECOMPRESSORS[".deflate"] = _deflate


def new_compressor(name: str) -> Any:
    """An object with `compress` and `flush`."""
    import bz2
    import lzma

    from isal import isal_zlib

    if name in ("gzip", "deflate"):
        return isal_zlib.compressobj(wbits=31 if name == "gzip" else 15)
    if name == "zstd":
        return _zstd_module().ZstdCompressor()
    return bz2.BZ2Compressor() if name == "bzip2" else lzma.LZMACompressor()


def is_compressed(name: str) -> bool:
    return _suffix(name) in _DECOMPRESSORS


def decompressed(name: str, file: BinaryIO) -> BinaryIO:
    if not is_compressed(name):
        return file
    return io.BufferedReader(_Members(name, file, _DECOMPRESSORS[_suffix(name)]), CHUNK_SIZE)


def _suffix(name: str) -> str:
    return os.path.splitext(name)[1].lower()


class _Members(io.RawIOBase):
    def __init__(self, name: str, file: BinaryIO, new_decompressor: Callable[[], Any]) -> None:
        self._name = name
        self._file = file
        self._new_decompressor = new_decompressor
        self._member = new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while (data := self._next_input()) is not None:
            try:
                plain = self._member.decompress(data, len(buffer))
            except Exception as error:  # each library has its own
                raise InputError(
                    f"{self._name} is not a valid {_suffix(self._name)} file: {error} "
                    f"(before byte {self._file.tell()})"
                ) from None
            if plain:
                buffer[: len(plain)] = plain
                return len(plain)
        return 0

    def _next_input(self) -> bytes | None:
        """None after the last member."""
        if self._member.eof:
            data: bytes = self._member.unused_data
            # Tapes and some formats pad members with zeros.
            while not (data := data.lstrip(b"\0")):
                if not (data := self._file.read(CHUNK_SIZE)):
                    return None
            self._member = self._new_decompressor()
            return data
        if not self._member.needs_input:
            return b""
        if data := self._file.read(CHUNK_SIZE):
            return data
        raise InputError(
            f"{self._name} is truncated: its data stops short at byte {self._file.tell()}"
        )
