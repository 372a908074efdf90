cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .bits cimport Span
from .buffer cimport Slab
from .entry cimport Entry, Key
from .runfile cimport RunWriter


cdef enum:
    # Pairs per insertion: enough for the prefetches of one pass to land before the next.
    BATCH = 256


# A pair on its way into the table. Its offsets count from the start of the batch's bytes.
cdef struct Staged:
    Key key
    uint64_t value  # the bytes if there are at most INLINE_VALUE and no original, else an offset
    uint32_t size
    uint32_t original_size  # how many of them are the ORIGINAL item, which only a new key keeps


# What the reducer is known to do with a key's values, all of them ints, and nothing else.
cpdef enum Fold:
    NO_FOLD, SUM, MIN, MAX


# The memory for one table at a time. It keeps the last table's slab, whose pages are already there.
@cython.final
cdef class Allowance:
    cdef size_t budget
    cdef Slab spare

    cdef Slab lend(self, size_t size)


# Pairs grouped by key within a memory budget. One slab holds, from the bottom up:
#
#     entries  ->      (room to sort and to gather values)      <-  heap
#
# The heap holds long keys and values as records of (entry number, size, bytes).
@cython.final
cdef class Table:
    cdef Allowance allowance
    cdef size_t budget
    cdef Slab slab
    cdef Entry* entries
    cdef size_t count
    cdef size_t heap  # the offset of the newest record
    cdef size_t logged  # bytes of values that wait in the heap to be gathered
    cdef size_t pairs
    cdef Fold fold

    # Open addressing. A slot holds hash bits above an entry number plus one.
    cdef Slab index
    cdef int index_bits
    cdef bint appending  # keys hardly repeat, so the index is not used

    # False if the table must be written out first.
    cdef int make_room(self, size_t pairs, size_t size) except -1
    cdef void insert(self, const Staged* batch, size_t count, const uint8_t* base) noexcept
    cdef int write_sorted(self, RunWriter run) except -1

    cdef void release(self) noexcept
    cdef int reset(self) except -1
    cdef int move_to(self, size_t size) except -1
    cdef int build_index(self, int bits) except -1
    cdef void add_entry(self, const Staged* pair, const uint8_t* base) noexcept
    cdef void add_value(self, uint32_t number, const Staged* pair, const uint8_t* base) noexcept
    cdef bint fold_value(self, Entry* entry, const Staged* pair) noexcept
    cdef void start_log(self, uint32_t number) noexcept
    cdef size_t push(self, uint32_t owner, Span contents) noexcept
    cdef int gather_logged(self, size_t offset) except -1
