"""Python keys to canonical, order-preserving bytes and back."""

from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from libc.math cimport fabs, floor, isinf, isnan
from libc.stdint cimport uint64_t
from libc.string cimport memchr, memcpy

from .bits cimport (
    leading_zeros, load64, malformed, reader_of, span, span_of, store64, swap64, take,
    to_bytes,
)
from .strings cimport borrow_utf8, from_utf8
from .values cimport check_record_size

from datetime import date, datetime, time, timedelta, timezone

from mrfast.model.errors import BadPair
from mrfast.model.keytypes import plain_key
from mrfast.model.limits import MAX_KEY_DEPTH

cdef int depth_limit = MAX_KEY_DEPTH
cdef uint64_t SIGN = <uint64_t>1 << 63
cdef object MICROSECOND = timedelta(microseconds=1)
cdef object FIRST_INSTANT = datetime.min.replace(tzinfo=timezone.utc)


cdef int encode_key(Buffer out, key, KeyStyle style) except -1:
    return encode_item(out, key, style, 0)


cdef int encode_item(Buffer out, key, KeyStyle style, int depth) except -1:
    cdef Span text
    if type(key) is str:
        _owner = borrow_utf8(key, &text)
        return add_string(out, STR, text, style)
    if type(key) is int:
        return add_int(out, key)
    if type(key) is tuple or (style == ORDER_ONLY and type(key) is list):
        return add_tuple(out, key, max(style, DELIMITED), depth + 1)
    if type(key) is float:
        return add_float(out, PyFloat_AS_DOUBLE(key))
    if key is None:
        return out.add_byte(NONE)
    if type(key) is bytes:
        return add_string(out, BYTES, span_of(key), style)
    if type(key) is bool:
        add_int64(out, key is True)
        return True
    if type(key) is date or type(key) is datetime or type(key) is timedelta or type(key) is time:
        return add_temporal(out, key)
    encode_item(out, plain_key(key), style, depth)
    return True


cdef int add_string(Buffer out, uint8_t tag, Span text, KeyStyle style) except -1:
    check_record_size(text.size)
    out.add_byte(tag)
    return out.add(text.data, text.size) if style == OPEN else add_delimited(out, text)


cdef int add_delimited(Buffer out, Span text) except -1:
    cdef Reader rest = reader_of(text)
    cdef const uint8_t* nul
    while True:
        nul = <const uint8_t*>memchr(rest.at, 0, rest.end - rest.at)
        out.add(rest.at, (nul if nul else rest.end) - rest.at)
        out.add_byte(END)
        if nul == NULL:
            return False
        out.add_byte(MORE)
        rest.at = nul + 1


cdef int add_tuple(Buffer out, items, KeyStyle style, int depth) except -1:
    cdef bint lossy = False
    cdef size_t start = out.size
    if depth > depth_limit:
        raise BadPair(f"a key nests tuples deeper than the limit of {depth_limit}")
    out.add_byte(TUPLE)
    for item in items:
        lossy |= encode_item(out, item, style, depth)
        check_record_size(out.size - start)
    out.add_byte(END)
    return lossy


cdef int add_int(Buffer out, number) except -1:
    cdef int overflow = 0
    cdef int64_t small = PyLong_AsLongLongAndOverflow(number, &overflow)
    if not overflow:
        return add_int64(out, small)
    # Negative numbers are complemented, so that a larger magnitude sorts first.
    size = (number.bit_length() + 7) // 8
    sized = size << (8 * size) | abs(number)
    if overflow < 0:
        sized ^= (1 << 8 * (size + 4)) - 1
    digits = sized.to_bytes(size + 4, "big")
    out.add_byte(HUGE_NEGATIVE if overflow < 0 else HUGE_POSITIVE)
    return out.add(<const char*>digits, len(digits))


cdef int add_int64(Buffer out, int64_t number) except -1:
    cdef uint64_t magnitude = -<uint64_t>number if number < 0 else <uint64_t>number
    if number == 0:
        return out.add_byte(ZERO)
    cdef int size = 8 - leading_zeros(magnitude) // 8
    cdef uint8_t* target = out.reserve(9)
    target[0] = ZERO - size if number < 0 else ZERO + size
    store64(target + 1, swap64((~magnitude if number < 0 else magnitude) << (64 - 8 * size)))
    out.size += 1 + size
    return False


cdef int add_float(Buffer out, double real) except -1:
    """The floor as an int, so that ints and floats interleave; then any fraction's bits."""
    cdef double whole = floor(real)
    cdef uint64_t bits = load64(&real)
    if isnan(real):
        return out.add_byte(NAN)
    if isinf(real):
        return out.add_byte(INFINITY if real > 0 else MINUS_INFINITY)
    if fabs(whole) < 9e18:
        add_int64(out, <int64_t>whole)
    else:
        add_int(out, int(whole))
    if whole == real:
        return True
    bits = swap64(~bits if bits & SIGN else bits | SIGN)
    out.add_byte(MORE)
    return out.add(&bits, 8)


cdef int add_temporal(Buffer out, key) except -1:
    cdef uint8_t tag
    if type(key) is date:
        tag, ticks = DATE, key.toordinal()
    elif type(key) is timedelta:
        tag, ticks = DURATION, key // MICROSECOND
    elif key.utcoffset() is not None:
        if type(key) is time:
            raise BadPair("a time of day with a time zone cannot be a key; use a datetime")
        tag, ticks = INSTANT, (key - FIRST_INSTANT) // MICROSECOND
    elif type(key) is time:
        tag, ticks = TIME, (datetime.combine(date.min, key, None) - datetime.min) // MICROSECOND
    else:
        tag, ticks = DATETIME, (key - datetime.min) // MICROSECOND
    out.add_byte(tag)
    add_int(out, ticks)
    return DATETIME <= tag <= TIME and (key.tzinfo is not None or key.fold != 0)


cdef object decode_key(Reader* reader, KeyStyle style):
    return decode_item(reader, style, 0)


cdef object decode_item(Reader* reader, KeyStyle style, int depth):
    cdef uint8_t tag = take(reader, 1)[0]
    if tag == STR or tag == BYTES:
        return read_string(reader, tag, style)
    if HUGE_NEGATIVE <= tag <= HUGE_POSITIVE:
        return read_number(reader, tag)
    if tag == TUPLE and depth < depth_limit:
        items = []
        while not skip_if(reader, END):
            items.append(decode_item(reader, DELIMITED, depth + 1))
        return tuple(items)
    if tag == NONE:
        return None
    if tag == MINUS_INFINITY or tag == INFINITY or tag == NAN:
        return float("nan" if tag == NAN else "inf" if tag == INFINITY else "-inf")
    if not DATE <= tag <= DURATION:
        malformed()
    return read_temporal(reader, tag)


cdef inline bint skip_if(Reader* reader, uint8_t byte) noexcept:
    if reader.at == reader.end or reader.at[0] != byte:
        return False
    reader.at += 1
    return True


cdef object read_string(Reader* reader, uint8_t tag, KeyStyle style):
    cdef Span text = span(reader.at, reader.end - reader.at)
    cdef bint has_nul = False
    if style == OPEN:
        reader.at = reader.end
    else:
        while True:
            while take(reader, 1)[0] != END:
                pass
            if not skip_if(reader, MORE):
                break
            has_nul = True
        text.size = reader.at - 1 - text.data
    if has_nul:
        unescaped = to_bytes(text).replace(b"\0\xff", b"\0")
        text = span_of(unescaped)
    return from_utf8(text) if tag == STR else to_bytes(text)


cdef object read_number(Reader* reader, uint8_t tag):
    cdef int size = tag - ZERO if tag >= ZERO else ZERO - tag
    cdef uint8_t flip = 0xFF if tag < ZERO else 0
    cdef uint64_t magnitude = 0, bits
    cdef double real = 0
    for _ in range(4 if size > 8 else size):
        magnitude = magnitude << 8 | (take(reader, 1)[0] ^ flip)
    if size > 8:
        number = int.from_bytes(to_bytes(span(take(reader, magnitude), magnitude)), "big")
        return number + 1 - 256 ** <object>magnitude if flip else number
    if not skip_if(reader, MORE):
        return <int64_t>(-magnitude if flip else magnitude)
    bits = swap64(load64(take(reader, 8)))
    bits = bits ^ SIGN if bits & SIGN else ~bits
    memcpy(&real, &bits, 8)
    return real


cdef object read_temporal(Reader* reader, uint8_t tag):
    ticks = read_number(reader, take(reader, 1)[0])
    if tag == DATE:
        return date.fromordinal(ticks)
    elapsed = ticks * MICROSECOND
    if tag == DURATION:
        return elapsed
    if tag == INSTANT:
        # The group carries the original, and not every zone's instants have a datetime in UTC.
        return None
    return (datetime.min + elapsed).time() if tag == TIME else datetime.min + elapsed


def encode(key):
    """The bytes, and whether they lose something of the key."""
    cdef Buffer out = Buffer()
    cdef bint lossy = encode_key(out, key, OPEN)
    return to_bytes(out.since(0)), lossy


def decode(bytes data not None):
    cdef Reader reader = reader_of(span_of(data))
    return decode_key(&reader, OPEN)
