import math
import pickle
from datetime import UTC, date, datetime, time, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrfast._native import keys, values

numbers = st.one_of(
    st.booleans(),
    st.integers(-300, 300),
    st.integers(),
    st.builds(
        lambda bits, sign, off: sign * 2**bits + off,
        *map(st.sampled_from, ((8, 53, 56, 63, 64, 72), (1, -1), (-1, 0, 1))),
    ),
    st.floats(),
    st.integers(-(2**70), 2**70).map(float),
)
zones = st.integers(-23, 23).map(lambda hours: timezone(timedelta(hours=hours)))
scalars = st.one_of(
    st.none(),
    numbers,
    st.text("\0a\xff\ud800\uffff\U00010000", max_size=4),
    st.binary(max_size=3),
    st.sampled_from([b"\0", b"\0\xff", b"\xff"]),
    st.dates(),
    st.datetimes(),
    st.datetimes(timezones=zones),
    st.times(),
    st.timedeltas(),
)
any_key = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3).map(tuple), max_leaves=6)
any_value = st.recursive(
    scalars | st.text(min_size=60, max_size=200),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)
TYPES = [type(None), int, str, bytes, date, datetime, "aware", time, timedelta, tuple]


def rank(key):
    """The documented order, as something that Python can compare."""
    if isinstance(key, int | float):
        return (1, 1, 0) if isinstance(key, float) and math.isnan(key) else (1, 0, key)
    if isinstance(key, tuple):
        return TYPES.index(tuple), [rank(item) for item in key]
    if getattr(key, "tzinfo", None):
        return TYPES.index("aware"), key - datetime(2000, 1, 1, tzinfo=UTC)
    return TYPES.index(type(key)), key


@given(st.lists(any_key, max_size=20) | st.lists(numbers, max_size=20))
def test_bytes_compare_as_keys_do(some):
    ranked = [(rank(key), keys.encode(key)[0]) for key in some]
    for left_rank, left in ranked:
        for right_rank, right in ranked:
            assert (left < right, left == right) == (
                left_rank < right_rank,
                left_rank == right_rank,
            )


@given(any_key)
def test_a_key_comes_back_exactly_unless_the_codec_says_otherwise(key):
    encoded, lossy = keys.encode(key)
    assert (repr(keys.decode(encoded)) == repr(key)) != lossy


@given(any_value)
def test_values_come_back_exactly(value):
    assert repr(values.decode(values.encode(value))) == repr(value)


def test_a_value_that_holds_itself_comes_back():
    loop = [1]
    loop.append(loop)
    copy = values.decode(values.encode(loop))
    assert copy[0] == 1
    assert copy[1] is copy


@pytest.mark.parametrize("codec", [keys, values])
@given(data=st.binary(max_size=24))
def test_random_bytes_decode_or_raise(codec, data):
    data = data.replace(b"\x0a", b"\x0b") if codec is values else data  # never unpickle noise
    try:
        decoded = codec.decode(data)
    except (ValueError, OverflowError, TypeError):
        return
    assert pickle.dumps(decoded)
