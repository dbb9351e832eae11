"""Convolutions of real tensors whose arguments have been checked: a batch, channels, and then the axes of space."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, derive
from ...engine import Border, Taps
from ...interop.numpy_views import as_array, as_bits
from ...kernels.expressions.nodes import item
from ...layout import Layout, memoised, strided
from ..movement.copies import cast
from ..values.numpy_arithmetic import as_result, compute_dtype
from ..views.shapes import view
from .separating import factors_of

_COST_OF_A_PHASE = 8  # taps


class Convolution(NamedTuple):
    """For each axis of space: the taps, the padding before the input, and the number of results."""

    groups: int
    taps: tuple[Taps, ...]
    padding: tuple[int, ...]
    sizes: tuple[int, ...]


def working_dtype(dtype: dtypes.dtype) -> dtypes.dtype:
    return dtypes.int32 if not dtype.is_floating_point and dtype.itemsize < 4 else compute_dtype(dtype)


def convolved(
    input: T, weight: TensorBase, bias: TensorBase | None, how: Convolution, dtype: dtypes.dtype, layout: Layout
) -> T:
    """Sums of weighted neighbours, in a dense `layout`. No tensor is empty, and negative padding crops."""
    lengths, channels = input._layout.shape[2:], weight._layout.shape[1]
    working, grouped = working_dtype(input._dtype), _grouped(layout, how.groups)
    taps = tuple(map(Taps.giving, how.taps, how.sizes))
    weights, phases = _in_phases(engine.as_lines(cast(weight, working), None), weight._layout.shape, how)
    borders = tuple(Border(length, zeros=zeros) for length, zeros in zip(lengths, how.padding))
    core = engine.Filter(grouped.shape, working, channels, taps, borders, phases, _are_alike(weight, how.groups))
    feeds = derive(input, _grouped(input._layout, how.groups)), view(weights, *grouped.shape[1:3], -1)
    total, more = item(0, working._format), []
    if bias is not None:
        total += item(1, bias._dtype._format).to(working._format)
        more.append(view(bias, *grouped.shape[1:3], *[1] * len(lengths)))
    return derive(engine.through(core, feeds, total, more, type(input), grouped, dtype), layout)


def _are_alike(weight: TensorBase, groups: int) -> bool:
    """Whether it has one kernel, for each channel by itself."""
    if groups == 1 or weight._layout.shape[:2] != (groups, 1):
        return False
    kernels = as_bits(weight)
    return bool((kernels == kernels[0]).all())


@memoised
def _grouped(layout: Layout, groups: int) -> Layout:
    (batch, channels, *space), (batch_stride, step, *steps) = layout.shape, layout.strides
    return strided((batch, groups, each := channels // groups, *space), (batch_stride, step * each, step, *steps))


def _in_phases(
    weights: TensorBase, shape: Sequence[int], how: Convolution
) -> tuple[TensorBase, tuple[tuple[int, ...], ...]]:
    """Dense weights, and the axes of each sum. It takes one axis at a time where that gives the same, sooner.

    The input has no say, so that an image has the same bits in any batch, and a crop has those of the whole.
    """
    outputs, channels, *sides = shape
    axes = [axis for axis, taps in enumerate(how.taps) if taps.size > 1 or taps.stride > 1]
    saved = math.prod(sides) - sum(sides[axis] + _COST_OF_A_PHASE for axis in axes[1:]) - max(sides)
    if channels == 1 and outputs == how.groups and weights._dtype.is_floating_point and saved > 0:
        kernels = as_array(weights).reshape(outputs, *(sides[axis] for axis in axes))
        if factors := factors_of(kernels):
            return as_result(TensorBase, np.concatenate(factors, 1), weights._dtype), tuple((axis,) for axis in axes)
    return weights, (tuple(range(len(sides))),)
