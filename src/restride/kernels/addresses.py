"""Raw memory for kernels: tables, records, short copies, and calls through an address."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .jit import helper, kernel
from .simd import I64, LINE, Integer, emitter

BYTES_HEADER = sys.getsizeof(b"") - 1
"""The contents of a `bytes` lie this far past its `id`, in CPython, the only Python that Numba runs on."""


@kernel("i8(u1[::1])")
def address_of(array: Any) -> int:
    """The address of a byte array, in a tenth of the time that `array.ctypes.data` takes."""
    return array.ctypes.data  # type: ignore[no-any-return]


@emitter
def entry(table: Integer, index: Integer) -> Integer:
    """`table[index]`, for the address of a table of 64-bit integers."""
    return table.entry(index)


@emitter
def set_entry(table: Integer, index: Integer, value: Integer) -> None:
    table.builder.store(value.value, (table + index * 8).pointer(I64), align=8)


def reserver(entries: int) -> Callable[..., Any]:
    """An intrinsic `reserve(0)` that gives the address of a table on the kernel's stack."""

    @emitter
    def reserve(anchor: Integer) -> Integer:
        return anchor.reserve(8 * entries)

    return reserve


def reader(record: Any) -> Callable[..., Any]:
    """An intrinsic `read(table, index)` for a table of `record`s, a named tuple of 64-bit integers."""
    kind = types.NamedUniTuple(types.int64, len(record._fields), record)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        table = builder.inttoptr(arguments[0], context.get_value_type(kind).as_pointer())
        return builder.load(builder.gep(table, [arguments[1]]), align=8)

    return intrinsic(lambda _context, table, index: (kind(types.int64, types.int64), generate))  # type: ignore[no-any-return]


def _declare_call(_context: Any, address: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        function = builder.inttoptr(values[0], ir.FunctionType(ir.VoidType(), [I64] * len(arguments)).as_pointer())
        builder.call(function, [builder.extract_value(values[1], index) for index in range(len(arguments))])
        return context.get_dummy_value()

    return types.void(types.int64, types.UniTuple(types.int64, len(arguments))), generate


call = intrinsic(_declare_call)
"""`call(kernel.address, arguments)`. Kernels combine at run time, so each is compiled once, not once a pairing."""


@emitter
def prefetch(address: Integer) -> None:
    address.prefetch()


@cache
def mover(nbytes: int) -> Callable[..., Any]:
    """An intrinsic that copies exactly `nbytes`."""

    @emitter
    def move(target: Integer, source: Integer) -> None:
        target.store(source.load("u8", nbytes))

    return move


move_1, move_2, move_4, move_8, move_16, move_32, move_line = (mover(1 << power) for power in range(7))


@helper
def copy_short(target: int, source: int, nbytes: int) -> None:
    """Copy less than a line, as two moves that overlap in the middle."""
    if nbytes >= 32:
        move_32(target, source)
        move_32(target + nbytes - 32, source + nbytes - 32)
    elif nbytes >= 16:
        move_16(target, source)
        move_16(target + nbytes - 16, source + nbytes - 16)
    elif nbytes >= 8:
        move_8(target, source)
        move_8(target + nbytes - 8, source + nbytes - 8)
    elif nbytes >= 4:
        move_4(target, source)
        move_4(target + nbytes - 4, source + nbytes - 4)
    elif nbytes >= 2:
        move_2(target, source)
        move_2(target + nbytes - 2, source + nbytes - 2)
    elif nbytes:
        move_1(target, source)


@helper
def copy_long(target: int, source: int, nbytes: int, ahead: int) -> None:
    """Copy a line or more, and prefetch as much `ahead` bytes further on."""
    at = 0
    while at < nbytes - LINE:
        prefetch(source + ahead + at)
        move_line(target + at, source + at)
        at += LINE
    prefetch(source + ahead + at)
    move_line(target + nbytes - LINE, source + nbytes - LINE)
