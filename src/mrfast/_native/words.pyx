"""The word-count mapper: from the tokenizer straight into the collector."""

cimport cython
from libc.stdint cimport uint8_t

from .bits cimport Span, span, span_of
from .collector cimport Collector
from .drivers cimport Mapper
from .entry cimport INLINE_KEY, tagged_key
from .keys cimport STR
from .table cimport Staged
from .tokenize cimport Scanner, is_utf8, scan, start_scan
from .values cimport SMALL_INT


@cython.final
cdef class WordMapper(Mapper):
    """Does what `for word in line.split(): yield word, 1` does."""

    cpdef feed_lines(self, path, bytes block):
        cdef Span text = span_of(block)
        cdef Scanner scanner
        cdef Collector out = self.out if type(self.out) is Collector else None
        if out is None or not out.layout.plain or not is_utf8(text):
            return Mapper.feed_lines(self, path, block)
        start_scan(&scanner, text)
        while scan(&scanner):
            stage_words(&scanner, out)
        self.pairs += scanner.newlines + (text.size > 0 and text.data[text.size - 1] != c"\n")


cdef int stage_words(const Scanner* scanner, Collector out) except -1:
    cdef const uint8_t* text = scanner.text.data
    cdef size_t text_size = scanner.text.size, i, start, size, offset
    cdef Staged* pair
    for i in range(1, scanner.count, 2):
        start = scanner.edges[i - 1]
        size = scanner.edges[i] - start
        pair = out.next_pair()
        if size < INLINE_KEY and start and start + 16 <= text_size:
            pair.key = tagged_key(STR, span(text + start, size))
        else:
            offset = out.contents.size
            out.contents.add_byte(STR)
            out.contents.add(text + start, size)
            pair.key = out.take_key(offset)
        pair.value = SMALL_INT + 1
        pair.size = 1
        pair.original_size = 0
        out.commit_pair()
    out.pairs += scanner.count // 2
    return 0
