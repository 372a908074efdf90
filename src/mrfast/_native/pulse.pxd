# Signs of life that another process can read while this one holds the GIL, or after it has died.

from libc.stdint cimport uint64_t


cdef struct Pulse:
    uint64_t beats
    uint64_t record  # the number of the one in the mapper, if bad records are skipped; else 0

cdef Pulse* pulse


cdef inline void beat() noexcept nogil:
    pulse.beats += 1
