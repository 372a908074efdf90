from libc.stdint cimport uint64_t

from .bits cimport Span
from .buffer cimport Buffer
from .sink cimport Sink


cdef enum:
    WRITE_SIZE = 512 << 10


# The raw output format, and the base of the others. Native drivers add a record's bytes to
# `pending` themselves, and then call `end_records`.
cdef class ByteWriter(Sink):
    cdef object write
    cdef Buffer pending

    cpdef finish(self)


cdef inline int end_records(ByteWriter out, uint64_t count) except -1:
    out.pairs += count
    if out.pending.size >= WRITE_SIZE:
        out.finish()
    return 0
