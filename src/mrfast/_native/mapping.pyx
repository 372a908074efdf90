"""Memory-mapped files."""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from cpython.exc cimport PyErr_SetFromErrno
from posix.mman cimport MAP_FAILED, MAP_SHARED, PROT_READ, madvise, mmap, munmap

from .bits cimport span


cdef extern from *:
    """
    #ifndef MAP_POPULATE
    #define MAP_POPULATE 0
    #endif
    """
    int MAP_POPULATE


@cython.final
cdef class Mapping:
    def __cinit__(self, int descriptor, size_t size, bint populate=False):
        cdef int flags = MAP_SHARED | (MAP_POPULATE if populate else 0)
        cdef void* data = mmap(NULL, size, PROT_READ, flags, descriptor, 0)
        if data == MAP_FAILED:
            PyErr_SetFromErrno(OSError)
        self.contents = span(data, size)

    def __dealloc__(self):
        if self.contents.data:
            munmap(<void*>self.contents.data, self.contents.size)

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, <void*>self.contents.data, self.contents.size, True, flags)

    cdef void advise(self, size_t start, size_t stop, int advice) noexcept:
        madvise(<void*>(self.contents.data + start), stop - start, advice)
