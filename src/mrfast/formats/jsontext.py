"""Any value as JSON text."""

import json
from collections.abc import Mapping, Sequence, Set
from typing import Any

from mrfast.model.errors import BadPair
from mrfast.model.shapes import brief


def to_json(value: object) -> str:
    try:
        return "".join(_encode(value, 0))
    except BadPair:
        raise
    except TypeError:
        # The encoder offers no hook for an object's names.
        return "".join(_encode(_with_text_names(value), 0))


def _plain(value: Any) -> object:
    """The nearest value that JSON has."""
    if isinstance(value, Set):
        return _sorted(value)
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "dtype") and hasattr(value, "tolist"):
        return value.astype(str).tolist() if value.dtype.kind == "M" else value.tolist()
    if isinstance(value, (bytes, bytearray)):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence):
        return list(value)
    return _plain_rarity(value)


def _plain_rarity(value: Any) -> object:
    import dataclasses
    from collections.abc import ValuesView
    from datetime import timedelta
    from decimal import Decimal
    from enum import Enum
    from fractions import Fraction
    from pathlib import PurePath
    from uuid import UUID

    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, timedelta):
        return (
            f"{'-' * (value.days < 0)}PT{abs(value).total_seconds():f}".rstrip("0").rstrip(".")
            + "S"
        )
    if isinstance(value, (Decimal, Fraction, PurePath, UUID)):
        return str(value)
    if isinstance(value, ValuesView):
        return list(value)
    raise BadPair(
        f"the output format cannot hold {brief(value)}, a {type(value).__name__}. "
        "Emit text, numbers, dates, or lists, sets and dicts of them"
    )


def _sorted(members: Set[Any]) -> list[Any]:
    try:
        if not any(isinstance(member, Set) for member in members):
            return sorted(members)
    except TypeError:
        pass
    return sorted(members, key=to_json)


def _with_text_names(value: Any) -> object:
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, dict):
        return {_name(name): _with_text_names(item) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_with_text_names(item) for item in value]
    return _with_text_names(_plain(value))


def _name(name: object) -> str:
    plain = _with_text_names(name)
    return plain if isinstance(plain, str) else to_json(plain)


# What json.dumps builds on each call, built once.
_encode = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    None, _plain, json.encoder.encode_basestring, None, ": ", ", ", False, False, True
)
