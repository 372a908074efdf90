cimport cython
from libc.stdint cimport uint64_t

from .bits cimport Span
from .buffer cimport Buffer
from .mapping cimport Mapping
from .merge cimport Merge
from .partition cimport KeyLayout
from .sequence cimport Values


# A merge read one key at a time. `encoded` is valid until `advance` or `values` is called.
@cython.final
cdef class Groups:
    cdef Merge merge
    cdef KeyLayout layout
    cdef size_t budget
    cdef object new_path
    cdef Buffer group  # the shuffle key, up to any sort key
    cdef Buffer gathered
    cdef Mapping mapping  # holds the values instead of `gathered` when they exceed the budget

    cdef object key
    cdef Span encoded
    cdef uint64_t count

    # False when no key is left.
    cdef int advance(self) except -1
    cdef Values values(self)

    cdef int gather(self, bint whole_group) except -1
    cdef int gather_to_file(self, bint whole_group) except -1
    cdef int gather_some(self, bint whole_group) except -1
