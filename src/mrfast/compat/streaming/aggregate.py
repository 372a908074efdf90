"""The built-in reducer of `-reducer aggregate`."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import reduce
from operator import add

from mrfast._native.drivers import Reducer
from mrfast._native.groups import Groups
from mrfast._native.lineshuffle import java_string
from mrfast._native.sink import Sink, TaskContext
from mrfast.compat.phase import Consumer, Phase
from mrfast.model.shapes import Call

Values = Iterable[bytes]  # each ends with LF


class Aggregate(Phase):
    def __init__(self, separator: bytes) -> None:
        super().__init__("reducer")
        self.takes_groups = True
        self._separator = separator

    def open(self, task: TaskContext, out: Sink) -> Consumer:
        return _Aggregating(Reducer(Call(self.aggregate, "reducer", 2), out, task))

    def aggregate(self, key: bytes, values: Values) -> Iterator[tuple[bytes, bytes]]:
        kind, colon, name = key.partition(b":")
        if not colon or kind.lower() not in _AGGREGATORS:
            raise ValueError(f"a key must begin with one of {', '.join(_NAMES)}, and a colon")
        result = _AGGREGATORS[kind.lower()](values)
        yield (
            java_string(name).encode() + self._separator,
            (b"%d" % result if isinstance(result, int) else result) + b"\n",
        )


class _Aggregating(Consumer):
    def __init__(self, reducer: Reducer) -> None:
        self._reducer = reducer

    def write(self, block: bytes) -> None:
        raise NotImplementedError

    def feed(self, groups: Groups) -> bool:
        return self._reducer.feed(groups)


def _long_sum(values: Values) -> int:
    return (sum(map(int, values)) + 2**63) % 2**64 - 2**63


def _double_sum(values: Values) -> bytes:
    return java_double(_plain_sum(float(value.strip().removesuffix(b"f")) for value in values))


def _plain_sum(reals: Iterable[float]) -> float:
    """sum() compensates from Python 3.12 on, and Java does not."""
    return reduce(add, reals, 0.0)


def _strings(values: Values) -> Iterator[str]:
    return (java_string(value[:-1]) for value in values)


def _java_order(text: str) -> bytes:
    return text.encode("utf-16-be")


def _histogram(values: Values) -> bytes:
    totals: Counter[str] = Counter()
    for value in _strings(values):
        item, tab, count = value.rpartition("\t")
        totals[item if tab else count] += int(count) if tab else 1
    counts = sorted(totals.values())
    mean = sum(counts) / len(counts)
    deviation = math.sqrt(_plain_sum((count - mean) ** 2 for count in counts) / len(counts))
    figures = len(counts), counts[0], counts[len(counts) // 2], counts[-1]
    return b"%d\t%d\t%d\t%d\t%b\t%b" % (*figures, java_double(mean), java_double(deviation))


def java_double(real: float) -> bytes:
    if not math.isfinite(real):
        return b"NaN" if math.isnan(real) else b"-" * (real < 0) + b"Infinity"
    if real == 0 or 1e-3 <= abs(real) < 1e7:
        return repr(real).encode()
    mantissa, exponent = f"{Decimal(repr(real)).normalize():E}".split("E")
    return f"{mantissa}{'' if '.' in mantissa else '.0'}E{int(exponent)}".encode()


_NAMES: dict[str, Callable[[Values], int | bytes]] = {
    "LongValueSum": _long_sum,
    "LongValueMax": lambda values: max(map(int, values)),
    "LongValueMin": lambda values: min(map(int, values)),
    "DoubleValueSum": _double_sum,
    "StringValueMax": lambda values: max(_strings(values), key=_java_order).encode(),
    "StringValueMin": lambda values: min(_strings(values), key=_java_order).encode(),
    "UniqValueCount": lambda values: len(set(_strings(values))),
    "ValueHistogram": _histogram,
}
_AGGREGATORS = {name.lower().encode(): function for name, function in _NAMES.items()}
