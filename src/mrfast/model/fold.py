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


_ABSENT = object()


def fold(function: Callable[[Any, Any], Any], initial: object = _ABSENT) -> Fold:
    """A reducer that folds a key's values from the left, as `functools.reduce` does.

    Each key starts from its own copy of `initial`, if there is one.
    """
    return Fold(function) if initial is _ABSENT else Fold(function, initial)
