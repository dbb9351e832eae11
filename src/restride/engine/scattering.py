"""The pass that writes a tensor at the positions which another lists."""

from array import array
from collections.abc import Sequence
from itertools import chain
from operator import mul
from typing import NamedTuple

from ..base import TensorBase, address
from ..kernels.number_formats import Format
from ..kernels.scatter import How, Loop, Rows, Scattering, Writing, scatterer
from ..layout import Layout, expanded, may_overlap_itself, memoised
from ..support.machine import CACHES
from .cuda.storage import refuse_gpus
from .lines import run_units
from .planning.axes import Axis, coalesce
from .threads import get_num_threads

_COST_OF_A_POSITION = 16  # bytes that could be copied in the time
_LONG_RUN = 1024  # bytes; threads that write shorter ones side by side take each other's cache lines
_LONG_ROW = 128  # bytes; a shorter one is written in the time that it takes to skip it


class Places(NamedTuple):
    """For each element of `shape`, one of `target`: where `strides` lead, and then `stride` on for each of `index`.

    The strides count items, and are 0 on the axes that the index decides. It broadcasts to the shape, and any of its
    values that is not `valid` is skipped. With `from_end`, a negative one first counts from the end.
    """

    target: TensorBase
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    positions: TensorBase
    stride: int
    valid: range
    from_end: bool = False


def scatter(places: Places, source: TensorBase, how: How, factor: TensorBase | None = None) -> bool:
    """The source broadcasts to the places. It and their positions are apart from the target.

    Returns whether all positions were valid.
    """
    target, index = places.target, places.positions
    refuse_gpus((target, index, source))
    numel, itemsize = expanded(source._layout, places.shape).numel, target._dtype.itemsize
    if not numel:
        return True
    is_copy = how in ("copy", "fetch")
    formats = [Format("uint", 8 * itemsize)] * 2 if is_copy else [target._dtype._format, source._dtype._format]
    writing = Writing(how, formats[0], formats[1], index._dtype._format, places.from_end, factor is not None)
    itemsizes = itemsize, source._dtype.itemsize, index._dtype.itemsize
    loops = _loops(places.shape, places.strides, source._layout, index._layout, itemsizes)
    has_rows = loops[-1][1:] in ((itemsize, itemsizes[1], 0), (itemsize, 0, 0))
    rows: Rows = ("dense" if loops[-1].source else "uniform") if has_rows else None
    shared, units = (None, 1) if may_overlap_itself(target._layout) else _sharing(loops, has_rows)
    addresses = address(target), address(source), address(index)
    valid, scale = places.valid, 0 if factor is None else address(factor)
    stride, fault = places.stride * itemsize * (len(valid) > 1), array("q", [0])
    job = Scattering(*addresses, valid.start, len(valid), stride, units, scale, fault.buffer_info()[0])
    cost = 2 * numel * itemsize + numel // (loops[-1].size if has_rows else 1) * _COST_OF_A_POSITION
    kernel = scatterer(writing, len(loops), shared, rows, not rows and len(valid) * abs(stride) > CACHES[2])
    run_units(kernel, (*job, *chain.from_iterable(loops)), units, cost, written=numel * itemsize, is_copy=is_copy)
    return not fault[0]


@memoised
def _loops(
    shape: tuple[int, ...], strides: tuple[int, ...], source: Layout, index: Layout, itemsizes: tuple[int, ...]
) -> Sequence[Loop]:
    """The fewest that visit the elements in the same order."""
    operands = strides, expanded(source, shape).strides, expanded(index, shape).strides
    axes = [Axis(size, *map(mul, steps, itemsizes)) for size, *steps in zip(shape, *operands) if size > 1]
    return [Loop(*axis) for axis in coalesce(axes[::-1])[::-1]] or [Loop(1, 0, 0, 0)]


def _sharing(loops: Sequence[Loop], has_rows: bool) -> tuple[int | None, int]:
    """The axis that threads share, or `None` for the positions, and the number of units."""
    for axis, each in enumerate(loops):
        if (runs := min(each.size, each.size * abs(each.target) // _LONG_RUN)) > 1:
            return axis, runs if axis == 0 else min(runs, get_num_threads())
    return None, get_num_threads() if has_rows and loops[-1].size * loops[-1].target >= _LONG_ROW else 1
