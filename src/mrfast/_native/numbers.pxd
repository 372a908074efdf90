# Numbers to and from decimal text, as Python writes and reads them.

from libc.stdint cimport int64_t

from .bits cimport Span
from .buffer cimport Buffer


cdef int add_decimal(Buffer out, int64_t number) except -1
cdef int add_repr(Buffer out, double real) except -1
# False unless the text is an optional sign and 1 to 18 digits.
cdef bint parse_int(Span text, int64_t* number) noexcept nogil
