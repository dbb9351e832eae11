"""Arrays that end flush against inaccessible pages, so that one stray byte, read or written, kills the test."""

import ctypes
import mmap

import numpy as np

FILLER = 0xA5
_mprotect = ctypes.CDLL(None).mprotect
_mprotect.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int


class Guarded:
    """`array` has the shape and strides of `like`, and lies `gap` bytes from the guard page at the given `end`."""

    def __init__(self, like, end, gap=0):
        low, high = np.lib.array_utils.byte_bounds(like)
        room = -(-(high - low + gap) // mmap.PAGESIZE) * mmap.PAGESIZE
        pages = np.frombuffer(mmap.mmap(-1, room + 2 * mmap.PAGESIZE), np.uint8)
        for guard in (0, room + mmap.PAGESIZE):
            assert _mprotect(pages.ctypes.data + guard, mmap.PAGESIZE, 0) == 0
        self._bytes = pages[mmap.PAGESIZE : -mmap.PAGESIZE]
        self._bytes[:] = FILLER
        start = gap if end == "front" else room - gap - (high - low)
        self.array = np.ndarray(like.shape, like.dtype, self._bytes, start + like.ctypes.data - low, like.strides)

    def assert_only_the_array_was_written(self):
        self.array[...] = np.full(self.array.itemsize, FILLER, np.uint8).view(self.array.dtype)[0]
        assert (self._bytes == FILLER).all()
