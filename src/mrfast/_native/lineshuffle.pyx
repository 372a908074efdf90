"""Cuts lines into keys and values, and partitions and orders the keys as Hadoop does."""

cimport cython
from libc.stdint cimport int8_t, uint8_t, uint32_t
from libc.string cimport memchr, memcmp

from .bits cimport Reader, after, reader_of, span, span_of, to_bytes
from .byteout cimport ByteWriter, end_records
from .collector cimport Collector
from .lines cimport next_raw_line
from .partition cimport write_partition
from .sink cimport Sink
from .sortkeys cimport KeyField, add_field, find_field, is_blank, pack_fields
from .tokenize cimport is_utf8
from .values cimport BYTES


cdef class LineLayout(KeyLayout):
    def __init__(self, ordering):
        KeyLayout.__init__(self, ordering.partitions)
        self.hash_ = (
            TEXT_HASH if ordering.hashed is None
            else FIELDS_HASH if ordering.hashed else STRING_HASH
        )
        self.hashed = pack_fields(ordering.hashed or ())
        self.compared = pack_fields(ordering.compared)
        self.separator = ordering.separator

    cdef int add_key(self, Buffer out, Span key) except -1:
        cdef const KeyField* fields = <const KeyField*>self.compared.data
        cdef size_t i
        cdef Span text
        cdef bint missing
        if self.prefix_size:
            write_partition(self, out.reserve(self.prefix_size), self.partition_of(key))
            out.size += self.prefix_size
        if not self.compared.size:
            return out.add(key.data, key.size)
        for i in range(self.compared.size // sizeof(KeyField)):
            text = find_field(key, &fields[i], self.separator)
            missing = text.data == key.data + key.size
            out.add_byte(missing == fields[i].reverse)
            if fields[i].numeric and not missing and is_blank(text.data[0]):
                text.size = 0  # unlike sort, Hadoop skips no blanks
            add_field(out, text, &fields[i], False)
        return 0

    cdef Py_ssize_t partition_of(self, Span key) except -1:
        cdef const KeyField* fields = <const KeyField*>self.hashed.data
        cdef uint32_t hash_ = self.hash_ == TEXT_HASH
        cdef size_t i
        if self.hash_ == TEXT_HASH:
            hash_ = hash_bytes(hash_, key)
        elif self.hash_ == STRING_HASH:
            units = to_bytes(key).decode("utf-8", "replace").encode("utf-16-le")
            for unit in memoryview(units).cast("H"):
                hash_ = 31 * hash_ + <uint32_t>unit
        else:
            if not is_utf8(key):
                repaired = to_bytes(key).decode("utf-8", "replace").encode()
                key = span_of(repaired)
            for i in range(self.hashed.size // sizeof(KeyField)):
                hash_ = hash_bytes(hash_, find_field(key, &fields[i], self.separator))
        return (hash_ & 0x7FFFFFFF) % self.partitions

    cdef Py_ssize_t cut_size(self, Span shuffle_key) except -1:
        return key_size(shuffle_key, span_of(b"\t"), 1)

    cdef object decode(self, Span group):
        return to_bytes(after(group, self.prefix_size))


cdef inline uint32_t hash_bytes(uint32_t hash_, Span text) noexcept nogil:
    cdef size_t i
    for i in range(text.size):
        hash_ = 31 * hash_ + <int8_t>text.data[i]
    return hash_


cdef inline size_t key_size(Span line, Span separator, size_t fields) noexcept nogil:
    """Up to the separator after so many fields, or the whole line."""
    cdef const uint8_t* at = line.data
    cdef const uint8_t* end = line.data + line.size
    while fields:
        at = <const uint8_t*>memchr(at, separator.data[0], end - at)
        if at == NULL or separator.size > <size_t>(end - at):
            break
        if separator.size > 1 and memcmp(at, separator.data, separator.size):
            at += 1
        elif fields == 1:
            return at - line.data
        else:
            fields -= 1
            at += separator.size
    return line.size


@cython.final
cdef class LineCutter:
    """Sends lines to a collector or a writer, as a `Cut` says."""

    cdef Collector collector
    cdef LineLayout layout
    cdef ByteWriter writer
    cdef bytes separator, joiner
    cdef size_t fields

    def __init__(self, cut, Sink out not None):
        self.separator, self.fields, self.joiner = cut
        if type(out) is Collector:
            self.collector = out
            self.layout = self.collector.layout
        else:
            self.writer = out

    def write(self, bytes block not None):
        cdef Reader text = reader_of(span_of(block))
        cdef Span separator = span_of(self.separator), line, key, joiner, value
        while text.at < text.end:
            line = next_raw_line(&text)
            key = span(line.data, key_size(line, separator, self.fields))
            value = after(line, min(key.size + separator.size, line.size))
            if self.joiner is None:
                joiner = span(key.data + key.size, value.data - key.data - key.size)
            else:
                joiner = span_of(self.joiner)
            if self.writer is None:
                self.collect(key, joiner, value, text.end)
            else:
                add_line(self.writer.pending, key, joiner, value)
                end_records(self.writer, 1)

    cdef inline int collect(
        self, Span key, Span joiner, Span value, const uint8_t* readable_end
    ) except -1:
        cdef Collector out = self.collector
        cdef size_t start = out.contents.size
        # mrjob counts the LF as part of a key that nothing follows.
        cdef bint key_ends_line = self.joiner is None and not joiner.size
        if self.layout.plain and not self.layout.compared.size and not key_ends_line:
            out.next_pair().key = out.copy_key(key, readable_end)
        else:
            self.layout.add_key(out.contents, key)
            if key_ends_line:
                out.contents.add_byte(c"\n")
            out.next_pair().key = out.take_key(start)
        if not self.layout.compared.size:
            key.size = 0
        start = out.contents.size
        out.contents.add_byte(BYTES)
        out.contents.add_varint(key.size + joiner.size + value.size + (not key_ends_line))
        if not key_ends_line:
            add_line(out.contents, key, joiner, value)
        out.next_pair().original_size = 0
        out.take_value(start)
        out.pairs += 1
        return out.commit_pair()


cdef inline int add_line(Buffer out, Span key, Span joiner, Span value) except -1:
    out.add(key.data, key.size)
    out.add(joiner.data, joiner.size)
    out.add(value.data, value.size)
    return out.add_byte(c"\n")
