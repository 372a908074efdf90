# The value codec: compact and typed, with no order. docs/run-format.md lists the tags.

from libc.stdint cimport int64_t, uint8_t

from .bits cimport Reader, Span, load64, store64
from .buffer cimport Buffer


cdef enum ValueTag:
    NONE = 0
    FALSE = 1
    TRUE = 2
    INT = 3
    FLOAT = 4
    STR = 5
    BYTES = 6
    TUPLE = 7
    LIST = 8
    DICT = 9
    PICKLE = 10
    # These two stand only between the values of a group.
    REPEAT = 11  # a count, then the value that occurs so often
    ORIGINAL = 12  # the key as it was emitted, where its bytes cannot restore it
    PLACE = 13  # only in a sort: 7 bytes that say where the record is in the input
    SHORT_STR = 0x40  # plus a size below 64
    SMALL_INT = 0x80  # plus a number below 128


cdef int encode_value(Buffer out, value) except -1
cdef int add_sized(Buffer out, uint8_t tag, Span contents) except -1
cdef object decode_value(Reader* reader)
cdef int skip_value(Reader* reader) except -1
cdef Span take_values(Reader* reader, size_t size) except *
cdef int sum_ints(Span values, int64_t* total) except -1
cdef int check_record_size(size_t size) except -1


cdef inline int add_float(Buffer out, double real) except -1:
    cdef uint8_t* at = out.reserve(9)
    at[0] = FLOAT
    store64(at + 1, load64(&real))
    out.size += 9
    return 0


cdef inline bint is_immutable(uint8_t tag) noexcept nogil:
    return tag <= BYTES or tag >= SHORT_STR
