"""The interface between whatever makes pairs and whatever takes them."""

cimport cython

from .bits cimport Reader, reader_of
from .buffer cimport Buffer
from .pulse cimport beat
from .values cimport decode_value, encode_value

from _thread import _local
from operator import index

from mrfast.model.errors import UsageError

cdef object running = _local()


cdef class Sink:
    cdef int put(self, key, value) except -1:
        raise NotImplementedError

    def put_all(self, pairs):
        for key, value in pairs:
            self.put(key, value)


@cython.final
cdef class Tee(Sink):
    cdef Sink first, second

    def __init__(self, Sink first not None, Sink second not None):
        self.first = first
        self.second = second

    cdef int put(self, key, value) except -1:
        self.pairs += 1
        self.first.put(key, value)
        return self.second.put(key, value)


@cython.final
cdef class Handoff(Sink):
    """Passes pairs straight to the next function, as copies that it may keep or change."""

    cdef Sink receiver
    cdef Buffer encoded

    def __init__(self, Sink receiver not None):
        self.receiver = receiver
        self.encoded = Buffer()

    cdef int put(self, key, value) except -1:
        self.pairs += 1
        return self.receiver.put(self.snapshot(key), self.snapshot(value))

    cdef object snapshot(self, item):
        if type(item) is str or type(item) is int or type(item) is float or item is None:
            return item
        self.encoded.clear()
        encode_value(self.encoded, item)
        cdef Reader reader = reader_of(self.encoded.since(0))
        return decode_value(&reader)


@cython.final
cdef class TaskContext:
    def __init__(self, surroundings=None):
        self.surroundings = surroundings
        self.counters = {}

    def __enter__(self):
        self.outer = getattr(running, "task", None)
        running.task = self
        return self

    def __exit__(self, *_):
        running.task = self.outer
        self.sink = self.swallowed = None


cdef TaskContext current_task(str function):
    task = getattr(running, "task", None)
    if task is None:
        raise UsageError(
            f"mrfast.{function}() works only in a job's functions, on the thread that calls them"
        )
    return task


def emit(key, value):
    """Emit a pair from a mapper, combiner, reducer or hook: the same as yielding it."""
    cdef TaskContext task = current_task("emit")
    beat()
    if task.sink is None:
        return
    try:
        task.sink.put(key, value)
    except BaseException as error:
        if task.swallowed is None:
            task.swallowed = error
        raise


def count(name, n=1):
    """Add `n` to one of the job's counters. Only accepted attempts count."""
    cdef dict counters = current_task("count").counters
    if not isinstance(name, str):
        raise TypeError(f"a counter's name must be a str, not {name!r}")
    beat()
    counters[name] = counters.get(name, 0) + index(n)
