"""Raw memory for kernels: tables, the addresses of Python's objects, and copies."""

import ctypes
import struct
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from numpy.typing import NDArray

from .flow import cases, loop
from .simd import CACHE_LINE, Integer

_OBJECT_HEADER = object.__basicsize__  # in NumPy's C interface, the address of the data comes right after it
BYTES_HEADER = sys.getsizeof(b"") - 1
"""The contents of a `bytes` lie this far past its `id`, in CPython, the only Python that Numba runs on."""


def table_of(integers: Sequence[int]) -> bytes:
    """A table for `Integer.entry` to read."""
    return struct.pack(f"{len(integers)}n", *integers)


def address_of(array: NDArray[Any]) -> int:
    """The address of an array's data, in a tenth of the time that `array.ctypes.data` takes."""
    return ctypes.c_ssize_t.from_address(id(array) + _OBJECT_HEADER).value


def move_piece(target: Integer, source: Integer, piece: int, nbytes: Integer | None = None) -> None:
    """Copy one piece, or `nbytes` as two that may overlap in the middle."""
    for start in [target.like(0)] if nbytes is None else [target.like(0), nbytes - piece]:
        (target + start).store((source + start).load("u8", piece))


def piece_cases(nbytes: Integer, piece: int = CACHE_LINE) -> Iterator[int]:
    """A branch for each size of the largest piece that fits in `nbytes`, up to this one. There is none for 0 bytes."""
    for fits in cases(nbytes >= piece):
        if fits:
            yield piece
        elif piece > 1:
            yield from piece_cases(nbytes, piece // 2)


def move_short(target: Integer, source: Integer, nbytes: Integer) -> None:
    """Copy less than a cache line."""
    for piece in piece_cases(nbytes, CACHE_LINE // 2):
        move_piece(target, source, piece, nbytes)


def move(target: Integer, source: Integer, nbytes: Integer, ahead: Integer) -> None:
    """Copy any number of bytes."""
    for piece in piece_cases(nbytes):
        move_in_pieces(target, source, nbytes, ahead, piece)


def move_in_pieces(target: Integer, source: Integer, nbytes: Integer, ahead: Integer, piece: int) -> None:
    """One of the `piece_cases`. With a cache line or more, prefetch as much `ahead` bytes further on."""

    def move_line(at: Integer) -> None:
        (source + ahead + at).prefetch()
        move_piece(target + at, source + at, CACHE_LINE)

    if piece < CACHE_LINE:
        move_piece(target, source, piece, nbytes)
        return
    for at in loop(nbytes - CACHE_LINE, CACHE_LINE):
        move_line(at)
    move_line(nbytes - CACHE_LINE)
