from .drivers cimport Mapper
from .vmdriver cimport Compiled
from .vmvalue cimport Heap, Table, Value


# Gives a mapper rows of named fields: as dicts, or to the VM as they lie in the input.
cdef class Rows:
    cdef Mapper mapper
    cdef Compiled compiled
    cdef tuple names
    cdef dict template
    cdef Heap names_heap
    cdef Table* table

    cdef int set_names(self, names) except -1
    cdef int feed_row(self, key) except -1
    # A subclass gives the current row's fields. `to_value` is False to leave the row to Python.
    cdef int to_value(self, size_t field, Heap heap, Value* value) except -1
    cdef object to_object(self, size_t field)
