cimport cython
from libc.stdint cimport uint32_t, uint64_t

from .bits cimport Reader, Span
from .buffer cimport Slab
from .runfile cimport Segment


# A place in one run. `high` and `low` are the key's first 16 bytes, which settle most comparisons.
cdef struct Cursor:
    uint64_t high
    uint64_t low
    Segment segment
    Reader block
    size_t first_own_block
    size_t next_block
    size_t last_block
    bint ended


# The segments of many runs within [start, stop), in key order; ties in the order of the runs.
@cython.final
cdef class Merge:
    cdef list runs
    cdef size_t count
    cdef Slab memory
    cdef Cursor* cursors
    cdef uint32_t* losers  # a tournament tree; node 0 holds the winner
    cdef bytes stop
    cdef uint64_t stop_high
    cdef size_t blocks_read
    cdef size_t blocks_expected

    cdef int advance(self) except -1
    cdef inline int step(self, size_t number) except -1
    cdef int load_next_block(self, size_t number) except -1
    cdef int seek(self, size_t number, Span start) except -1
    cdef uint32_t play(self, size_t node) noexcept

    cdef inline const Segment* head(self) noexcept:
        """The smallest segment, valid until `advance`, or NULL at the end."""
        cdef Cursor* winner = &self.cursors[self.losers[0]]
        return NULL if winner.ended else &winner.segment
