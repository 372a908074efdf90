"""The output formats."""

from collections.abc import Callable
from typing import Any

from mrfast._native.byteout import ByteWriter
from mrfast._native.newfile import NewFile
from mrfast._native.textout import TextWriter
from mrfast.formats.compression import new_compressor
from mrfast.formats.jsontext import to_json
from mrfast.model.tasks import PartInfo


def new_writer(format_name: str, write: Callable[[memoryview], object]) -> ByteWriter:
    return ByteWriter(write) if format_name == "raw" else TextWriter(write, to_json)


class PartWriter:
    def __init__(self, file: NewFile, format_name: str, compression: str | None) -> None:
        self._file = file
        self._compressor: Any = compression and new_compressor(compression)
        self.sink = new_writer(format_name, self._compress if compression else file.write)

    def _compress(self, data: memoryview) -> None:
        self._file.write(self._compressor.compress(data))

    def finish(self) -> PartInfo:
        self.sink.finish()
        if self._compressor:
            self._file.write(self._compressor.flush())
        self._file.finish()
        checksum = self._file.checksum.value if self._file.checksum else None
        return PartInfo(self._file.path, self._file.size, self.sink.pairs, checksum)
