"""The loops that call the user's functions. No Python frame of ours runs per record."""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int64_t

from .bits cimport Span, reader_of, span_of
from .lines cimport next_line
from .pulse cimport beat, pulse
from .sequence cimport Values
from .values cimport sum_ints

import builtins
from collections.abc import Iterable, Iterator, Mapping

from mrfast._native.sink import Handoff
from mrfast.model.errors import StorageError, UserFault
from mrfast.model.shapes import not_a_pair


cdef extern from "Python.h":
    bint PyGen_CheckExact(object candidate)


cdef enum:
    GROUPS_PER_TURN = 1024

cdef object builtin_sum = builtins.sum
cdef object builtin_len = builtins.len


cdef class Shortcut:
    cdef int take_lines(self, key, Reader* text) except -1:
        return 0

    cdef int take_pair(self, key, value) except -1:
        return False

    cdef int take_group(self, Groups groups) except -1:
        return False


cdef class Driver(Sink):
    def __init__(self, call, Sink out not None, TaskContext task not None):
        self.call = call
        self.function = call.function
        self.arity = call.arity
        self.returns_value = call.returns_value
        self.out = out
        self.task = task

    def begin(self):
        """Called before any input."""

    def end(self):
        """Called after all of it."""

    def run_hook(self):
        self.put(None, None)

    cdef int put(self, key, value) except -1:
        cdef Sink outer = self.task.sink
        self.pairs += 1
        beat()
        self.task.sink = self.out
        try:
            self.invoke(key, value)
            if self.task.swallowed is not None:
                raise self.task.swallowed
        except (UserFault, StorageError, KeyboardInterrupt):
            raise
        except BaseException as error:
            raise UserFault(self.call, key, value) from error
        finally:
            self.task.sink = outer
        return 0

    cdef int invoke(self, key, value) except -1:
        if self.function is None:
            return self.out.put(key, value)
        if self.arity == 2:
            result = self.function(key, value)
        elif self.arity == 1:
            result = self.function(value)
        else:
            result = self.function()
        if result is None:
            return 0
        if self.returns_value and not PyGen_CheckExact(result):
            if not is_iterator(result):
                return self.out.put(key, result)
            if self.arity == 1:  # such as zip(*values): it cannot know the key
                return self.out.put(key, list(result))
        return self.forward(result)

    cdef int forward(self, result) except -1:
        if not PyGen_CheckExact(result) and type(result) is not list:
            if isinstance(result, tuple):
                return self.forward_pair(result, result)
            if isinstance(result, Mapping):
                result = result.items()
            elif isinstance(result, (str, bytes)) or not isinstance(result, Iterable):
                raise not_a_pair(self.call, result, result)
        for pair in result:
            beat()
            if type(pair) is tuple and len(<tuple>pair) == 2:
                self.out.put((<tuple>pair)[0], (<tuple>pair)[1])
            else:
                self.forward_pair(pair, result)
        return 0

    cdef int forward_pair(self, pair, source) except -1:
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            raise not_a_pair(self.call, pair, source)
        return self.out.put(pair[0], pair[1])


cdef inline bint is_iterator(result) except -1:
    if type(result) in (int, float, str, list, tuple, Values):
        return False
    return isinstance(result, Iterator)


cdef class Mapper(Driver):
    def inlet(self):
        """Where the function before this one, in the same task, sends its pairs."""
        return self.out if self.function is None else Handoff(self)

    cdef int put(self, key, value) except -1:
        if self.shortcut is not None and self.shortcut.take_pair(key, value):
            return 0
        return self.interpret(key, value)

    cdef int interpret(self, key, value) except -1:
        if self.skipper is None:
            return Driver.put(self, key, value)
        return self.put_or_skip(key, value)

    cdef int put_or_skip(self, key, value) except -1:
        cdef unsigned long long number = self.pairs + 1
        if number in self.skipper.known:
            self.skipper.skip(number)
        else:
            pulse.record = number
            # The first try is the only one that counts. The second tells bad from unlucky.
            for is_second in (False, True):
                self.pairs = number - 1
                try:
                    Driver.put(self, key, value)
                    break
                except UserFault as fault:
                    self.task.swallowed = None
                    self.skipper.note_fault(number, fault, is_second)
            pulse.record = 0
        self.pairs = number
        return 0

    cpdef bint reject(self, error) except -1:
        """The next record cannot be read. True if it may be skipped, and so is."""
        if self.skipper is None or not self.skipper.skip_unreadable(self.pairs + 1, error):
            return False
        self.pairs += 1
        return True

    cpdef feed_lines(self, path, bytes block):
        """Call the mapper on each line. A UnicodeDecodeError is about the next line."""
        cdef Reader text = reader_of(span_of(block))
        cdef Span line
        while text.at < text.end:
            if self.shortcut is not None:
                self.shortcut.take_lines(path, &text)
                if text.at == text.end:
                    break
            line = next_line(&text)
            try:
                value = PyUnicode_DecodeUTF8(<const char*>line.data, line.size, NULL)
            except UnicodeDecodeError as error:
                if not self.reject(error):
                    raise
            else:
                self.interpret(path, value)

    cpdef feed_records(self, path, bytes block, size_t size, size_t key_start, size_t key_stop):
        cdef size_t start
        for start in range(0, len(block), size):
            rest = block[start + key_stop:start + size]
            if key_start:
                rest = block[start:start + key_start] + rest
            self.put(block[start + key_start:start + key_stop], rest)


cdef class Reducer(Driver):
    def feed(self, Groups groups not None):
        """Reduce some keys. False when none is left."""
        for _ in range(GROUPS_PER_TURN):
            if not groups.advance():
                return False
            self.reduce(groups)
        return True

    cdef int reduce(self, Groups groups) except -1:
        cdef int64_t total = groups.count
        if not (
            self.function is builtin_len
            or self.function is builtin_sum and sum_ints(groups.encoded, &total)
        ):
            if self.shortcut is not None and self.shortcut.take_group(groups):
                return 0
            return self.put(groups.key, groups.values())
        self.pairs += 1
        try:
            return self.out.put(groups.key, total)
        except (UserFault, StorageError, KeyboardInterrupt):
            raise
        except BaseException as error:
            raise UserFault(self.call, groups.key, groups.values()) from error
