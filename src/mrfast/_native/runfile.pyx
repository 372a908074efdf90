"""Writes runs with ordinary writes, and maps them once sealed."""

cimport cython
from libc.string cimport memcpy, memset
from posix.mman cimport MADV_DONTNEED, MADV_RANDOM, MADV_WILLNEED

from .bits cimport compare, reader_of, span_of, to_bytes, xxh3
from .buffer cimport PADDING
from .pulse cimport beat
from .values cimport take_values

import os

from mrfast.model.errors import CorruptRun
from mrfast._native.blockcodec import block_codec
from mrfast._native.newfile import NewFile
from mrfast.model.tasks import RunInfo


cdef enum:
    VERSION = 1
    CHECKED_FOOTER = 16
    WRITE_SIZE = 512 << 10
    # A multiple of every page size.
    PAGING_STEP = 1 << 20

cdef uint64_t MAGIC = int.from_bytes(b"mrfastRN", "little")


cdef packed struct Footer:
    uint64_t index_offset
    uint64_t block_count
    uint64_t checksum  # from the index up to here
    uint64_t version
    uint64_t magic


cdef inline bint lies_within(const BlockInfo* block, size_t blocks_size, size_t keys_size) noexcept:
    return (
        block.offset <= blocks_size and block.size <= blocks_size - block.offset
        and <size_t>block.key_offset + block.key_size <= keys_size
    )


cdef object end_index(Buffer index, Buffer keys, uint64_t offset):
    """Add the keys and the footer, and return the checksum."""
    cdef Footer footer = Footer(offset, index.size // sizeof(BlockInfo), 0, VERSION, MAGIC)
    index.add(keys.data, keys.size)
    index.add(&footer, CHECKED_FOOTER)
    footer.checksum = xxh3(index.data, index.size)
    index.add(&footer.checksum, sizeof(Footer) - CHECKED_FOOTER)
    return footer.checksum


@cython.final
cdef class RunWriter:
    def __init__(self, str path not None, str compression=None):
        self.file = NewFile(path)
        self.compression = compression
        self.pending = Buffer()
        self.index = Buffer()
        self.index_keys = Buffer()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.file.close()

    def seal(self):
        self.end_block()
        self.write(self.pending)
        checksum = end_index(self.index, self.index_keys, self.written)
        self.write(self.index)
        self.file.close()
        return RunInfo(
            self.file.path, self.written, self.records, checksum, self.compression
        )

    cdef int add_split(self, Span key, uint64_t count, Span values) except -1:
        cdef size_t step = max(<size_t>BLOCK_SIZE, 8 * key.size)
        cdef Reader rest = reader_of(values)
        while rest.at < rest.end:
            self.add_segment(key, count, take_values(&rest, step))
            count = 0
        return 0

    cdef int end_block(self) except -1:
        cdef Span block = self.pending.since(self.block_start)
        cdef Reader reader = reader_of(block)
        cdef Segment first
        if not block.size:
            return 0
        read_segment(&reader, &first)
        cdef BlockInfo info
        info.offset = self.written + self.block_start
        info.plain_size = block.size
        info.key_size = min(first.key.size, INDEXED_KEY_SIZE)
        info.key_offset = self.index_keys.size
        self.index_keys.add(first.key.data, info.key_size)
        if self.compression is not None:
            self.compress_block()
            block = self.pending.since(self.block_start)
        info.size = block.size
        info.checksum = xxh3(block.data, block.size)
        self.index.add(&info, sizeof(BlockInfo))
        if self.pending.size >= WRITE_SIZE:
            self.write(self.pending)
        self.block_start = self.pending.size
        return 0

    cdef int compress_block(self) except -1:
        # Readers load past a key's end, which in a mapped block is still within the file.
        memset(self.pending.reserve(PADDING), 0, PADDING)
        self.pending.size += PADDING
        block = self.pending.view()[self.block_start:]
        cdef bytes packed = block_codec(self.compression).compress(block, asbytes=True)
        self.pending.size = self.block_start
        return self.pending.add(<const char*>packed, len(packed))

    cdef int write(self, Buffer contents) except -1:
        self.file.write(contents.view())
        self.written += contents.size
        return contents.clear()


@cython.final
cdef class Run:
    def __init__(self, info):
        self.path = info.path
        self.compression = info.compression
        try:
            descriptor = os.open(self.path, os.O_RDONLY)
        except FileNotFoundError:
            raise CorruptRun(self.path, "it is missing") from None
        try:
            self.size = os.fstat(descriptor).st_size
            if self.size != info.size or self.size < sizeof(Footer):
                self.corrupt(f"it has {self.size} bytes instead of {info.size}")
            self.mapping = Mapping(descriptor, self.size)
            self.data = self.mapping.contents.data
        finally:
            os.close(descriptor)
        self.read_index(info.checksum)
        # We read ahead ourselves: the kernel's guess, times many runs, can exceed the memory.
        self.mapping.advise(0, self.size, MADV_RANDOM)

    def excerpt(self, bytes start not None, bytes stop):
        """The offset and size of the blocks that may hold a range's keys; then the ending that
        makes them a run of their own, and its checksum."""
        cdef Buffer index = Buffer(), keys = Buffer()
        cdef size_t first = self.find_block(span_of(start)), size = 0, number
        cdef BlockInfo info
        cdef Span key
        for number in range(first, self.block_count):
            info = self.blocks[number]
            key = span(self.index_keys + info.key_offset, info.key_size)
            if stop is not None and compare(key, span_of(stop)) >= 0:
                break
            info.offset, info.key_offset = size, keys.size
            index.add(&info, sizeof(BlockInfo))
            keys.add(key.data, key.size)
            size += info.size
        checksum = end_index(index, keys, size)
        return self.blocks[first].offset if size else 0, size, to_bytes(index.since(0)), checksum

    def verify(self):
        cdef Reader block
        cdef size_t number
        for number in range(self.block_count):
            self.load_block(number, self.block_count - 1, &block)

    cdef int corrupt(self, str problem) except -1:
        raise CorruptRun(self.path, problem)

    cdef int read_index(self, uint64_t checksum) except -1:
        cdef Footer footer
        cdef size_t end = self.size - sizeof(Footer), number
        memcpy(&footer, self.data + end, sizeof(Footer))
        if footer.magic != MAGIC or footer.version != VERSION:
            self.corrupt(f"it does not end as a run of version {VERSION} does")
        if (
            footer.index_offset > end
            or footer.checksum != checksum
            or checksum != xxh3(
                self.data + footer.index_offset, end + CHECKED_FOOTER - footer.index_offset
            )
        ):
            self.corrupt("its index fails the checksum")
        self.blocks = <const BlockInfo*>(self.data + footer.index_offset)
        self.block_count = footer.block_count
        if self.block_count > (end - footer.index_offset) // sizeof(BlockInfo):
            self.corrupt("its index is malformed")
        self.index_keys = <const uint8_t*>(self.blocks + self.block_count)
        for number in range(self.block_count):
            if not lies_within(
                &self.blocks[number], footer.index_offset, self.data + end - self.index_keys
            ):
                self.corrupt("its index is malformed")
        return 0

    cdef size_t find_block(self, Span key) noexcept:
        """A block at or before the first one that can hold `key`."""
        cdef size_t low = 0, high = self.block_count, middle
        cdef const BlockInfo* block
        key.size = min(key.size, INDEXED_KEY_SIZE)
        while high - low > 1:
            middle = (low + high) // 2
            block = &self.blocks[middle]
            if compare(span(self.index_keys + block.key_offset, block.key_size), key) < 0:
                low = middle
            else:
                high = middle
        return low

    cdef int load_block(self, size_t number, size_t last, Reader* block) except -1:
        """Check a block and point `block` at it. `last` is the last one that will be needed."""
        cdef const BlockInfo* info = &self.blocks[number]
        cdef Span stored = span(self.data + info.offset, info.size)
        beat()
        self.page(info.offset, self.blocks[last].offset + self.blocks[last].size)
        if xxh3(stored.data, stored.size) != info.checksum:
            self.corrupt(f"the block at byte {info.offset} fails its checksum")
        if self.compression is not None:
            self.plain_block = block_codec(self.compression).decompress(
                to_bytes(stored), info.plain_size + PADDING, asbytes=True
            )
            stored = span(span_of(self.plain_block).data, info.plain_size)
        block[0] = reader_of(stored)
        return 0

    cdef void page(self, size_t offset, size_t end) noexcept:
        """Give back the pages before `offset`, and ask the disk for those that come next."""
        cdef size_t step = offset - offset % PAGING_STEP
        cdef size_t start = max(self.requested, offset - offset % BLOCK_SIZE)
        cdef size_t stop = min(step + 2 * PAGING_STEP, end)
        if step > self.released:
            self.mapping.advise(self.released, step, MADV_DONTNEED)
            self.released = step
        if stop > start:
            self.mapping.advise(start, stop, MADV_WILLNEED)
            self.requested = stop - stop % BLOCK_SIZE
