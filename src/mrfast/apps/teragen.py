"""Writes the Sort Benchmark's records."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from mrfast._native.byteout import ByteWriter
from mrfast._native.drivers import Mapper
from mrfast._native.gensort import generate
from mrfast.apps.builtin import NativeFunction
from mrfast.formats.source import SMALLEST_SPLIT, Intake, Source
from mrfast.model.errors import UsageError
from mrfast.model.step import Step
from mrfast.model.tasks import Piece

RECORD_SIZE = 100
RECORDS_PER_BLOCK = 4096


class Numbers(NamedTuple):
    start: int
    stop: int

    def __str__(self) -> str:
        return f"records {self.start} to {self.stop}"

    @property
    def weight(self) -> int:
        return (self.stop - self.start) * RECORD_SIZE

    @property
    def grain(self) -> int:
        return SMALLEST_SPLIT

    def cut(self, weight: int) -> Iterator["Numbers"]:
        step = -(-weight // RECORD_SIZE)
        for start in range(self.start, self.stop, step):
            yield Numbers(start, min(start + step, self.stop))

    def feed(self, mapper: "_Generator", advance: Callable[[int], None]) -> None:
        for block in self.cut(RECORDS_PER_BLOCK * RECORD_SIZE):
            mapper.generate(block)
            advance(block.weight)


class _NumberSource(Source):
    def __init__(self, numbers: Numbers) -> None:
        self._numbers = numbers

    def pieces(self, intake: Intake) -> list[Piece]:
        return [self._numbers]


class _Generator(Mapper):
    def generate(self, numbers: Numbers) -> None:
        style, count = self.call.function, numbers.stop - numbers.start
        assert isinstance(style, Generate) and isinstance(self.out, ByteWriter)
        self.out.put_records(generate(numbers.start, count, style.ascii, style.skewed), count)


class Generate(NativeFunction):
    native_driver = _Generator

    def __init__(self, *, ascii: bool, skewed: bool) -> None:
        self.ascii = ascii
        self.skewed = skewed


def teragen(start: int, count: int, *, ascii: bool, skewed: bool) -> tuple[Step, Source]:
    if start + count > 2**128:
        raise UsageError("record numbers must be below 2**128")
    return Step(Generate(ascii=ascii, skewed=skewed)), _NumberSource(Numbers(start, start + count))
