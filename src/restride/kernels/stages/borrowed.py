"""The stage that runs one of NumPy's own inner loops over buffers, with no Python in between.

Its places are the result and then the `height` arguments, each of `width` dense items.
"""

import ctypes
from collections.abc import Sequence
from functools import cache

import numpy as np

from ..addresses import call, entry, reserver, set_entry
from ..jit import kernel
from ..number_formats import Format
from ..program import item_step, line_start, read_stage

_MOST_OPERANDS = 3
_reserve = reserver(_MOST_OPERANDS)


class _Ufunc(ctypes.Structure):
    """The start of `PyUFuncObject`, which is part of NumPy's public C interface."""

    _fields_ = (
        ("head", ctypes.c_byte * object.__basicsize__),
        *((name, ctypes.c_int) for name in ("nin", "nout", "nargs", "identity")),
        *((name, ctypes.POINTER(ctypes.c_ssize_t)) for name in ("functions", "data")),
        ("ntypes", ctypes.c_int),
    )


@cache
def numpy_loop(name: str, formats: tuple[Format, ...]) -> Sequence[int]:
    """The stage's `target_cells`: the loop of a ufunc for these arguments and this result, and the loop's own data."""
    ufunc = getattr(np, name)
    fields = _Ufunc.from_address(id(ufunc))
    if (fields.nin, fields.nout, fields.ntypes) != (ufunc.nin, ufunc.nout, ufunc.ntypes):
        raise RuntimeError(f"restride: NumPy {np.__version__} does not lay out its ufuncs as its C interface says")
    wanted = [np.dtype(f"{format.kind[0]}{format.itemsize}") for format in formats]
    index = [[np.dtype(code) for code in types.replace("->", "")] for types in ufunc.types].index(wanted)
    return fields.functions[index], fields.data[index] if fields.data else 0


@kernel()
def run_numpy_loop(address: int, slots: int) -> None:
    stage = read_stage(address, 0)
    starts, steps, count = _reserve(0), _reserve(0), _reserve(0)
    set_entry(count, 0, stage.width)
    for operand in range(stage.height + 1):
        place = (operand + 1) % (stage.height + 1)  # NumPy wants the result last
        set_entry(starts, operand, line_start(address, slots, place, 0))
        set_entry(steps, operand, item_step(address, slots, place))
    call(entry(stage.target_cells, 0), (starts, count, steps, entry(stage.target_cells, 1)))
