"""Pairs as an Arrow table."""

from collections.abc import Iterable
from typing import Any

import pyarrow

from mrfast.model.errors import UsageError


def pairs_to_table(pairs: Iterable[tuple[Any, Any]]) -> pyarrow.Table:
    keys, values = [], []
    for key, value in pairs:
        keys.append(key)
        values.append(value)
    return pyarrow.table({"key": to_array("key", keys), "value": to_array("value", values)})


def to_array(name: str, items: list[Any]) -> pyarrow.Array:
    try:
        if _are_records(items):
            fields = getattr(items[0], "_fields", None) or [f"f{i}" for i in range(len(items[0]))]
            columns = [to_array(name, list(column)) for column in zip(*items, strict=True)]
            return pyarrow.table(columns, fields).to_struct_array()
        return pyarrow.array([sorted(i) if isinstance(i, (set, frozenset)) else i for i in items])
    except (pyarrow.ArrowException, OverflowError, TypeError, UnicodeError) as error:
        raise UsageError(f"the values of {name!r} do not fit one Arrow column: {error}") from None


def _are_records(items: list[Any]) -> bool:
    """Tuples of one length are structs: as lists, their fields would have to share a type."""
    lengths = {len(item) if isinstance(item, tuple) else 0 for item in items}
    return len(lengths) == 1 and 0 not in lengths
