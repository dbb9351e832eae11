"""Filling any tensor with a draw. As in PyTorch, items take their numbers in the order in which they lie in memory."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, address, blank, derive, pinned
from ...kernels.random.variates import GROUP
from ...layout import MAX_INDEX, Layout, dense, memoised, memory_order, strided
from ...scope import CPU
from ...support.arguments import as_int
from ...support.errors import refusal
from ..rules.scalars import as_int64
from ..values.numpy_arithmetic import NARROW_FLOATS, blocks_of, compute_dtype, quietly
from ..views.reinterpret import view_as_real
from ..views.slices import sliced
from . import laws
from .streams import words_of

_LEAST_WIDE_RANGE = 2**28  # from so many integers on, PyTorch takes a word of 64 bits


def fill(
    target: T, draw: engine.Draw, numbers: Sequence[float], generator: object, given: TensorBase | None = None
) -> T:
    """The target has passed `check_writable`. What is `given` has its shape, and lies apart or is its alias."""
    with (words := words_of(generator)).lock:
        _fill(target, draw, numbers, words, given)
    return target


def _fill(
    target: TensorBase,
    draw: engine.Draw,
    numbers: Sequence[float],
    words: engine.WordSource,
    given: TensorBase | None = None,
) -> None:
    layout, storage = target._layout, target._storage
    if given is None and layout.is_contiguous and storage.device is CPU:
        return draw.write(words, storage._address + target._offset * target._dtype.itemsize, layout.numel, numbers)
    operands = [pinned(each) for each in (target, given) if each is not None]
    target, *inputs = ordered = list(map(derive, operands, _in_memory_order(*[each._layout for each in operands])))
    is_direct = all(each._layout.is_contiguous for each in ordered) and storage.device is CPU
    for key in [()] if is_direct else blocks_of(target._layout.shape, 1):
        part, lines = sliced(target, key), [engine.as_lines(sliced(each, key), None) for each in inputs]
        is_in_place = part._layout.is_contiguous and storage.device is CPU
        drawn = part if is_in_place else blank(TensorBase, dense(part._layout.shape), part._dtype)
        draw.write(words, address(drawn), drawn._layout.numel, numbers, *map(address, lines))
        if drawn is not part:
            engine.transfer(part, drawn)
    return None


@memoised
def _in_memory_order(*layouts: Layout) -> list[Layout]:
    """Outermost first. Contiguous items become one axis, so that every block but the last holds whole groups."""
    order = memory_order(layouts[0].shape, *[layout.strides for layout in layouts])[::-1]
    turned = [
        strided(*([each[axis] for axis in order] for each in (layout.shape, layout.strides))) for layout in layouts
    ]
    return [dense((layout.numel,)) for layout in turned] if all(each.is_contiguous for each in turned) else turned


def fill_uniform(target: T, low: float, high: float, generator: object) -> T:
    if not target._dtype.is_complex:
        return fill(target, laws.uniform(target._dtype), (low, high), generator)
    fill_uniform(view_as_real(target), low, high, generator)
    return target


def fill_normal(target: T, mean: float, deviation: float, generator: object) -> T:
    """PyTorch has one method for a group or more of contiguous items, and another for the rest."""
    layout, dtype, numbers = target._layout, target._dtype, (mean, deviation)
    if dtype.is_complex:
        fill_normal(view_as_real(target), mean, deviation / math.sqrt(2), generator)
        return target
    is_paired = layout.numel < GROUP or not layout.is_contiguous
    draw, rest = laws.normal(dtype, is_paired), layout.numel % GROUP
    if is_paired or not rest:
        return fill(target, draw, numbers, generator)
    # The last group overlaps the one before it. Only float32 and float64 first use words for the rest.
    with (words := words_of(generator)).lock:
        _fill(derive(target, dense((layout.numel - rest * (dtype in NARROW_FLOATS),))), draw, numbers, words)
        _fill(derive(target, dense((GROUP,)), layout.numel - GROUP), draw, numbers, words)
    return target


def fill_integers(target: T, low: Any, high: Any, generator: object) -> T:
    """From `low` up to but not including `high`."""
    return fill(target, *_integers(target._dtype, as_int("low", low), as_int("high", high)), generator)


def fill_any_integers(target: T, low: int | None, generator: object) -> T:
    """From `low`, or else from 0, up to the last before the dtype's first gap."""
    dtype, format = target._dtype, target._dtype._format
    largest = 2 << format.mantissa if format.is_inexact else min(int(format.largest), MAX_INDEX)
    if low is None:
        draw = laws.integers(dtype, is_wide=format.bits == 64, fits_int32=format.bits < 64)
        return fill(target, draw, (0, as_int64(largest + 1)), generator)
    if low == -(2**63) and format.lowest <= low:
        return fill(target, laws.integers(dtype, is_wide=True, fits_int32=False), (0, 0), generator)
    return fill(target, *_integers(dtype, low, largest + 1), generator)


@memoised
def _integers(dtype: dtypes.dtype, low: int, high: int) -> tuple[engine.Draw, tuple[int, int]]:
    format = dtype._format
    lowest, largest = max(format.lowest, -(2**63)), min(format.largest, MAX_INDEX if format.is_inexact else math.inf)
    if low >= high:
        raise refusal(RuntimeError, f"low must be less than high, got low {low} and high {high}")
    if low < lowest or high > largest + 1:
        raise refusal(RuntimeError, f"{dtype} holds integers from {lowest} to {largest}, got low {low} and high {high}")
    first, end = low, high
    if dtype.is_floating_point:  # PyTorch moves a bound inward if its neighbour rounds to the other side of it
        nearest, spacing = _nearest(low + 1, dtype)
        first = nearest + spacing if nearest < low else low
        nearest, spacing = _nearest(high - 1, dtype)
        end = nearest - spacing if high <= nearest <= MAX_INDEX else high
        if first >= end:
            raise refusal(RuntimeError, f"{dtype} holds too few integers from low {low} up to high {high}")
    draw = laws.integers(dtype, is_wide=end - first >= _LEAST_WIDE_RANGE, fits_int32=first >= -(2**31) and end <= 2**31)
    return draw, (as_int64(first), as_int64(end - first))


@quietly()
def _nearest(number: int, dtype: dtypes.dtype) -> tuple[int, int]:
    """The nearest float, and how far apart the floats are around the number."""
    wide = np.array(min(number, MAX_INDEX)).astype(dtypes.numpy_dtype(compute_dtype(dtype)))
    spacing = 1 << max(number.bit_length() - dtype._format.mantissa - 1, 0)
    return int(wide.astype(dtypes.numpy_dtype(dtype))), spacing
