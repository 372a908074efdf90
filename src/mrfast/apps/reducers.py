"""Ready-made reducers, and a step for a job's top pairs."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

from mrfast.model.errors import UsageError
from mrfast.model.fold import Folding
from mrfast.model.step import Step

Rank = Callable[[Any], Any]

count = Folding("count", len, sum)


def mean(values: Sequence[float]) -> float:
    """With no combiner, since floats that are added in another order give another sum."""
    return sum(values) / len(values)


def _distinct(values: Iterable[Any]) -> list[Any]:
    return sorted(set(values))


def _merge_distinct(lists: Iterable[list[Any]]) -> list[Any]:
    return sorted({value for values in lists for value in values})


distinct = Folding("distinct", _distinct, _merge_distinct)


def largest(n: int, key: Rank | None = None) -> Folding:
    """A key's `n` largest values, largest first, and ties in input order."""
    _check(n)
    return Folding("largest", partial(_largest, n, key), partial(_merge_largest, n, key))


def _largest(n: int, key: Rank | None, values: Iterable[Any]) -> list[Any]:
    return heapq.nlargest(n, iter(values), key=key)


def _merge_largest(n: int, key: Rank | None, lists: Iterable[list[Any]]) -> list[Any]:
    return _largest(n, key, chain.from_iterable(lists))


def top(n: int, key: Rank | None = None) -> Step:
    """A step that keeps the `n` pairs with the largest values, or `key` of them, in that order."""
    _check(n)
    rank = partial(_rank_pair, key)
    return Step(_to_one_key, partial(_top_pairs, n, rank), combiner=partial(_largest, n, rank))


def _rank_pair(key: Rank | None, pair: tuple[Any, Any]) -> Any:
    return key(pair[1]) if key else pair[1]


def _to_one_key(key: Any, value: Any) -> tuple[None, tuple[Any, Any]]:
    return None, (key, value)


def _top_pairs(n: int, rank: Rank, lists: Iterable[list[Any]]) -> Iterator[tuple[Any, Any]]:
    yield from _merge_largest(n, rank, lists)


def _check(n: int) -> None:
    if not isinstance(n, int) or n < 1:
        raise UsageError(f"how many to keep must be a whole number of at least 1, not {n!r}")
