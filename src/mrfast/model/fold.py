"""Reducers from binary functions."""

import copy
import functools
from collections.abc import Callable, Iterable
from typing import Any


class Fold:
    def __init__(self, func: Callable[[Any, Any], Any], *initial: object) -> None:
        self.func = func
        self.initial = initial
        self.__name__ = f"fold({getattr(func, '__name__', func)})"

    def __call__(self, values: Iterable[Any]) -> Any:
        return functools.reduce(self.func, values, *map(copy.deepcopy, self.initial))


class Folding:
    """A reducer that gives the same if `combiner` runs on each task's values, and then `merger`."""

    def __init__(self, name: str, combiner: Callable[..., Any], merger: Callable[..., Any]) -> None:
        self.__name__, self.combiner, self.merger = name, combiner, merger

    def __call__(self, values: Iterable[Any]) -> Any:
        return self.merger([self.combiner(values)])


_ABSENT = object()


def fold(function: Callable[[Any, Any], Any], initial: object = _ABSENT) -> Fold:
    """A reducer that folds a key's values from the left, as `functools.reduce` does.

    Each key starts from its own copy of `initial`, if there is one.
    """
    return Fold(function) if initial is _ABSENT else Fold(function, initial)
