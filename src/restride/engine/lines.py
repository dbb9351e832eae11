"""The driver of kernels whose next step depends on the data. They work on dense lines, or on pieces of a long one."""

import math
from collections.abc import Sequence
from functools import lru_cache

from ..base import T, derive
from ..dtypes import check_unpacked
from ..kernels.native import KEPT_KERNELS, Code
from ..layout import Layout, dense, memoised, strided
from .cuda.storage import refuse_gpus
from .launching import launch
from .mapping import leaf_for, map_for
from .planning.plan import Launch, Plan, Tables

SMALLEST_PIECE = 1 << 16  # items
_MOST_PIECES = 64
COST_STEP = 1 << 16  # bytes; costs that differ by less share a plan


def as_lines(tensor: T, axis: int | None) -> T:
    """A dense matrix with a row for each line along `axis`, or with one row for all elements. Only read it.

    It is a view where the lines lie so already. Else the engine turns them, faster than a kernel could step along each.
    """
    refuse_gpus((tensor,))
    check_unpacked(tensor._dtype)
    turned, matrix = _lines_of(tensor._layout, axis)
    return derive(tensor if turned.is_contiguous else rearranged(derive(tensor, turned), dense(turned.shape)), matrix)


@memoised
def _lines_of(layout: Layout, axis: int | None) -> tuple[Layout, Layout]:
    if axis is None or not layout.shape:
        return layout, dense((1, layout.numel))
    shape, strides = ((*each[:axis], *each[axis + 1 :], each[axis]) for each in (layout.shape, layout.strides))
    return strided(shape, strides), dense((math.prod(shape[:-1]), shape[-1]))


def from_lines(lines: T, layout: Layout, axis: int) -> T:
    """New dense lines, as a tensor in a dense `layout` in which they run along `axis`."""
    turned, _ = _lines_of(layout, axis)
    if turned.is_contiguous:
        return derive(lines, layout)
    return derive(rearranged(derive(lines, dense(turned.shape)), turned), layout)


def rearranged(tensor: T, layout: Layout) -> T:
    """The same values in a dense `layout`. It is a step of an operation, and no copy to a trace."""
    return map_for(leaf_for(0, tensor._dtype), layout, tensor._dtype, [tensor]).new(type(tensor), (tensor,))


def pieces_of(length: int, at_least: int = 1) -> tuple[int, int]:
    """The size of the pieces in which threads take a long line, and their number. The threads decide neither."""
    size = -(-max(-(-length // _MOST_PIECES), at_least) // SMALLEST_PIECE) * SMALLEST_PIECE
    return size, -(-length // size)


def run_units(
    kernel: Code,
    frame: Sequence[int],
    units: int,
    cost: int,
    scratch_bytes: int = 0,
    written: int = 0,
    is_copy: bool = False,
) -> None:
    """Call `kernel(0, frame, scratch, first, last)` over `range(units)`. It takes as long as copying `cost` bytes.

    The caller keeps alive whatever the frame points to. A trace is told the bytes of results that are `written`.
    """
    launch(plan_of_units(kernel, "n" * len(frame), units, cost & -COST_STEP, scratch_bytes), frame, written, is_copy)


@lru_cache(maxsize=KEPT_KERNELS)
def plan_of_units(kernel: Code, codes: str, units: int, cost: int, scratch_bytes: int) -> Plan:
    tables = Tables()
    tables.reserve(scratch_bytes)
    return Plan(codes, tables, [Launch(tables.keep_kernel(kernel), 0, units, cost)])
