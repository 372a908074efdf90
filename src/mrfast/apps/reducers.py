"""Ready-made reducers, and a step for a job's top pairs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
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
    """None, which an empty field gives, comes first."""
    found, has_none = set(), False
    for value in values:
        if value is None:
            has_none = True
        else:
            found.add(value)
    return ([None] if has_none else []) + sorted(found)


def _merge_distinct(lists: Iterable[list[Any]]) -> list[Any]:
    return _distinct([value for values in lists for value in values])


distinct = Folding("distinct", _distinct, _merge_distinct)


def largest(n: int, key: Rank | None = None) -> Folding:
    """A key's `n` largest values, largest first, and ties in input order."""
    _check(n)
    rank = key or _itself
    return Folding("largest", partial(_largest, n, rank), partial(_merge_largest, n, rank))


def _itself(value: Any) -> Any:
    return value


def _largest(n: int, rank: Rank, values: Iterable[Any]) -> list[Any]:
    """What heapq.nlargest gives, in a form that compiles."""
    kept: list[Any] = []
    floor = None
    for value in values:
        if floor is None or rank(value) > floor:
            kept.append(value)
            if len(kept) == 2 * n:
                kept = sorted(kept, key=rank, reverse=True)[:n]
                floor = rank(kept[-1])
    return sorted(kept, key=rank, reverse=True)[:n]


def _merge_largest(n: int, rank: Rank, lists: Iterable[list[Any]]) -> list[Any]:
    return _largest(n, rank, [value for values in lists for value in values])


def top(n: int, key: Rank | None = None) -> Step:
    """A step that keeps the `n` pairs with the largest values, or `key` of them, in that order."""
    _check(n)
    rank = _rank_of_pair(key or _itself)
    return Step(_to_one_key, partial(_top_pairs, n, rank), combiner=partial(_largest, n, rank))


def _rank_of_pair(rank: Rank) -> Rank:
    return lambda pair: rank(pair[1])


def _to_one_key(key: Any, value: Any) -> tuple[None, tuple[Any, Any]]:
    return None, (key, value)


def _top_pairs(n: int, rank: Rank, lists: Iterable[list[Any]]) -> Iterator[tuple[Any, Any]]:
    yield from _merge_largest(n, rank, lists)


def _check(n: int) -> None:
    if not isinstance(n, int) or n < 1:
        raise UsageError(f"how many to keep must be a whole number of at least 1, not {n!r}")
