"""Keys of types that the codec does not know."""

import sys
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import Any

from mrfast.model.errors import BadPair

# Each makes the base type's own instance, whatever the subclass overrides.
_BASES: dict[type, Callable[[Any], object]] = {
    tuple: lambda key: tuple(tuple.__iter__(key)),
    str: str.__str__,
    int: int.__int__,
    float: float.__float__,
    bytes: bytes.__bytes__,
    datetime: lambda key: datetime.combine(key.date(), key.timetz()),
    date: lambda key: date(key.year, key.month, key.day),
    time: lambda key: datetime.combine(date.min, key).timetz(),
    timedelta: lambda key: timedelta(key.days, key.seconds, key.microseconds),
}

_ADVICE = {
    "list": "tuple(key)",
    "ndarray": "tuple(key)",
    "set": "tuple(sorted(key))",
    "frozenset": "tuple(sorted(key))",
    "dict": "tuple(sorted(key.items()))",
    "bytearray": "bytes(key)",
}


def plain_key(key: Any) -> object:
    """The built-in value that a dict would take for the same key."""
    plain = _to_builtin(key)
    if plain is not key and (plain == key or plain != plain):
        return plain
    name = type(key).__name__
    raise BadPair(
        f"a key cannot be or hold a {name}: keys are None, int, float, str, bytes, dates and "
        f"tuples of these. Use {_ADVICE.get(name, 'a value of those types')} instead"
    )


def _to_builtin(key: Any) -> object:
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(key, numpy.generic):
        if isinstance(key, (numpy.datetime64, numpy.timedelta64)):
            key = key.astype(key.dtype.char + "8[us]") if "ns" in key.dtype.name else key
        plain = key.item()
        return key if isinstance(plain, (numpy.generic, complex)) else plain
    for base, convert in _BASES.items():
        if isinstance(key, base):
            return convert(key)
    return key
