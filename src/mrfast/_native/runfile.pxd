# A run is a sealed file of sorted segments in checksummed blocks: see docs/run-format.md.

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .bits cimport MAX_VARINT, Reader, Span, copy_bytes, read_varint, span, take, write_varint
from .buffer cimport Buffer
from .mapping cimport Mapping


cdef enum:
    BLOCK_SIZE = 64 << 10
    INDEXED_KEY_SIZE = 256


cdef packed struct BlockInfo:
    uint64_t offset
    uint64_t checksum
    uint32_t size
    uint32_t key_size  # of the block's first key, cut to INDEXED_KEY_SIZE
    uint32_t key_offset
    uint32_t plain_size  # before any compression


@cython.final
cdef class RunWriter:
    cdef object file
    cdef str compression
    cdef Buffer pending  # whole blocks, then the open one
    cdef size_t block_start
    cdef uint64_t written
    cdef uint64_t records
    cdef Buffer index
    cdef Buffer index_keys

    cdef int add_split(self, Span key, uint64_t count, Span values) except -1
    cdef int end_block(self) except -1
    cdef int compress_block(self) except -1
    cdef int write(self, Buffer contents) except -1

    cdef inline int add(self, Span key, uint64_t count, Span values) except -1:
        """Add a key's values. Many are cut into segments, to keep blocks small."""
        if values.size > BLOCK_SIZE:
            return self.add_split(key, count, values)
        return self.add_segment(key, count, values)

    cdef inline int add_segment(self, Span key, uint64_t count, Span values) except -1:
        cdef uint8_t* at = self.pending.reserve(3 * MAX_VARINT + key.size + values.size)
        at = write_varint(write_varint(write_varint(at, key.size), count), values.size)
        copy_bytes(at, key.data, key.size)
        copy_bytes(at + key.size, values.data, values.size)
        self.pending.size = at + key.size + values.size - self.pending.data
        self.records += count
        if self.pending.size - self.block_start >= BLOCK_SIZE:
            self.end_block()
        return 0


# A mapped run. It holds no descriptor.
@cython.final
cdef class Run:
    cdef readonly str path
    cdef Mapping mapping
    cdef const uint8_t* data
    cdef size_t size
    cdef const BlockInfo* blocks
    cdef size_t block_count
    cdef const uint8_t* index_keys
    cdef size_t released
    cdef size_t requested
    cdef str compression
    cdef bytes plain_block

    cdef int read_index(self, uint64_t checksum) except -1
    cdef int corrupt(self, str problem) except -1
    cdef size_t find_block(self, Span key) noexcept
    cdef int load_block(self, size_t number, size_t last, Reader* block) except -1
    cdef void page(self, size_t offset, size_t end) noexcept


# Valid until the next block of its run is loaded. 16 bytes may be read past the key.
cdef struct Segment:
    Span key
    uint64_t count
    Span values


cdef inline int read_segment(Reader* block, Segment* segment) except -1:
    cdef uint64_t key_size, values_size
    read_varint(block, &key_size)
    read_varint(block, &segment.count)
    read_varint(block, &values_size)
    segment.key = span(take(block, key_size), key_size)
    segment.values = span(take(block, values_size), values_size)
    return 0
