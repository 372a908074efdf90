# The key codec: equal keys get equal bytes, and the bytes sort with memcmp as the keys do.

from libc.stdint cimport int64_t, uint8_t

from .bits cimport Reader, Span
from .buffer cimport Buffer


cdef enum KeyTag:
    END = 0x00  # of a tuple, or of a string inside one
    NONE = 0x01
    MINUS_INFINITY = 0x02
    HUGE_NEGATIVE = 0x03
    ZERO = 0x0C  # plus or minus the 1 to 8 bytes of magnitude that follow
    HUGE_POSITIVE = 0x15
    INFINITY = 0x16
    NAN = 0x17
    STR = 0x20
    BYTES = 0x21
    DATE = 0x22
    DATETIME = 0x23
    INSTANT = 0x24
    TIME = 0x25
    DURATION = 0x26
    TUPLE = 0x30
    MORE = 0xFF  # the item goes on: a number has a fraction, or a NUL was part of a string


cdef enum KeyStyle:
    OPEN = 0  # the key ends where its bytes do
    DELIMITED = 1  # other bytes may follow
    ORDER_ONLY = 2  # delimited, and never decoded, so lists count as tuples


# True if decoding would give an equal key of another type or sign, as 1 for True.
cdef int encode_key(Buffer out, key, KeyStyle style) except -1
cdef object decode_key(Reader* reader, KeyStyle style)
cdef int add_delimited(Buffer out, Span text) except -1
cdef int add_string(Buffer out, uint8_t tag, Span text, KeyStyle style) except -1
cdef int add_float(Buffer out, double real) except -1
cdef int add_int64(Buffer out, int64_t number) except -1
