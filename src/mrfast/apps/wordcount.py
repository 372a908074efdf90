"""Counts words."""

from collections.abc import Iterator

from mrfast._native.words import WordMapper
from mrfast.model.step import Step


class SplitWords:
    native_driver = WordMapper

    def __call__(self, line: str) -> Iterator[tuple[str, int]]:
        for word in line.split():
            yield word, 1


def count_words() -> Step:
    return Step(SplitWords(), sum)
