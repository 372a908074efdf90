# Fields of a line as bytes that sort with memcmp in the order that was asked for.

from libc.stdint cimport uint8_t

from .bits cimport Span
from .buffer cimport Buffer


# One of sort's -k options. Fields and characters count from 0; a `stop_field` of -1 is the end of
# the line, and a `stop_character` of 0 the end of the field.
cdef struct KeyField:
    Py_ssize_t start_field
    Py_ssize_t start_character
    Py_ssize_t stop_field
    Py_ssize_t stop_character
    bint skips_start_blanks
    bint skips_stop_blanks
    bint numeric
    bint reverse
    bint folds_case


cdef enum:
    BLANKS = -1  # as a separator: a field is some blanks and then what is not blank


cdef Buffer pack_fields(fields)
cdef Span find_field(Span line, const KeyField* field, int separator) noexcept nogil
cdef int add_field(Buffer out, Span text, const KeyField* field, bint is_last) except -1


cdef inline bint is_blank(uint8_t byte) noexcept nogil:
    return byte == c" " or byte == c"\t"
