# The line scanner. Inline only.

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memchr, memcpy, memset

from .bits cimport Reader, Span, range_mask, span, trailing_zeros


# For short lines, where a call to memchr for each would show.
cdef struct LineScanner:
    Reader text
    const uint8_t* chunk  # 64 bytes
    uint64_t newlines  # in the chunk, and not yet passed
    uint64_t wide  # the same for bytes beyond ASCII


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


cdef inline void start_lines(LineScanner* lines, Reader text) noexcept nogil:
    lines[0] = LineScanner(text, text.at - 64, 0, 0)


cdef inline Span scan_line(LineScanner* lines, bint* is_ascii) noexcept nogil:
    """As next_raw_line."""
    cdef const uint8_t* start = lines.text.at
    cdef const uint8_t* chunk
    cdef uint8_t[64] last
    cdef uint64_t wide = 0
    while not lines.newlines:
        wide |= lines.wide
        chunk = lines.chunk = lines.chunk + 64
        if lines.text.end - chunk < 64:
            memset(last, c"\n", 64)
            chunk = <const uint8_t*>memcpy(last, chunk, lines.text.end - chunk)
        lines.newlines = range_mask(chunk, c"\n", c"\n")
        lines.wide = range_mask(chunk, 0x80, 0xFF)
    cdef uint64_t passed = lines.newlines ^ (lines.newlines - 1)
    cdef const uint8_t* stop = lines.chunk + trailing_zeros(lines.newlines)
    is_ascii[0] = not (wide | lines.wide & passed)
    lines.newlines &= ~passed
    lines.wide &= ~passed
    lines.text.at = min(stop + 1, lines.text.end)
    return span(start, stop - start)
