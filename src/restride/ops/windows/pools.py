"""Maxima and means over windows, for any number of axes."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase
from ...interop.numpy_views import Array
from ...kernels.expressions.nodes import where
from ...kernels.number_formats import INT32
from ...layout import contiguous_format, memoised, memory_format
from ..indexing.gathers import index_select
from ..movement.copies import cast
from ..pointwise.arithmetic import div
from ..reduce.extrema import amax
from ..reduce.reduction import check_ordered, reduction
from ..reduce.totals import sum
from ..rules import folds
from ..scatters.along_an_axis import index_fill_
from ..values.numpy_arithmetic import as_result, compute_dtype
from ..views.shapes import flatten, movedim
from ..views.slices import unfold
from .patches import Slide, windows

_COST_OF_A_PASS = 8  # in taps, for each of its results


class Bins(NamedTuple):
    """`count` windows that share an axis of this `length` as evenly as whole positions can."""

    count: int  # type: ignore[assignment]
    length: int

    @property
    def bounds(self) -> tuple[Array, Array]:
        edges = np.arange(self.count + 1) * self.length
        return edges[:-1] // self.count, -(-edges[1:] // self.count)


Pool = Slide | Bins
"""The windows along one axis."""

_Reduce = Callable[[list[T], tuple[int, ...]], list[T]]


def even_pool(length: int, count: int) -> Pool:
    return Bins(count, length) if length % count else Slide(length // count, length // count, 0, 1, count, 0)


def maxima(input: T, pools: Sequence[Pool], format: memory_format) -> T:
    """The largest value of each window along the last axes. NaN wins."""
    (peaks,) = _pooled([input], [_lowest(input._dtype)], pools, format, lambda each, taps: [amax(each[0], taps)])
    return peaks


def maxima_and_places(input: T, pools: Sequence[Pool], format: memory_format) -> tuple[T, T]:
    """`maxima`, and where each lies in the flattened last axes: the first among equals, but the last NaN."""
    check_ordered(input._dtype, NotImplementedError)
    lengths = input._layout.shape[-len(pools) :]
    kind = dtypes.int32 if math.prod(lengths) < INT32.largest else dtypes.int64  # narrower lanes are faster
    places = as_result(
        type(input), np.arange(math.prod(lengths), dtype=dtypes.numpy_dtype(kind)).reshape(1, *lengths), kind
    )

    def choose(patches: list[T], taps: tuple[int, ...]) -> list[T]:
        over = reduction(patches[0], taps, False, None, False)
        return over.reducer(_first_peak(input._dtype, kind), patches[1]._layout).all_new(type(input), patches)

    nowhere = int(kind._format.largest) - 1  # a fold starts from the largest, and a border must still win over that
    peaks, places = _pooled([input, places], [_lowest(input._dtype), nowhere], pools, format, choose)
    return peaks, cast(places, dtypes.int64)


@memoised
def _first_peak(dtype: dtypes.dtype, kind: dtypes.dtype) -> engine.Summary:
    """The place of a NaN is complemented meanwhile, so that the last is the lowest."""
    value, place = engine.leaf_for(0, dtype), engine.leaf_for(1, kind)
    if dtype.is_floating_point:
        place = where(np.isnan(value.to(compute_dtype(dtype)._format)), ~place, place)
    folded = folds.first_extreme(value, place, is_largest=True, with_value=True)
    first, peak = folded.values
    return folded.giving(dtype, (peak, dtype), (where(first < 0, ~first, first), kind), beside=[kind])


def _lowest(dtype: dtypes.dtype) -> float:
    return -math.inf if dtype._format.is_inexact else int(dtype._format.lowest)


def means(
    input: T, pools: Sequence[Pool], format: memory_format, with_padding: bool = False, divisor: int | None = None
) -> T:
    """The sum of each window along the last axes, over `divisor` or else over the number of its positions."""
    dtype, wide = input._dtype, compute_dtype(input._dtype)
    (totals,) = _pooled([input], [0], pools, format, lambda each, taps: [sum(each[0], taps, dtype=wide)])
    divisors = divisor or _divisors(pools, input._layout.shape[-len(pools) :], with_padding, wide)
    return cast(div(totals, divisors, rounding_mode=None if dtype.is_floating_point else "trunc", out=totals), dtype)


def _divisors(
    pools: Sequence[Pool], lengths: Sequence[int], with_padding: bool, dtype: dtypes.dtype
) -> TensorBase | int:
    counts: Any = 1
    for later, pool, length in zip(range(len(pools))[::-1], pools, lengths):
        if isinstance(pool, Bins):
            starts, stops = pool.bounds
        elif pool.overhang or (pool.padding and not with_padding):
            starts, margin = np.arange(pool.count) * pool.stride - pool.padding, pool.padding if with_padding else 0
            starts, stops = np.maximum(starts, -margin), np.minimum(starts + pool.size, length + margin)
        else:
            counts = counts * pool.size
            continue
        counts = counts * (stops - starts).reshape(-1, *[1] * later)
    return counts if isinstance(counts, int) else as_result(TensorBase, counts, dtype)


def _pooled(
    tensors: list[T], borders: Sequence[float], pools: Sequence[Pool], format: memory_format, reduce: _Reduce[T]
) -> list[T]:
    """Reduce the windows of some tensors together. A tensor's border is the value that changes no result."""
    rank, lengths = len(pools), tensors[0]._layout.shape[-len(pools) :]
    if is_channels_last := format is not contiguous_format:  # the results of a reduction are contiguous
        tensors = [movedim(tensor, -rank - 1, -1) for tensor in tensors]
    for axes in _rounds(tuple(pools), lengths):
        chosen = [pools[axis] if axis in axes else None for axis in range(rank + is_channels_last)]
        patches = [_patches(tensor, chosen, border) for tensor, border in zip(tensors, borders)]
        tensors = reduce(patches, tuple(range(-len(chosen), 0)))
    return [movedim(tensor, -1, -rank - 1) for tensor in tensors] if is_channels_last else tensors


@memoised
def _rounds(pools: tuple[Pool, ...], lengths: tuple[int, ...]) -> list[Sequence[int]]:
    """The axes that each pass pools: all at once, or one at a time if that reads less. Those that grow go last."""
    order = sorted(range(len(pools)), key=lambda axis: pools[axis].count > lengths[axis])
    if len(slides := [pool for pool in pools if isinstance(pool, Slide)]) == len(pools):
        shape, apart = list(lengths), 0
        for axis in order:
            shape[axis] = slides[axis].count
            apart += math.prod(shape) * (slides[axis].size + _COST_OF_A_PASS)
        together = math.prod(shape) * (math.prod(slide.size for slide in slides) + _COST_OF_A_PASS)
        if together <= apart and all(slide.padding <= length for slide, length in zip(slides, lengths)):
            return [order]
    return [[axis] for axis in order]


def _patches(tensor: T, pools: Sequence[Pool | None], border: float) -> T:
    """`windows`. An axis without a pool has a window at each position."""
    slides = []
    for axis, pool in enumerate(pools, -len(pools)):
        length = tensor._layout.shape[axis]
        if pool is None:
            slide = Slide(1, 1, 0, 1, length, 0)
        elif isinstance(pool, Bins):
            tensor, slide = _side_by_side(tensor, axis, pool, border)
        else:
            slide = _trimmed(pool, length)
        slides.append(slide)
    return windows(tensor, slides, border)


def _side_by_side(tensor: T, axis: int, bins: Bins, border: float) -> tuple[T, Slide]:
    """A copy in which the bins follow one another, each filled up with `border` to the size of the largest."""
    starts, stops = bins.bounds
    size = int((stops - starts).max())
    firsts = np.minimum(starts, bins.length - size)
    runs = movedim(unfold(tensor, axis, size, 1), -1, axis)
    copy = flatten(index_select(runs, axis - 1, as_result(TensorBase, firsts, dtypes.int64)), axis - 1, axis)
    positions = firsts[:, None] + np.arange(size)
    if len(spare := np.flatnonzero((positions < starts[:, None]) | (positions >= stops[:, None]))):
        index_fill_(copy, axis, as_result(TensorBase, spare, dtypes.int64), border)
    return copy, Slide(size, size, 0, 1, bins.count, 0)


@memoised
def _trimmed(slide: Slide, length: int) -> Slide:
    """Windows over the same elements, with borders no more than a few times as long as the axis."""
    size, stride, padding, dilation, count, _ = slide
    if count == 2 and (excess := min(stride, padding) - length) > 0:  # both begin or end far outside
        size, stride, padding = size - excess, stride - excess, padding - excess
    first = max((padding - (count - 1) * stride) // dilation, 0)
    last = max(min((padding + length - 1) // dilation, size - 1), first)
    return Slide(last - first + 1, stride, padding - first * dilation, dilation, count, 0)
