"""Lines scaled by a reduction of themselves."""

import math
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from ... import dtypes, engine
from ...base import T, broadcast, expect_tensor
from ...dtypes import DTypeLike
from ...kernels.expressions import nodes
from ...layout import dense, dense_like, memoised
from ...support.arguments import REQUIRED, Ints, dim_or_axis
from ...support.errors import refusal
from ..indexing.masks import where
from ..movement.copies import cast, contiguous
from ..pointwise.arithmetic import div, div_, mul, sub, sub_
from ..pointwise.bounds import clamp_min_
from ..pointwise.comparisons import isinf
from ..pointwise.elementary import exp, exp_, log_
from ..rules import folds
from ..rules.out import check_out_dtype, deliver, deliver_exactly
from ..rules.promotion import common_dtype
from ..values.numpy_arithmetic import compute_dtype
from ..views.reinterpret import real
from ..views.shapes import broadcast_tensors
from .extrema import amax
from .reduction import one_axis, reduction
from .rescaling import lies_within
from .statistics import norm
from .totals import sum

_SHRUNK = 2.0**-64  # which changes no digit, and gives the longest line a finite length


def softmax(
    input: T,
    dim: SupportsIndex = REQUIRED,
    dtype: DTypeLike | None = None,
    *,
    out: T | None = None,
    axis: SupportsIndex | None = None,
) -> T:
    """`exp(input)`, scaled to sum to 1 along an axis. It never overflows.

    >>> restride.tensor([1000.0, 1000.0]).softmax(0).tolist()
    [0.5, 0.5]
    """
    return deliver_exactly(_from_the_peak(_shares, input, one_axis(input, dim, axis), dtype), out)


def log_softmax(
    input: T,
    dim: SupportsIndex = REQUIRED,
    dtype: DTypeLike | None = None,
    *,
    out: T | None = None,
    axis: SupportsIndex | None = None,
) -> T:
    """The logarithm of `softmax`, which stays finite where that is 0."""
    return deliver_exactly(_from_the_peak(_log_shares, input, one_axis(input, dim, axis), dtype), out)


def _shares(gaps: T, axis: int) -> T:
    return div_(exp_(gaps), sum(gaps, axis, True))


def _log_shares(gaps: T, axis: int) -> T:
    return sub_(gaps, log_(sum(exp(gaps), axis, True)))


def _from_the_peak(finish: Callable[[T, int], T], input: T, axis: int, requested: Any) -> T:
    dtype = input._dtype if requested is None else dtypes.as_dtype(requested)
    if not input._layout.numel:
        return engine.blank_beside(input, dense(input._layout.shape), dtype)
    if not dtype.is_floating_point:
        raise refusal(NotImplementedError, f"expected a floating-point dtype, got {dtype}; pass dtype=")
    values = contiguous(cast(cast(input, dtype), compute_dtype(dtype)))
    return cast(finish(sub(values, amax(values, axis, True)), axis), dtype)


def logsumexp(
    input: T,
    dim: Ints = REQUIRED,
    keepdim: bool = False,
    *,
    out: T | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """The logarithm of the sum of `exp(input)` over some axes, which never overflows."""
    over = reduction(input, dim_or_axis(dim, axis), keepdim, None, keepdims)
    dtypes.check_unpacked(input._dtype)
    dtype = input._dtype if input._dtype._format.is_inexact else dtypes.get_default_dtype()
    reals = real(input)
    peaks = amax(reals, over.axes, True) if over.count else cast(sum(reals, over.axes, True), reals._dtype)
    result = over.reducer(_log_of_sums(input._dtype, peaks._dtype, dtype), peaks._layout).new(
        type(input), (input, peaks)
    )
    if out is not None:
        check_out_dtype(expect_tensor(out)._dtype, dtype)
    return deliver(result, out)


@memoised
def _log_of_sums(source: dtypes.dtype, of_peaks: dtypes.dtype, dtype: dtypes.dtype) -> engine.Summary:
    value = engine.leaf_for(0, source).to(compute_dtype(dtype)._format)
    peak = engine.leaf_for(1, of_peaks).to(value.parts[0].format)
    shift = nodes.where(np.isinf(peak), 0, peak).to(value.format)
    folded = folds.sums(np.exp(value - shift).parts, is_compensated=dtype._format.mantissa > 32)
    total = nodes.from_parts(*folded.values).to(value.format)
    return folded.giving(source, (np.log(total) + shift, dtype), beside=[of_peaks])


def normalize(input: T, p: float = 2.0, dim: Ints = 1, eps: float = 1e-12, out: T | None = None) -> T:
    """`input` over its `p`-norm along `dim`, or over `eps` where that is larger."""
    lines, lengths = _with_lengths(expect_tensor(input), p, dim, eps)
    if out is None and lengths._dtype is not input._dtype and input._dtype.is_floating_point:
        out = engine.blank_beside(input, dense_like(input._layout, None), input._dtype)
    return div(lines, lengths, out=out)


def _with_lengths(input: T, p: float, dim: Ints, eps: float) -> tuple[T, T]:
    """The lines, shrunk if they are too long to measure, and what to divide their elements by."""
    if input._dtype in dtypes.BYTE_FLOATS:  # which promote to nothing
        input = cast(input, dtypes.float32)
    dtype = dtypes.float32 if input._dtype is dtypes.float16 else None  # it holds neither a long line's length nor eps
    if not lies_within(lengths := norm(input, p, dim, True, dtype=dtype), -1, math.inf):
        input = where(isinf(lengths), mul(input, _SHRUNK), input)
        lengths = norm(input, p, dim, True, dtype=dtype)
    return input, broadcast(clamp_min_(lengths, eps), input._layout.shape)


def cosine_similarity(x1: T, x2: T, dim: SupportsIndex = 1, eps: float = 1e-8) -> T:
    """The cosines of the angles between lines along `dim`. The tensors broadcast."""
    first, second = broadcast_tensors(x1, x2)
    if not (dtype := common_dtype(x1, x2)).is_floating_point or eps < 0:
        raise refusal(RuntimeError, f"expected a floating-point dtype and eps >= 0, got {dtype} and {eps}")
    first, second = (div(*_with_lengths(cast(each, dtype), 2, dim, eps)) for each in (first, second))
    return cast(sum(mul(first, second), dim), dtype)
