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
    return pyarrow.table({"key": _column("key", keys), "value": _column("value", values)})


def _column(name: str, items: list[Any]) -> pyarrow.Array:
    try:
        if _are_records(items):
            fields = getattr(items[0], "_fields", None) or [f"f{i}" for i in range(len(items[0]))]
            columns = [_column(name, list(column)) for column in zip(*items, strict=True)]
            return pyarrow.table(columns, fields).to_struct_array()
        return pyarrow.array(items)
    except (pyarrow.ArrowException, OverflowError) as error:
        raise UsageError(f"the {name}s do not fit one Arrow column: {error}") from None


def _are_records(items: list[Any]) -> bool:
    """Tuples of one length are structs: as lists, their fields would have to share a type."""
    lengths = {len(item) if isinstance(item, tuple) else 0 for item in items}
    return len(lengths) == 1 and 0 not in lengths
