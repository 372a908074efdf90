# How the collector holds a key and its values. Inline only.

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .bits cimport Span, load64, low_bytes, span


cdef enum:
    INLINE_KEY = 15
    INLINE_VALUE = 8
    LONG_KEY = 0xFF


# A short key is held here, zero-padded, with its size in the last byte, so that two words compare
# it. A long key has its size and hash in `head`, and in `tail` its offset and LONG_KEY.
cdef struct Key:
    uint64_t head
    uint64_t tail


cdef struct Entry:
    Key key
    uint64_t value  # the bytes of a short value that occurs `count` times, or else an offset
    uint32_t size
    uint32_t count


cdef inline bint is_long(const Key* key) noexcept nogil:
    return key.tail >> 56 == LONG_KEY


cdef inline Key short_key(const uint8_t* data, Py_ssize_t size) noexcept nogil:
    """Reads 16 bytes, whatever the size."""
    return Key(
        low_bytes(load64(data), size), low_bytes(load64(data + 8), size - 8) | <uint64_t>size << 56
    )


cdef inline Key tagged_key(uint8_t tag, Span text) noexcept nogil:
    """The short key of a tag and then text. Reads 16 bytes, from the one before the text."""
    cdef Key key = short_key(text.data - 1, text.size + 1)
    key.head = key.head & ~<uint64_t>0xFF | tag
    return key


cdef inline Key long_key(uint64_t offset, uint64_t size, uint32_t hash_) noexcept nogil:
    return Key(size << 32 | hash_, offset | <uint64_t>LONG_KEY << 56)


cdef inline Span key_bytes(const Key* key, const uint8_t* base) noexcept nogil:
    if is_long(key):
        return span(base + <uint32_t>key.tail, key.head >> 32)
    return span(key, key.tail >> 56)
