"""The output formats."""

from collections.abc import Callable

from mrfast._native.byteout import ByteWriter
from mrfast._native.textout import TextWriter
from mrfast.formats.jsontext import to_json


def new_writer(format_name: str, write: Callable[[memoryview], object]) -> ByteWriter:
    return ByteWriter(write) if format_name == "raw" else TextWriter(write, to_json)
