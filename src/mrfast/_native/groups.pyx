"""Brings each key's segments together: in memory, or past the budget in a mapped file."""

cimport cython
from libc.string cimport memcmp

from .bits cimport Reader, reader_of, span_of, to_bytes
from .runfile cimport Segment
from .sequence cimport new_values
from .values cimport ORIGINAL, decode_value

import os

from mrfast._native.newfile import NewFile


cdef enum:
    # Smaller groups are copied out; larger ones take the buffer with them.
    COPY_LIMIT = 64 << 10


@cython.final
cdef class Groups:
    def __init__(self, Merge merge not None, KeyLayout layout not None, size_t budget, new_path):
        self.merge = merge
        self.layout = layout
        self.budget = budget
        self.new_path = new_path
        self.group = Buffer()
        self.gathered = Buffer()

    cdef int advance(self) except -1:
        cdef const Segment* first = self.merge.head()
        cdef Reader reader
        if first == NULL:
            return False
        self.group.size = 0
        self.group.add(first.key.data, self.layout.group_size(first.key))
        self.gather(False)
        if self.encoded.size and self.encoded.data[0] == ORIGINAL:
            reader = reader_of(self.encoded)
            reader.at += 1
            self.key = decode_value(&reader)
        else:
            self.key = self.layout.decode(self.group.since(0))
        if self.layout.sorts_values:
            # So far we have read only the marks that carry the key.
            self.gather(True)
        return True

    cdef Values values(self):
        cdef Span encoded = self.encoded
        if self.mapping is not None:
            owner = self.mapping
        elif encoded.size > COPY_LIMIT:
            owner, self.gathered = self.gathered, Buffer()
        else:
            owner = to_bytes(encoded)
            encoded = span_of(owner)
        return new_values(owner, encoded, self.count, self.budget)

    cdef int gather(self, bint whole_group) except -1:
        """Take the segments whose key is `group`, or with `whole_group` begins with it."""
        self.mapping = None
        self.count = 0
        self.gathered.size = 0
        if self.gather_some(whole_group):
            return self.gather_to_file(whole_group)
        self.encoded = self.gathered.since(0)
        return 0

    cdef int gather_some(self, bint whole_group) except -1:
        """True if it stopped at the budget."""
        cdef const Segment* segment = self.merge.head()
        cdef Span group = self.group.since(0)
        while (
            segment
            and (segment.key.size == group.size or whole_group and segment.key.size > group.size)
            and memcmp(segment.key.data, group.data, group.size) == 0
        ):
            if self.gathered.size > self.budget:
                return True
            self.gathered.add(segment.values.data, segment.values.size)
            self.count += segment.count
            self.merge.advance()
            segment = self.merge.head()
        return False

    cdef int gather_to_file(self, bint whole_group) except -1:
        cdef bint more = True
        with NewFile(self.new_path()) as file:
            os.unlink(file.path)
            while more:
                file.write(self.gathered.view())
                self.gathered.size = 0
                more = self.gather_some(whole_group)
            file.write(self.gathered.view())
            self.gathered.clear()
            self.mapping = Mapping(file.descriptor, file.size)
        self.encoded = self.mapping.contents
        return 0
