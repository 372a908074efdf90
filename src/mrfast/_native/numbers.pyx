"""Decimal text."""

from cpython.conversion cimport PyOS_double_to_string
from cpython.mem cimport PyMem_Free
from libc.math cimport ldexp
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport strlen

from .bits cimport leading_zeros, span


cdef extern from "Python.h":
    int Py_DTSF_ADD_DOT_0

cdef extern from *:
    ctypedef unsigned long long uint128 "__uint128_t"


cdef enum:
    MAX_DIGITS = 19  # that 64 bits hold
    MAX_EXACT_POWER = 22  # of ten, in a double

cdef double[MAX_EXACT_POWER + 1] POWERS = [float(10**n) for n in list(range(MAX_EXACT_POWER + 1))]


cdef int add_decimal(Buffer out, int64_t number) except -1:
    cdef uint8_t[20] digits
    cdef uint64_t rest = -<uint64_t>number if number < 0 else <uint64_t>number
    cdef size_t start = sizeof(digits)
    if number < 0:
        out.add_byte(c"-")
    while rest or start == sizeof(digits):
        start -= 1
        digits[start] = c"0" + rest % 10
        rest //= 10
    return out.add(digits + start, sizeof(digits) - start)


cdef int add_repr(Buffer out, double real) except -1:
    cdef char* text = PyOS_double_to_string(real, c"r", 0, Py_DTSF_ADD_DOT_0, NULL)
    try:
        return out.add(text, strlen(text))
    finally:
        PyMem_Free(text)


cdef bint parse_int(Span text, int64_t* number) noexcept nogil:
    cdef bint negative = text.size and text.data[0] == c"-"
    cdef size_t i, first = negative or text.size and text.data[0] == c"+"
    cdef int64_t total = 0
    cdef uint8_t digit
    if not 0 < text.size - first <= 18:
        return False
    for i in range(first, text.size):
        digit = text.data[i] - c"0"
        if digit > 9:
            return False
        total = 10 * total + digit
    number[0] = -total if negative else total
    return True


cdef bint parse_float(Span text, double* real) noexcept nogil:
    cdef const uint8_t* at = text.data
    cdef const uint8_t* end = at + text.size
    cdef bint negative = text.size and at[0] == c"-"
    cdef uint64_t digits = 0
    cdef int64_t exponent = 0
    cdef const uint8_t* start = at + negative
    at = read_digits(start, end, &digits)
    cdef Py_ssize_t count = at - start, decimals = 0
    if at < end and at[0] == c".":
        start = at + 1
        at = read_digits(start, end, &digits)
        decimals = at - start
    if not 0 < count + decimals <= MAX_DIGITS:
        return False
    if at < end and not (at[0] | 0x20 == c"e" and parse_int(span(at + 1, end - at - 1), &exponent)):
        return False
    exponent -= decimals
    if digits <= 1ULL << 53 and -MAX_EXACT_POWER <= exponent <= MAX_EXACT_POWER:
        # Both operands are exact, so the one operation rounds correctly.
        real[0] = digits / POWERS[-exponent] if exponent < 0 else digits * POWERS[exponent]
    elif digits and -MAX_DIGITS <= exponent <= 0:
        real[0] = divide(digits, <uint64_t>POWERS[-exponent])
    else:
        return False
    real[0] = -real[0] if negative else real[0]
    return True


cdef inline const uint8_t* read_digits(
    const uint8_t* at, const uint8_t* end, uint64_t* digits
) noexcept nogil:
    while at < end and <uint8_t>(at[0] - c"0") <= 9:
        digits[0] = 10 * digits[0] + (at[0] - c"0")
        at += 1
    return at


cdef double divide(uint64_t dividend, uint64_t divisor) noexcept nogil:
    """Correctly rounded: 63 bits of the quotient or more, with any remainder in the last."""
    cdef int shift = 63 + leading_zeros(dividend) - leading_zeros(divisor)
    cdef uint128 scaled = <uint128>dividend << shift
    cdef uint64_t quotient = scaled // divisor
    return ldexp(<double>(quotient | (<uint128>quotient * divisor != scaled)), -shift)
