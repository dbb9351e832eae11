"""Raw memory for kernels: tables, records, short copies, and calls through an address."""

import ctypes
import struct
import sys
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from .flow import cases, loop
from .simd import I64, LINE, Integer, emitter

_OBJECT_HEADER = object.__basicsize__  # in NumPy's C interface, the address of the data comes right after it
BYTES_HEADER = sys.getsizeof(b"") - 1
"""The contents of a `bytes` lie this far past its `id`, in CPython, the only Python that Numba runs on."""


def table_of(integers: Sequence[int]) -> bytes:
    """A table for `entry` to read."""
    return struct.pack(f"{len(integers)}q", *integers)


@emitter
def entry(table: Integer, index: Integer) -> Integer:
    """`table[index]`, for the address of a table of 64-bit integers."""
    return table.entry(index)


def address_of(array: NDArray[Any]) -> int:
    """The address of an array's data, in a tenth of the time that `array.ctypes.data` takes."""
    return ctypes.c_ssize_t.from_address(id(array) + _OBJECT_HEADER).value


@emitter
def set_entry(table: Integer, index: Integer, value: Integer) -> None:
    table.set_entry(index, value)


@emitter
def lesser(a: Integer, b: Integer) -> Integer:
    """`min`, which Numba would compile anew for each kernel."""
    return a.at_most(b)


def reserver(entries: int) -> Callable[..., Any]:
    """An intrinsic `reserve(0)` that gives the address of a table on the kernel's stack."""

    @emitter
    def reserve(anchor: Integer) -> Integer:
        return anchor.reserve(8 * entries)

    return reserve


def _declare_integers(_context: Any, address: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], I64.as_pointer())

    return types.CPointer(types.int64)(types.int64), generate


integers_at = intrinsic(_declare_integers)
"""`integers_at(address)` is a table that can be indexed."""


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


def move_piece(target: Integer, source: Integer, piece: int, nbytes: Integer | None = None) -> None:
    """Copy one piece, or `nbytes` as two that may overlap in the middle."""
    for start in [target.like(0)] if nbytes is None else [target.like(0), nbytes - piece]:
        (target + start).store((source + start).load("u8", piece))


def move_short(target: Integer, source: Integer, nbytes: Integer, piece: int = LINE // 2) -> None:
    """Copy less than two pieces."""
    for fits in cases(nbytes >= piece):
        if fits:
            move_piece(target, source, piece, nbytes)
        elif piece > 1:
            move_short(target, source, nbytes, piece // 2)


def move_long(target: Integer, source: Integer, nbytes: Integer, ahead: Integer) -> None:
    """Copy a line or more, and prefetch as much `ahead` bytes further on."""

    def move_line(at: Integer) -> None:
        (source + ahead + at).prefetch()
        move_piece(target + at, source + at, LINE)

    for at in loop(nbytes - LINE, LINE):
        move_line(at)
    move_line(nbytes - LINE)


def move(target: Integer, source: Integer, nbytes: Integer, ahead: Integer) -> None:
    """Copy any number of bytes."""
    for is_short in cases(nbytes < LINE):
        if is_short:
            move_short(target, source, nbytes)
        else:
            move_long(target, source, nbytes, ahead)


@emitter
def copy_short(target: Integer, source: Integer, nbytes: Integer) -> None:
    move_short(target, source, nbytes)


copy_long = emitter(move_long)
