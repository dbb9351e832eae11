"""Convolutions of real tensors whose arguments have been checked: a batch, channels, and then the axes of space."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, blank, derive
from ...engine import Border, Taps
from ...interop.numpy_views import as_array, as_bits
from ...kernels.expressions.nodes import item
from ...layout import Layout, contiguous_format, dense, memoised, memory_format, strided
from ..movement.copies import cast
from ..pointwise.arithmetic import add
from ..values.numpy_arithmetic import as_result, compute_dtype
from ..views.shapes import reshape, view
from ..views.slices import WHOLE, sliced
from .separating import factors_of

_COST_OF_A_PHASE = 8  # taps
_COST_OF_SEPARATING = 1 << 22  # taps of one result


class Convolution(NamedTuple):
    """For each axis of space: the taps, the padding before the input, and the number of results."""

    groups: int
    taps: tuple[Taps, ...]
    padding: tuple[int, ...]
    sizes: tuple[int, ...]


def _working(dtype: dtypes.dtype) -> dtypes.dtype:
    return dtypes.int32 if not dtype.is_floating_point and dtype.itemsize < 4 else compute_dtype(dtype)


def convolved(
    input: T, weight: TensorBase, bias: TensorBase | None, how: Convolution, dtype: dtypes.dtype, format: memory_format
) -> T:
    """Nothing is empty."""
    (batch, _, *lengths), (outputs, channels, *_) = input._layout.shape, weight._layout.shape
    working, layout = _working(input._dtype), dense((batch, outputs, *how.sizes), format)
    grouped = _grouped(layout, how.groups)
    weights, phases = _in_phases(engine.as_lines(cast(weight, working), None), weight._layout.shape, how, layout.numel)
    borders = tuple(Border(length, zeros=zeros) for length, zeros in zip(lengths, how.padding))
    core = engine.Filter(grouped.shape, working, channels, how.taps, borders, phases, _are_alike(weight, how.groups))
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
    weights: TensorBase, shape: Sequence[int], how: Convolution, results: int
) -> tuple[TensorBase, tuple[tuple[int, ...], ...]]:
    """Dense weights, and the axes of each sum. It takes one axis at a time where that gives the same, sooner."""
    outputs, channels, *sides = shape
    axes = [axis for axis, taps in enumerate(how.taps) if taps.size > 1 or taps.stride > 1]
    saved = math.prod(sides) - sum(sides[axis] + _COST_OF_A_PHASE for axis in axes[1:]) - max(sides)
    if (
        channels == 1
        and outputs == how.groups
        and weights._dtype.is_floating_point
        and saved * results >= _COST_OF_SEPARATING
    ):
        kernels = as_array(weights).reshape(outputs, *(sides[axis] for axis in axes))
        if factors := factors_of(kernels):
            return as_result(TensorBase, np.concatenate(factors, 1), weights._dtype), tuple((axis,) for axis in axes)
    return weights, (tuple(range(len(sides))),)


class _Comb(NamedTuple):
    """Of a transposed convolution along one axis: the taps `first + kind + tooth * period`.

    Those of one kind reach the same remainder of the result's positions, where they act as an ordinary convolution.
    """

    first: int
    kinds: int
    teeth: int
    period: int


def _combs(taps: Taps) -> Iterator[_Comb]:
    teeth, longer = divmod(taps.size, period := taps.stride // math.gcd(taps.stride, taps.dilation))
    combs = _Comb(0, longer, teeth + 1, period), _Comb(longer, period - longer, teeth, period)
    return (comb for comb in combs if comb.kinds and comb.teeth)


def spread(
    input: T, weight: TensorBase, bias: TensorBase | None, how: Convolution, dtype: dtypes.dtype, format: memory_format
) -> T:
    """The transposed convolution. Its padding is what is cropped before the result."""
    (batch, _, *lengths), outputs = input._layout.shape, weight._layout.shape[1] * how.groups
    reaches = list(map(Taps.reach, how.taps, lengths))
    sizes = [max(reach, start + size) for reach, start, size in zip(reaches, how.padding, how.sizes)]
    has_gaps = sizes != reaches or any(
        taps.stride > 1 and (taps.dilation > 1 or taps.size < taps.stride) for taps in how.taps
    )
    whole = blank(type(input), dense((batch, outputs, *sizes), format), _working(input._dtype), zeroed=has_gaps)
    for combs in itertools.product(*map(_combs, how.taps)):
        _spread_combs(whole, input, weight, how, combs)
    shown = sliced(whole, (WHOLE, WHOLE, *(slice(start, start + size) for start, size in zip(how.padding, how.sizes))))
    if bias is None and shown._layout.shape == whole._layout.shape:
        return cast(whole, dtype)
    result = blank(type(input), dense(shown._layout.shape, format), dtype)
    if bias is not None:
        return add(shown, view(bias, -1, *[1] * len(lengths)), out=result)
    engine.copy(result, shown)
    return result


def _spread_combs(
    whole: TensorBase, input: TensorBase, weight: TensorBase, how: Convolution, combs: Sequence[_Comb]
) -> None:
    (channels, outputs, *_), (channel_step, output_step, *steps) = weight._layout.shape, weight._layout.strides
    channels //= how.groups
    kinds, teeth = [comb.kinds for comb in combs], [comb.teeth for comb in combs]
    backward = [-comb.period * step for comb, step in zip(combs, steps)]
    layout = strided(
        (how.groups, outputs, *kinds, channels, *teeth),
        (channels * channel_step, output_step, *steps, channel_step, *backward),
    )
    last_teeth = sum((comb.first + (comb.teeth - 1) * comb.period) * step for comb, step in zip(combs, steps))
    kernels = reshape(derive(weight, layout, last_teeth), -1, channels, *teeth)

    taps = tuple(Taps(comb.teeth, 1, each.dilation * comb.period // each.stride) for comb, each in zip(combs, how.taps))
    padding = tuple(each.reach(1) - 1 for each in taps)
    sizes = tuple(map(Taps.reach, taps, input._layout.shape[2:]))
    parts = convolved(
        input, kernels, None, Convolution(how.groups, taps, padding, sizes), whole._dtype, contiguous_format
    )

    outer, inner = whole._layout.strides[:2], list(zip(how.taps, whole._layout.strides[2:]))
    strides = *outer, *(each.dilation * step for each, step in inner), *(each.stride * step for each, step in inner)
    places = strided((*whole._layout.shape[:2], *kinds, *sizes), strides)
    start = sum(comb.first * each.dilation * step for comb, (each, step) in zip(combs, inner))
    engine.copy(derive(whole, places, start), view(parts, places.shape))
