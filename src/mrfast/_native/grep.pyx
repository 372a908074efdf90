"""The mapper of grep: a vectorised search for a string, then a pattern on the lines it finds."""

cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcmp

from .bits cimport Reader, Span, range_mask, reader_of, span_of, to_bytes, trailing_zeros
from .byteout cimport ByteWriter, end_records
from .drivers cimport Mapper
from .lines cimport next_raw_line


cdef struct Needle:
    Span text  # in lower case, if case is ignored
    bint ignores_case


cdef inline uint8_t lower(uint8_t byte) noexcept nogil:
    return byte + 32 if c"A" <= byte <= c"Z" else byte


cdef inline bint starts_with(const uint8_t* text, const Needle* needle) noexcept nogil:
    cdef size_t i
    if not needle.ignores_case:
        return memcmp(text, needle.text.data, needle.text.size) == 0
    for i in range(needle.text.size):
        if lower(text[i]) != needle.text.data[i]:
            return False
    return True


cdef inline uint64_t places_of(const uint8_t* chunk, const Needle* needle, size_t i) noexcept nogil:
    cdef uint8_t byte = needle.text.data[i]
    cdef uint64_t mask = range_mask(chunk + i, byte, byte)
    if needle.ignores_case and c"a" <= byte <= c"z":
        mask |= range_mask(chunk + i, byte - 32, byte - 32)
    return mask


cdef const uint8_t* find(
    const uint8_t* at, const uint8_t* end, const Needle* needle
) noexcept nogil:
    """The first occurrence, or `end`. Only places with the right first and last bytes are tried."""
    cdef Py_ssize_t size = needle.text.size
    cdef uint64_t candidates
    while size and end - at >= size + 63:
        candidates = places_of(at, needle, 0) & places_of(at, needle, size - 1)
        while candidates:
            if starts_with(at + trailing_zeros(candidates), needle):
                return at + trailing_zeros(candidates)
            candidates &= candidates - 1
        at += 64
    while end - at >= size:
        if starts_with(at, needle):
            return at
        at += 1
    return end


@cython.final
cdef class GrepMapper(Mapper):
    cdef Needle needle
    cdef object search  # None if holding the needle is enough
    cdef bint invert
    cdef ByteWriter writer  # None if lines are only counted
    cdef uint64_t selected

    def __init__(self, call, out, task):
        Mapper.__init__(self, call, out, task)
        grep = call.function
        self.needle = Needle(span_of(grep.needle), grep.ignore_case)
        self.search = None if grep.needle_suffices else grep.regex.search
        self.invert = grep.invert
        self.writer = None if grep.count else out

    cpdef feed_lines(self, path, bytes block):
        cdef Reader text = reader_of(span_of(block))
        cdef const uint8_t* found
        cdef Span line
        self.selected = 0
        while text.at < text.end:
            found = find(text.at, text.end, &self.needle)
            while text.at < found < text.end and (found - 1)[0] != c"\n":
                found -= 1
            while self.invert and text.at < found:
                self.select(next_raw_line(&text))
            text.at = found
            if text.at < text.end:
                line = next_raw_line(&text)
                if (self.search is None or self.search(to_bytes(line)) is not None) != self.invert:
                    self.select(line)
        if self.writer is None:
            self.out.put(None, self.selected)

    cdef inline int select(self, Span line) except -1:
        self.selected += 1
        if self.writer is not None:
            self.writer.pending.add(line.data, line.size)
            self.writer.pending.add_byte(c"\n")
            end_records(self.writer, 1)
        return 0
