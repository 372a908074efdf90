cimport cython

from .bits cimport Span


# A nonempty file, mapped for reading. Unlike Python's mmap it holds no descriptor.
@cython.final
cdef class Mapping:
    cdef Span contents

    cdef void advise(self, size_t start, size_t stop, int advice) noexcept
