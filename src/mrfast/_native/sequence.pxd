cimport cython
from libc.stdint cimport uint8_t, uint64_t

from .bits cimport Reader, Span, read_varint
from .buffer cimport Buffer
from .values cimport ORIGINAL, REPEAT, skip_value


# A place among a group's encoded values.
cdef struct Position:
    Reader rest
    uint64_t repeats  # how many more times the value at `rest.at` occurs before it is passed


# A reducer's values. `owner` keeps the bytes alive, so a view stays right however long it is kept.
@cython.final
cdef class Values:
    cdef object owner
    cdef Span encoded
    cdef Py_ssize_t length
    cdef Position consumed  # by next()
    cdef Buffer landmarks
    cdef Position recent
    cdef size_t recent_index
    cdef size_t cache_limit

    cdef Position locate(self, size_t wanted) except *


cdef Values new_values(owner, Span encoded, Py_ssize_t count, size_t cache_limit)


cdef inline int find_value(Position* position) except -1:
    """Move past markers to the next value. False at the end."""
    cdef uint8_t tag
    while not position.repeats:
        if position.rest.at == position.rest.end:
            return False
        tag = position.rest.at[0]
        if tag == REPEAT:
            position.rest.at += 1
            read_varint(&position.rest, &position.repeats)
        elif tag == ORIGINAL:
            skip_value(&position.rest)
        else:
            position.repeats = 1
    return True
