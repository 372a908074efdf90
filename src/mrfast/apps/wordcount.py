"""Counts words."""

from collections.abc import Iterator

from mrfast.model.step import Step


def split_words(line: str) -> Iterator[tuple[str, int]]:
    for word in line.split():
        yield word, 1


def count_words() -> Step:
    return Step(split_words, sum)
