"""Decimal text."""

from cpython.conversion cimport PyOS_double_to_string
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport strlen


cdef extern from "Python.h":
    int Py_DTSF_ADD_DOT_0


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
