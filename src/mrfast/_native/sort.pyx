"""Sorts keys as 64-bit words: a few bytes of key above the entry's number.

numpy's vectorised sort orders the words. Stretches that tie are sorted again by their next bytes,
after skipping what they all share, so long common prefixes cost one pass.
"""

cimport cython

from .bits cimport Span, leading_zeros, load64, prefetch, sortable_word, trailing_zeros
from .entry cimport key_bytes


cdef enum:
    LOOKAHEAD = 8


cdef int sort_entries(
    const Entry* entries, size_t count, const uint8_t* base, Slab slab, uint64_t* order
) except -1:
    cdef size_t i
    cdef Sorter sorter = Sorter()
    for i in range(count):
        order[i] = i
    if count < 2:
        return 0
    sorter.entries = entries
    sorter.base = base
    sorter.slab = slab
    sorter.number_bits = 64 - leading_zeros(count - 1)
    sorter.number_mask = (<uint64_t>1 << sorter.number_bits) - 1
    sorter.sort(order, count, 0)
    for i in range(count):
        order[i] &= sorter.number_mask
    return 0


@cython.final
cdef class Sorter:
    cdef const Entry* entries
    cdef const uint8_t* base
    cdef Slab slab
    cdef int number_bits
    cdef uint64_t number_mask

    cdef inline Span key(self, uint64_t word) noexcept:
        return key_bytes(&self.entries[word & self.number_mask].key, self.base)

    cdef int sort(self, uint64_t* words, size_t count, size_t depth) except -1:
        """Sort keys whose first `depth` bytes, padded with zeros, are the same."""
        cdef size_t start, stop, largest_start, largest_count
        while count > 1:
            depth += self.shared_bytes(words, count, depth)
            if not self.load_next_bytes(words, count, depth):
                self.load_sizes(words, count)
                return self.slab.sort_words(words, count)
            self.slab.sort_words(words, count)
            depth += (64 - self.number_bits) // 8
            # Looping on a stretch larger than half keeps the recursion shallow.
            start = largest_start = largest_count = 0
            while start < count:
                stop = start + 1
                while stop < count and (words[stop] ^ words[start]) <= self.number_mask:
                    stop += 1
                if stop - start > count // 2:
                    largest_start, largest_count = start, stop - start
                elif stop - start > 1:
                    self.sort(words + start, stop - start, depth)
                start = stop
            words += largest_start
            count = largest_count
        return 0

    cdef size_t shared_bytes(self, const uint64_t* words, size_t count, size_t depth) noexcept:
        cdef Span first = self.key(words[0]), other
        cdef size_t end = first.size, i, at
        cdef uint64_t difference
        for i in range(1, count):
            if end <= depth:
                break
            if i + LOOKAHEAD < count:
                prefetch(&self.entries[words[i + LOOKAHEAD] & self.number_mask])
            other = self.key(words[i])
            end = min(end, other.size)
            for at in range(depth, end, 8):
                difference = load64(first.data + at) ^ load64(other.data + at)
                if difference:
                    end = min(end, at + trailing_zeros(difference) // 8)
                    break
        return end - depth if end > depth else 0

    cdef bint load_next_bytes(self, uint64_t* words, size_t count, size_t depth) noexcept:
        """False if every key has ended."""
        cdef bint any_left = False
        cdef uint64_t mask = self.number_mask
        cdef size_t i
        cdef Span key
        for i in range(count):
            if i + LOOKAHEAD < count:
                prefetch(&self.entries[words[i + LOOKAHEAD] & mask])
            key = self.key(words[i])
            words[i] &= mask
            if key.size > depth:
                words[i] |= sortable_word(key.data + depth, key.size - depth) & ~mask
                any_left = True
        return any_left

    cdef void load_sizes(self, uint64_t* words, size_t count) noexcept:
        """What is left to tell keys apart is how many trailing NULs they have."""
        cdef size_t i
        for i in range(count):
            words[i] |= self.key(words[i]).size << self.number_bits
