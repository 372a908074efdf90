"""The raw output format: each key's bytes and each value's, with nothing between them."""

from .bits cimport span_of

from mrfast.model.errors import BadPair


cdef class ByteWriter(Sink):
    def __init__(self, write):
        self.write = write
        self.pending = Buffer()

    cdef int put(self, key, value) except -1:
        add_bytes(self.pending, key)
        add_bytes(self.pending, value)
        return end_records(self, 1)

    def put_records(self, bytes block not None, uint64_t count):
        self.finish()
        self.write(block)
        self.pairs += count

    cpdef finish(self):
        self.write(self.pending.view())
        self.pending.clear()


cdef int add_bytes(Buffer out, item) except -1:
    cdef Span data
    if item is None:
        return 0
    if not isinstance(item, (bytes, bytearray, memoryview)):
        raise BadPair(f"the raw format holds only bytes and None, not a {type(item).__name__}")
    item = bytes(item)
    data = span_of(item)
    return out.add(data.data, data.size)
