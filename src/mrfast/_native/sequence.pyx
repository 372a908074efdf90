"""The read-only sequence that a reducer gets: it decodes values as they are asked for."""

cimport cython
from libc.stdint cimport uint8_t

from .bits cimport read_varint, reader_of
from .values cimport ORIGINAL, REPEAT, decode_value, is_immutable, skip_value

from collections.abc import Sequence
from operator import index


cdef enum:
    # Indexing decodes this many neighbours at once, and remembers where each such window starts.
    WINDOW = 256
    OBJECT_OVERHEAD = 64


cdef inline int find_value(Position* position) except -1:
    """Move past markers to the next value. False at the end."""
    cdef uint8_t tag
    while not position.repeats:
        if position.rest.at == position.rest.end:
            return False
        tag = position.rest.at[0]
        if tag == REPEAT:
            position.rest.at += 1
            read_varint(&position.rest, &position.repeats)
        elif tag == ORIGINAL:
            position.rest.at += 1
            skip_value(&position.rest)
        else:
            position.repeats = 1
    return True


cdef inline object read_value(Position* position):
    cdef Reader rest = position.rest
    value = decode_value(&rest)
    position.repeats -= 1
    if not position.repeats:
        position.rest = rest
    return value


cdef int skip_values(Position* position, uint64_t count) except -1:
    cdef uint64_t step
    while count and find_value(position):
        step = min(count, position.repeats)
        count -= step
        position.repeats -= step
        if not position.repeats:
            skip_value(&position.rest)
    return 0


cdef Values new_values(owner, Span encoded, Py_ssize_t count, size_t cache_limit):
    cdef Values values = Values.__new__(Values)
    values.owner = owner
    values.encoded = encoded
    values.length = count
    values.consumed.rest = reader_of(encoded)
    values.cache_limit = cache_limit
    return values


@cython.final
@cython.no_gc
@cython.freelist(4)
@cython.collection_type("sequence")
cdef class Values:
    """One key's values, in order. Iteration starts after those that next() has taken."""

    def __len__(self):
        return self.length

    def __iter__(self):
        cdef ValueIterator iterator = ValueIterator.__new__(ValueIterator)
        iterator.owner = self.owner
        iterator.position = self.consumed
        return iterator

    def __next__(self):
        if not find_value(&self.consumed):
            raise StopIteration
        return read_value(&self.consumed)

    def __getitem__(self, where):
        if isinstance(where, slice):
            return [self[i] for i in range(*where.indices(self.length))]
        cdef Py_ssize_t i = index(where)
        if not -self.length <= i < self.length:
            raise IndexError(f"index {i} is out of range for {self.length} values")
        if i < 0:
            i += self.length
        return self.window(i // WINDOW)[i % WINDOW]

    cdef list window(self, Py_ssize_t number):
        cdef Position position
        cdef const uint8_t* start
        if self.windows is None:
            self.windows = {}
            self.window_starts = Buffer()
            position = Position(reader_of(self.encoded), 0)
            self.window_starts.add(&position, sizeof(Position))
        cdef list window = self.windows.get(number)
        if window is not None:
            return window
        position = find_window(self.window_starts, number, self.length)
        start = position.rest.at
        window = []
        while len(window) < WINDOW and find_value(&position):
            window.append(read_value(&position))
        if self.cached_bytes > self.cache_limit:
            self.windows.clear()
            self.cached_bytes = 0
        self.windows[number] = window
        self.cached_bytes += 2 * (position.rest.at - start) + WINDOW * OBJECT_OVERHEAD
        return window

    def __reversed__(self):
        return map(self.__getitem__, range(self.length - 1, -1, -1))

    def __contains__(self, wanted):
        return wanted in iter(self)

    def index(self, *arguments):
        return Sequence.index(self, *arguments)

    def count(self, wanted):
        return Sequence.count(self, wanted)

    def __eq__(self, other):
        if not isinstance(other, (list, Values)):
            return NotImplemented
        return len(other) == self.length and list(self) == list(other)

    def __reduce__(self):
        return list, (list(self),)

    def __repr__(self):
        return repr(list(self))


Sequence.register(Values)


cdef Position find_window(Buffer starts, size_t number, size_t count) except *:
    """Walk on from the nearest known start, noting at most 65,536 starts in a group."""
    cdef size_t stride = 1 + count // (WINDOW << 16)
    cdef size_t known = starts.size // sizeof(Position) - 1
    cdef Position position = (<Position*>starts.data)[min(number // stride, known)]
    for _ in range(known, number // stride):
        skip_values(&position, stride * WINDOW)
        starts.add(&position, sizeof(Position))
    skip_values(&position, number % stride * WINDOW)
    return position


@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class ValueIterator:
    cdef object owner
    cdef Position position
    cdef object repeated  # the value that `position` repeats, if it may be shared

    def __iter__(self):
        return self

    def __next__(self):
        if self.repeated is not None:
            value = self.repeated
            self.position.repeats -= 1
            if not self.position.repeats:
                skip_value(&self.position.rest)
                self.repeated = None
            return value
        if not find_value(&self.position):
            raise StopIteration
        value = read_value(&self.position)
        if self.position.repeats and is_immutable(self.position.rest.at[0]):
            self.repeated = value
        return value
