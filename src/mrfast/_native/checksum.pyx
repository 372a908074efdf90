"""XXH3 of data that comes in pieces."""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport uint64_t


cdef extern from "xxhash.h":
    ctypedef struct XXH3_state_t
    XXH3_state_t* XXH3_createState()
    int XXH3_freeState(XXH3_state_t* state)
    int XXH3_64bits_reset(XXH3_state_t* state)
    int XXH3_64bits_update(XXH3_state_t* state, const void* data, size_t size)
    uint64_t XXH3_64bits_digest(const XXH3_state_t* state)


@cython.final
cdef class Checksum:
    cdef XXH3_state_t* state

    def __cinit__(self, data=b""):
        self.state = XXH3_createState()
        if self.state == NULL:
            raise MemoryError
        XXH3_64bits_reset(self.state)
        self.add(data)

    def __dealloc__(self):
        XXH3_freeState(self.state)

    def add(self, data):
        cdef Py_buffer view
        PyObject_GetBuffer(data, &view, PyBUF_SIMPLE)
        XXH3_64bits_update(self.state, view.buf, view.len)
        PyBuffer_Release(&view)

    @property
    def value(self):
        return XXH3_64bits_digest(self.state)
