"""A worker's pulse."""

cdef Pulse unwatched
pulse = &unwatched
cdef object shared_memory


def share(memory):
    """From now on beat in this memory, as two 64-bit words."""
    global pulse, shared_memory
    cdef unsigned char[::1] view = memory
    shared_memory, pulse = memory, <Pulse*>&view[0]


def show_life():
    beat()
