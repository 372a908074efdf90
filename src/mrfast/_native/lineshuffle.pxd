# Lines through the shuffle, as Hadoop and mrjob key them. A line is stored as a shuffle key and a
# value of bytes, so that the key after its partition, followed by the value, is the line. Under a
# comparator the key is a sort key, and the value is the whole line.

from .bits cimport Span
from .buffer cimport Buffer
from .partition cimport KeyLayout


cdef enum Hash:
    TEXT_HASH = 0
    FIELDS_HASH = 1
    STRING_HASH = 2
    OFFSET_HASH = 3


cdef class LineLayout(KeyLayout):
    cdef Hash hash_
    cdef Buffer hashed  # KeyFields
    cdef Buffer compared  # KeyFields
    cdef bytes separator

    cdef int add_key(self, Buffer out, Span key) except -1
    cdef int add_key_to(self, Buffer out, Span key, size_t partition) except -1
    cdef Py_ssize_t partition_of(self, Span key) except -1
