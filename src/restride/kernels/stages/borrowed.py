"""The stage that runs one of NumPy's own inner loops over buffers, with no Python in between.

Its places are the result and then the arguments, each of `width` dense items. Its one target cell is the address of
the loop, and its one source cell that of the loop's own data.
"""

import ctypes
from functools import cache

import numpy as np

from ..native import emitted
from ..number_formats import Format
from ..program import Visit
from ..simd import Integer


class _Ufunc(ctypes.Structure):
    """The start of `PyUFuncObject`, which is part of NumPy's public C interface."""

    _fields_ = (
        ("head", ctypes.c_byte * object.__basicsize__),
        *((name, ctypes.c_int) for name in ("nin", "nout", "nargs", "identity")),
        *((name, ctypes.POINTER(ctypes.c_ssize_t)) for name in ("functions", "data")),
        ("ntypes", ctypes.c_int),
    )


@cache
def numpy_loop(name: str, formats: tuple[Format, ...]) -> tuple[int, int]:
    """The loop of a ufunc for these arguments and this result, and the loop's own data."""
    ufunc = getattr(np, name)
    fields = _Ufunc.from_address(id(ufunc))
    if (fields.nin, fields.nout, fields.ntypes) != (ufunc.nin, ufunc.nout, ufunc.ntypes):
        raise RuntimeError(f"restride: NumPy {np.__version__} does not lay out its ufuncs as its C interface says")
    wanted = [np.dtype(f"{format.kind[0]}{format.itemsize}") for format in formats]
    index = [[np.dtype(code) for code in types.replace("->", "")] for types in ufunc.types].index(wanted)
    return fields.functions[index], fields.data[index] if fields.data else 0


@emitted
def loop_runner(arguments: int, *, stage: Integer, slots: Integer) -> None:
    visit = Visit(stage, slots)
    starts, steps, count = (stage.reserve(8 * (arguments + 1)) for _ in range(3))
    count.set_entry(0, visit.width)
    for operand, place in enumerate(map(visit.place, [*range(1, arguments + 1), 0])):  # NumPy wants the result last
        starts.set_entry(operand, place.line(0))
        steps.set_entry(operand, place.step)
    visit.target_cells.entry(0).call(starts, count, steps, visit.source_cells.entry(0))
