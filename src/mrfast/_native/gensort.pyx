"""Makes and checks the Sort Benchmark's records, as gensort and valsort 1.5 define them."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from .bits cimport leading_zeros, load32, span, span_of, store32, store64, swap64, to_bytes


cdef extern from *:
    ctypedef unsigned long long uint128_t "__uint128_t"


cdef enum:
    RECORD = 100
    KEY = 10


cdef uint128_t wide(number) except? 0:
    return <uint128_t><uint64_t>(number >> 64) << 64 | <uint64_t>(number % 2**64)


cdef uint128_t MULTIPLIER = wide(0x2360ED051FC65DA44385DF649FCCF645)
cdef uint128_t INCREMENT = wide(0x4A696D47726179524950202020202001)
cdef const char* HEX = b"0123456789ABCDEF"
cdef uint8_t[RECORD] BLOCK_MASKS = bytes.fromhex(
    "00000000000000000000 F0E8E4E2E1D8D4D2D1CC CAC9C6C5C3B8B4B2B1AC AAA9A6A5A39C9A999695"
    "938E8D8B87787472716C 6A696665635C5A595655 534E4D4B473C3A393635 332E2D2B271E1D1B170F"
    "C8C4C2C1989492918CE0 170F332E2D2B271E1D1B"
)


cdef inline uint128_t next_random(uint128_t random) noexcept nogil:
    return MULTIPLIER * random + INCREMENT


cdef uint128_t random_for(uint128_t number) noexcept nogil:
    cdef uint128_t random = 0, multiplier = MULTIPLIER, increment = INCREMENT
    while number:
        if number & 1:
            random = multiplier * random + increment
        increment *= multiplier + 1
        multiplier *= multiplier
        number >>= 1
    return next_random(random)


cdef inline void write_binary_key(uint8_t* key, uint128_t random) noexcept nogil:
    store64(key, swap64(<uint64_t>(random >> 64)))
    key[8] = <uint8_t>(random >> 56)
    key[9] = <uint8_t>(random >> 48)


cdef inline void write_ascii_key(uint8_t* key, uint128_t random) noexcept nogil:
    cdef uint64_t digits = <uint64_t>(random >> 64)
    cdef int i
    for i in range(KEY):
        if i == 8:
            digits = <uint64_t>random
        key[i] = 32 + digits % 95
        digits //= 95


cdef void write_binary(uint8_t* records, size_t count, uint128_t random) noexcept nogil:
    """A record is ten keys in a row, masked; so all but the last are in the record before too."""
    cdef uint8_t[RECORD + 256 * KEY] keys
    cdef size_t batch, i, j
    cdef uint128_t ahead
    while count:
        batch = min(count, 256)
        ahead = random
        for i in range(batch + RECORD // KEY - 1):
            write_binary_key(keys + KEY * i, ahead)
            ahead = next_random(ahead)
            if i < batch:
                random = ahead
        for i in range(batch):
            for j in range(0, RECORD, 4):
                store32(records + j, load32(keys + KEY * i + j) ^ load32(BLOCK_MASKS + j))
            records += RECORD
        count -= batch


cdef inline void write_ascii(uint8_t* record, uint128_t number, uint128_t random) noexcept nogil:
    cdef int i
    write_ascii_key(record, random)
    record[10] = record[11] = record[44] = record[45] = c" "
    for i in range(32):
        record[43 - i] = HEX[<uint8_t>number & 15]
        number >>= 4
    for i in range(13):
        store32(record + 94 - 4 * i, <uint32_t>HEX[<uint64_t>random >> 4 * i & 15] * 0x01010101U)
    record[98], record[99] = c"\r", c"\n"


cdef inline int skew_source(uint128_t number) noexcept nogil:
    """Which early record lends its key: the bit length of the number, with gensort's two gaps."""
    cdef uint64_t high = <uint64_t>(number >> 64), low = <uint64_t>number
    cdef int bits = 128 - leading_zeros(high) if high else 64 - leading_zeros(low) if low else 0
    return 64 if 60 < bits <= 64 else 128 if bits > 124 else bits


cdef void skew(uint8_t* records, size_t count, uint128_t number, bint ascii_) noexcept nogil:
    cdef uint8_t[KEY] lent
    cdef uint128_t random = random_for(number)
    cdef int source = -1, bits
    cdef uint8_t mask
    for _ in range(count):
        if skew_source(number) != source:
            source = skew_source(number)
            if ascii_:
                write_ascii_key(lent, random_for(source))
            else:
                write_binary_key(lent, random_for(source))
        bits = 8 * (<uint64_t>random >> 32 & 7) if ascii_ else <uint64_t>random >> 32 & 63
        if bits <= 48:
            memcpy(records, lent, bits // 8)
            mask = 0xFF >> bits % 8
            records[bits // 8] = records[bits // 8] & mask | lent[bits // 8] & ~mask
        records += RECORD
        number += 1
        random = next_random(random)


def generate(start, size_t count, bint ascii_, bint skewed):
    block = PyBytes_FromStringAndSize(NULL, count * RECORD)
    cdef uint8_t* records = <uint8_t*>PyBytes_AS_STRING(block)
    cdef uint128_t first = wide(start), random = random_for(first)
    cdef size_t i
    if ascii_:
        for i in range(count):
            write_ascii(records + i * RECORD, first + i, random)
            random = next_random(random)
    else:
        write_binary(records, count, random)
    if skewed:
        skew(records, count, first, ascii_)
    return block


def summarize(bytes block not None, size_t size, size_t key_start, size_t key_stop, crc32):
    """The sum of the CRCs, the duplicate keys, the keys out of order, and the first such."""
    cdef const uint8_t* record = span_of(block).data
    cdef uint64_t checksum = 0, duplicates = 0, unordered = 0
    cdef size_t i
    cdef int order
    first_unordered = None
    for i in range(len(block) // size):
        checksum += <uint32_t>crc32(to_bytes(span(record, size)))
        if i:
            order = memcmp(record + key_start, record + key_start - size, key_stop - key_start)
            duplicates += order == 0
            if order < 0 and not unordered:
                first_unordered = i
            unordered += order < 0
        record += size
    return checksum, duplicates, unordered, first_unordered
