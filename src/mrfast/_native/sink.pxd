cimport cython


# Where pairs go. `put` captures a pair at once, so the caller may change its objects afterwards.
cdef class Sink:
    cdef public unsigned long long pairs  # how many were put

    cdef int put(self, key, value) except -1


# What `emit` and `count` reach from inside user code.
@cython.final
cdef class TaskContext:
    cdef Sink sink  # of the function that is running
    cdef readonly dict counters
    cdef readonly object surroundings
    cdef public object locate  # gives the place of a record, from its number in the task
    cdef object swallowed  # an error from `emit`, which user code may have caught
    cdef object outer
