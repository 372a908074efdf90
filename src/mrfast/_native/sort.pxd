from libc.stdint cimport uint8_t, uint64_t

from .buffer cimport Slab
from .entry cimport Entry


# Fill `order`, which lies in `slab`, with the entries' numbers in key order; ties keep their order.
# Long keys are found at their offsets from `base`.
cdef int sort_entries(
    const Entry* entries, size_t count, const uint8_t* base, Slab slab, uint64_t* order
) except -1
