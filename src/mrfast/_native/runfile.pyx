"""Writes runs with ordinary writes, and maps them once sealed."""

cimport cython
from cpython.exc cimport PyErr_SetFromErrnoWithFilenameObject
from libc.string cimport memcpy
from posix.mman cimport MADV_DONTNEED, MAP_FAILED, MAP_SHARED, PROT_READ, madvise, mmap, munmap

from .bits cimport compare, reader_of, xxh3

import os

from mrfast.model.errors import CorruptRun
from mrfast._native.newfile import NewFile
from mrfast.model.tasks import RunInfo


cdef enum:
    VERSION = 1
    CHECKED_FOOTER = 16
    WRITE_SIZE = 512 << 10
    # A multiple of every page size.
    RELEASE_SIZE = 1 << 20

cdef uint64_t MAGIC = int.from_bytes(b"mrfastRN", "little")


cdef packed struct Footer:
    uint64_t index_offset
    uint64_t block_count
    uint64_t checksum  # from the index up to here
    uint64_t version
    uint64_t magic


@cython.final
cdef class RunWriter:
    def __init__(self, str path not None):
        self.file = NewFile(path)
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
        cdef Footer footer = Footer(
            self.written, self.index.size // sizeof(BlockInfo), 0, VERSION, MAGIC
        )
        self.index.add(self.index_keys.data, self.index_keys.size)
        self.index.add(&footer, CHECKED_FOOTER)
        footer.checksum = xxh3(self.index.data, self.index.size)
        self.index.add(&footer.checksum, sizeof(Footer) - CHECKED_FOOTER)
        self.write(self.index)
        self.file.close()
        return RunInfo(self.file.path, self.written, self.records, footer.checksum)

    cdef int add_split(self, Span key, uint64_t count, Span values) except -1:
        cdef size_t step = max(<size_t>BLOCK_SIZE, 8 * key.size), start = 0
        while start < values.size:
            self.add_segment(key, count, span(values.data + start, min(step, values.size - start)))
            start += step
            count = 0
        return 0

    cdef int end_block(self) except -1:
        cdef Span block = self.pending.since(self.block_start)
        cdef Reader reader = reader_of(block)
        cdef Segment first
        if not block.size:
            return 0
        read_segment(&reader, &first)
        cdef BlockInfo info = BlockInfo(
            self.written + self.block_start,
            xxh3(block.data, block.size),
            block.size,
            min(first.key.size, INDEXED_KEY_SIZE),
            self.index_keys.size,
        )
        self.index.add(&info, sizeof(BlockInfo))
        self.index_keys.add(first.key.data, info.key_size)
        if self.pending.size >= WRITE_SIZE:
            self.write(self.pending)
        self.block_start = self.pending.size
        return 0

    cdef int write(self, Buffer contents) except -1:
        self.file.write(contents.view())
        self.written += contents.size
        return contents.clear()


@cython.final
cdef class Run:
    def __init__(self, info):
        cdef void* data
        self.path = info.path
        try:
            descriptor = os.open(self.path, os.O_RDONLY)
        except FileNotFoundError:
            raise CorruptRun(self.path, "it is missing") from None
        try:
            self.size = os.fstat(descriptor).st_size
            if self.size != info.size or self.size < sizeof(Footer):
                self.corrupt(f"it has {self.size} bytes instead of {info.size}")
            data = mmap(NULL, self.size, PROT_READ, MAP_SHARED, descriptor, 0)
            if data == MAP_FAILED:
                PyErr_SetFromErrnoWithFilenameObject(OSError, self.path)
            self.data = <const uint8_t*>data
        finally:
            os.close(descriptor)
        self.read_index(info.checksum)

    def __dealloc__(self):
        if self.data:
            munmap(<void*>self.data, self.size)

    cdef int corrupt(self, str problem) except -1:
        raise CorruptRun(self.path, problem)

    cdef int read_index(self, uint64_t checksum) except -1:
        cdef Footer footer
        cdef size_t end = self.size - sizeof(Footer)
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
        self.index_keys = <const uint8_t*>(self.blocks + self.block_count)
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

    cdef int load_block(self, size_t number, Reader* block) except -1:
        """Check a block and point `block` at it. Earlier blocks' pages are given back."""
        cdef const BlockInfo* info = &self.blocks[number]
        cdef size_t consumed = info.offset - info.offset % RELEASE_SIZE
        if consumed > self.released:
            madvise(<void*>(self.data + self.released), consumed - self.released, MADV_DONTNEED)
            self.released = consumed
        if xxh3(self.data + info.offset, info.size) != info.checksum:
            self.corrupt(f"the block at byte {info.offset} fails its checksum")
        block[0] = reader_of(span(self.data + info.offset, info.size))
        return 0
