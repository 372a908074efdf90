# Unaligned loads, varints, hashes and byte comparison. Inline only: there is no module to import.

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy


cdef extern from "intrinsics.h" nogil:
    uint64_t multiply_fold "mr_multiply_fold"(uint64_t a, uint64_t b)
    uint64_t range_mask "mr_range_mask"(const uint8_t* data, uint8_t low, uint8_t high)
    uint64_t swap64 "__builtin_bswap64"(uint64_t word)
    int leading_zeros "__builtin_clzll"(uint64_t word)
    int trailing_zeros "__builtin_ctzll"(uint64_t word)
    bint add_overflows "__builtin_add_overflow"(int64_t a, int64_t b, int64_t* result)
    bint subtract_overflows "__builtin_sub_overflow"(int64_t a, int64_t b, int64_t* result)
    bint multiply_overflows "__builtin_mul_overflow"(int64_t a, int64_t b, int64_t* result)
    void prefetch "__builtin_prefetch"(const void* address)

cdef extern from "xxhash.h" nogil:
    uint64_t xxh3 "XXH3_64bits"(const void* data, size_t size)

cdef enum:
    MAX_VARINT = 10
    SMALLEST_PAGE = 4096

# Bytes that someone else owns.
cdef struct Span:
    const uint8_t* data
    size_t size

# The unread part of a Span.
cdef struct Reader:
    const uint8_t* at
    const uint8_t* end


cdef inline Span span(const void* data, size_t size) noexcept nogil:
    return Span(<const uint8_t*>data, size)


cdef inline Span after(Span bytes_, size_t start) noexcept nogil:
    return Span(bytes_.data + start, bytes_.size - start)


cdef inline Span span_of(bytes data) noexcept:
    return span(<const char*>data, len(data))


cdef inline bytes to_bytes(Span bytes_):
    return (<const char*>bytes_.data)[:bytes_.size]


cdef inline Reader reader_of(Span bytes_) noexcept nogil:
    return Reader(bytes_.data, bytes_.data + bytes_.size)


cdef inline bint can_load(const uint8_t* data, size_t size) noexcept nogil:
    """Whether so many bytes share a page with the first, so that reading them cannot fault."""
    return <size_t>data % SMALLEST_PAGE <= SMALLEST_PAGE - size


cdef inline uint64_t load64(const void* source) noexcept nogil:
    cdef uint64_t word = 0
    memcpy(&word, source, 8)
    return word


cdef inline uint32_t load32(const void* source) noexcept nogil:
    cdef uint32_t word = 0
    memcpy(&word, source, 4)
    return word


cdef inline void store64(void* target, uint64_t word) noexcept nogil:
    memcpy(target, &word, 8)


cdef inline void store32(void* target, uint32_t word) noexcept nogil:
    memcpy(target, &word, 4)


cdef inline uint64_t low_bytes(uint64_t word, Py_ssize_t count) noexcept nogil:
    """Keep the first `count` bytes of a loaded word, for any count, without a branch."""
    cdef int bits = 4 * min(max(count, 0), 8)
    return word & ~(~<uint64_t>0 << bits << bits)


cdef inline uint64_t sortable_word(const uint8_t* data, Py_ssize_t size) noexcept nogil:
    """The first 8 of `size` bytes, zero-padded, as a number that sorts as they do. Reads all 8."""
    return swap64(low_bytes(load64(data), size))


cdef inline void copy_bytes(uint8_t* target, const uint8_t* source, size_t size) noexcept nogil:
    """memcpy, with no call for the short sizes that most keys and values have."""
    if size > 16:
        memcpy(target, source, size)
    elif size >= 8:
        store64(target, load64(source))
        store64(target + size - 8, load64(source + size - 8))
    elif size >= 4:
        store32(target, load32(source))
        store32(target + size - 4, load32(source + size - 4))
    elif size:
        target[0] = source[0]
        target[size >> 1] = source[size >> 1]
        target[size - 1] = source[size - 1]


cdef inline int compare(Span a, Span b) noexcept nogil:
    cdef int order = memcmp(a.data, b.data, min(a.size, b.size))
    return order if order else (a.size > b.size) - (a.size < b.size)


cdef inline int count_bits(uint64_t word) noexcept nogil:
    """For sparse words. The instruction is not baseline on x86-64."""
    cdef int count = 0
    while word:
        word &= word - 1
        count += 1
    return count


cdef inline size_t varint_size(uint64_t number) noexcept nogil:
    return 1 if number < 0x80 else (70 - leading_zeros(number)) // 7


cdef inline uint8_t* write_varint(uint8_t* target, uint64_t number) noexcept nogil:
    while number >= 0x80:
        target[0] = <uint8_t>number | 0x80
        target += 1
        number >>= 7
    target[0] = <uint8_t>number
    return target + 1


cdef inline int malformed() except -1:
    raise ValueError("malformed encoded data")


cdef inline const uint8_t* take(Reader* reader, size_t size) except NULL:
    if size > <size_t>(reader.end - reader.at):
        malformed()
    reader.at += size
    return reader.at - size


cdef inline int read_varint(Reader* reader, uint64_t* number) except -1:
    cdef uint64_t byte = take(reader, 1)[0]
    cdef int shift = 7
    number[0] = byte & 0x7F
    while byte >= 0x80:
        if shift > 63:
            malformed()
        byte = take(reader, 1)[0]
        number[0] |= (byte & 0x7F) << shift
        shift += 7
    return 0
