cimport cython
from libc.stdint cimport uint8_t, uint64_t

from .bits cimport MAX_VARINT, Span, copy_bytes, span, write_varint


cdef enum:
    # Both kinds of buffer may be read or written this far past their end, for wide loads.
    PADDING = 32


# Bytes that grow at the end. Any call that adds bytes may move `data`.
@cython.final
cdef class Buffer:
    cdef uint8_t* data
    cdef size_t size
    cdef size_t capacity

    cdef int grow(self, size_t extra) except -1
    cdef int clear(self) except -1
    cdef object view(self)

    cdef inline uint8_t* reserve(self, size_t extra) except NULL:
        """Where `extra` more bytes fit. The caller adds to `size` what it wrote."""
        if self.size + extra > self.capacity:
            self.grow(extra)
        return self.data + self.size

    cdef inline int add(self, const void* source, size_t size) except -1:
        copy_bytes(self.reserve(size), <const uint8_t*>source, size)
        self.size += size
        return 0

    cdef inline int add_byte(self, uint8_t byte) except -1:
        self.reserve(1)[0] = byte
        self.size += 1
        return 0

    cdef inline int add_varint(self, uint64_t number) except -1:
        cdef uint8_t* end = write_varint(self.reserve(MAX_VARINT), number)
        self.size = end - self.data
        return 0

    cdef inline Span since(self, size_t start) noexcept:
        return span(self.data + start, self.size - start)


cdef inline void complement(Buffer out, size_t start) noexcept:
    cdef uint8_t* data = out.data
    cdef size_t i
    for i in range(start, out.size):
        data[i] = ~data[i]


# A fixed, zeroed allocation whose pages cost nothing until they are touched.
@cython.final
cdef class Slab:
    cdef object owner
    cdef uint8_t* data
    cdef size_t size

    cdef int sort_words(self, uint64_t* words, size_t count) except -1


cdef enum:
    # Up to here a Slab does without numpy, whose import takes longer than a small job.
    SMALL_SLAB = 1 << 20
