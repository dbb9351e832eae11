"""Reductions over windows of an image."""

import math
from typing import Any, Literal, overload

import numpy as np

from ... import dtypes
from ...base import T, TensorBase
from ...layout import MAX_INDEX
from ...support.arguments import Ints, as_int
from ...support.errors import refusal
from ..indexing.masks import where
from ..movement.copies import cast
from ..pointwise.arithmetic import div
from ..pointwise.comparisons import eq, isnan
from ..reduce.extrema import amax, amin
from ..reduce.totals import sum
from ..rules.result_layout import suggested_format
from ..values.numpy_arithmetic import as_result, compute_dtype
from ..views.slices import sliced
from .patches import Slide, slides_over, windows

_WINDOW = -2, -1


@overload
def max_pool2d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: Literal[False] = False,
) -> T: ...
@overload
def max_pool2d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    *,
    return_indices: Literal[True],
) -> tuple[T, T]: ...
@overload
def max_pool2d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> T | tuple[T, T]: ...
def max_pool2d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> T | tuple[T, T]:
    """The largest value of each window, and on request its position in the flattened plane. NaN wins."""
    slides, format = _slides(input, kernel_size, stride, padding, dilation, ceil_mode), suggested_format(input._layout)
    patches = windows(input, slides, -math.inf if input._dtype.is_floating_point else int(input._dtype._format.lowest))
    peaks = cast(amax(patches, _WINDOW), input._dtype, format)
    if not return_indices:
        return peaks
    plane = input._layout.shape[-2:]
    places = windows(
        as_result(type(input), np.arange(math.prod(plane)).reshape(plane), dtypes.int64), slides, MAX_INDEX
    )
    first_peak = amin(where(eq(patches, sliced(peaks, (..., None, None))), places, MAX_INDEX), _WINDOW)
    last_nan = amax(where(isnan(patches), places, 0), _WINDOW)
    return peaks, cast(where(isnan(peaks), last_nan, first_peak), dtypes.int64, format)


def avg_pool2d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> T:
    """The mean of each window. The padding is zeros, which count unless `count_include_pad` is false."""
    slides, dtype = _slides(input, kernel_size, stride, padding, 1, ceil_mode), input._dtype
    if not dtype.is_floating_point and dtype is not dtypes.int64:
        raise refusal(NotImplementedError, f"expected a floating-point dtype or int64, got {dtype}")
    divisor: TensorBase | int
    if divisor_override is None:
        down, across = (_counts(*axis, count_include_pad) for axis in zip(slides, input._layout.shape[-2:]))
        divisor = as_result(TensorBase, np.outer(down, across), compute_dtype(dtype))
    elif not (divisor := as_int("divisor_override", divisor_override)):
        raise refusal(RuntimeError, "divisor_override cannot be 0")
    totals = sum(windows(input, slides, 0), _WINDOW, dtype=compute_dtype(dtype))
    means = div(totals, divisor, rounding_mode=None if dtype.is_floating_point else "trunc", out=totals)
    return cast(means, dtype, suggested_format(input._layout))


def _slides(
    input: TensorBase, size: Ints, stride: Ints | None, padding: Ints, dilation: Ints, ceil_mode: bool
) -> list[Slide]:
    slides = slides_over(input, size, size if stride in (None, (), []) else stride, padding, dilation, ceil_mode)
    if any(slide.padding > slide.size // 2 for slide in slides):
        raise refusal(RuntimeError, f"padding is at most half of kernel_size {size}, got {padding}")
    return slides


def _counts(slide: Slide, length: int, with_padding: bool) -> Any:
    """How many positions of each window count."""
    starts, margin = np.arange(slide.count) * slide.stride - slide.padding, slide.padding if with_padding else 0
    return np.minimum(starts + slide.size, length + margin) - np.maximum(starts, -margin)
