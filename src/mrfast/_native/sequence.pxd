cimport cython
from libc.stdint cimport uint64_t

from .bits cimport Reader, Span
from .buffer cimport Buffer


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
