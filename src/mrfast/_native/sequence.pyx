"""The read-only sequence that a reducer gets: it decodes values as they are asked for."""

cimport cython

from .bits cimport reader_of
from .pulse cimport beat
from .values cimport decode_value, is_immutable, skip_value

from collections.abc import Sequence
from operator import index


cdef enum:
    # Indexing notes where every so many values start; further apart if memory is short.
    CLOSEST_LANDMARKS = 4


cdef inline object read_value(Position* position):
    cdef Reader rest = position.rest
    beat()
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
        cdef Position position = self.locate(i)
        find_value(&position)
        return read_value(&position)

    cdef Position locate(self, size_t wanted) except *:
        """Walk on from the nearest landmark, or from the last place that was asked for."""
        cdef size_t most = max(self.cache_limit // sizeof(Position), 1024)
        cdef size_t stride = CLOSEST_LANDMARKS + self.length // most
        if self.landmarks is None:
            self.landmarks = Buffer()
            self.recent = Position(reader_of(self.encoded), 0)
            self.landmarks.add(&self.recent, sizeof(Position))
        cdef size_t known = self.landmarks.size // sizeof(Position) - 1
        cdef size_t nearest = min(wanted // stride, known)
        if not nearest * stride <= self.recent_index <= wanted or nearest < wanted // stride:
            self.recent = (<Position*>self.landmarks.data)[nearest]
            for _ in range(nearest, wanted // stride):
                skip_values(&self.recent, stride)
                self.landmarks.add(&self.recent, sizeof(Position))
            self.recent_index = wanted - wanted % stride
        skip_values(&self.recent, wanted - self.recent_index)
        self.recent_index = wanted
        return self.recent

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

    def __add__(self, other):
        return list(self) + other

    def __radd__(self, other):
        return other + list(self)

    def __getattr__(self, name):
        hint = ": use list(values) for a list" if hasattr(list, name) else ""
        raise AttributeError(f"a reducer's values are a read-only sequence with no {name!r}{hint}")

    def __reduce__(self):
        return list, (list(self),)

    def __repr__(self):
        return repr(list(self))


Sequence.register(Values)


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
            beat()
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
