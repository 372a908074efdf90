# The line scanner. Inline only.

from libc.stdint cimport uint8_t
from libc.string cimport memchr

from .bits cimport Reader, Span, span


cdef inline Span next_raw_line(Reader* text) noexcept nogil:
    """Up to the next LF or the end. There must be text left."""
    cdef const uint8_t* start = text.at
    cdef const uint8_t* stop = <const uint8_t*>memchr(start, c"\n", text.end - start)
    text.at = stop + 1 if stop else text.end
    return span(start, (stop if stop else text.end) - start)


cdef inline Span next_line(Reader* text) noexcept nogil:
    """The same, without the CR of a CRLF."""
    cdef Span line = next_raw_line(text)
    if line.size and line.data[line.size - 1] == c"\r":
        line.size -= 1
    return line
