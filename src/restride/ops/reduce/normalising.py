"""Lines scaled by a reduction of themselves."""

from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, broadcast, derive, expect_tensor, layout_of
from ...dtypes import DTypeLike
from ...kernels.expressions import nodes
from ...layout import dense, memoised
from ...support.arguments import REQUIRED, Ints, as_ints, dim_or_axis
from ...support.errors import refusal
from ..indexing.masks import where
from ..movement.copies import cast, contiguous
from ..pointwise.arithmetic import div, div_, mul, sub, sub_
from ..pointwise.bounds import clamp_min
from ..pointwise.comparisons import isfinite, isinf
from ..pointwise.elementary import exp, exp_, log_
from ..pointwise.logic import logical_and
from ..rules import folds
from ..rules.out import check_out_dtype, deliver, deliver_exactly
from ..rules.promotion import common_dtype
from ..values.numpy_arithmetic import computable, compute_dtype
from ..views.reinterpret import real
from ..views.shapes import broadcast_tensors
from .extrema import amax
from .reduction import Reduction, one_axis, reduction
from .statistics import mean, norm, std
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
    return deliver_exactly(_from_the_peak(input, one_axis(input, dim, axis), dtype, _shares), out)


def log_softmax(
    input: T,
    dim: SupportsIndex = REQUIRED,
    dtype: DTypeLike | None = None,
    *,
    out: T | None = None,
    axis: SupportsIndex | None = None,
) -> T:
    """The logarithm of `softmax`, which stays finite where that is 0."""
    return deliver_exactly(_from_the_peak(input, one_axis(input, dim, axis), dtype, _log_shares), out)


def _shares(gaps: T, axis: int) -> T:
    return div_(exp_(gaps), sum(gaps, axis, True))


def _log_shares(gaps: T, axis: int) -> T:
    return sub_(gaps, log_(sum(exp(gaps), axis, True)))


@engine.fused
def _from_the_peak(input: T, axis: int, requested: Any, finish: Callable[[T, int], T]) -> T:
    dtype = input._dtype if requested is None else dtypes.as_dtype(requested)
    if not input._layout.numel:
        return engine.blank_beside(input, dense(input._layout.shape), dtype)
    if not dtype.is_floating_point:
        raise refusal(NotImplementedError, f"expected a floating-point dtype, got {dtype}; pass dtype=")
    values = _in_rows(cast(input, dtype))
    return cast(finish(sub(values, amax(values, axis, True)), axis), dtype)


def _in_rows(input: T) -> T:
    """In the dtype to compute in, and with row-major strides even on axes of size 1."""
    return derive(contiguous(cast(input, compute_dtype(input._dtype))), dense(input._layout.shape))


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
    if out is not None:
        check_out_dtype(expect_tensor(out)._dtype, dtype)
    return deliver(_log_of_exponentials(input, over, dtype), out)


@engine.fused
def _log_of_exponentials(input: T, over: Reduction, dtype: dtypes.dtype) -> T:
    reals = real(input)
    peaks = amax(reals, over.axes, True) if over.count else cast(sum(reals, over.axes, True), reals._dtype)
    reducer = over.reducer(_log_of_sums(input._dtype, peaks._dtype, dtype), peaks._layout)
    return reducer.new(type(input), (input, peaks))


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
    shares = _of_unit_lines([expect_tensor(input)], p, dim, eps, lambda lines: cast(lines, input._dtype))
    if out is not None:
        check_out_dtype(expect_tensor(out)._dtype, shares._dtype)
    return deliver(shares, out)


def _of_unit_lines(tensors: Sequence[T], p: float, dim: Ints, eps: float, finish: Callable[..., T]) -> T:
    """`finish` of each tensor over its lengths. If some line is too long to measure, it is shrunk for a second try."""
    tensors = [cast(each, dtypes.float32) if each._dtype in dtypes.BYTE_FLOATS else each for each in tensors]
    result, lengths = _over_lengths(*tensors, p=p, dim=dim, eps=eps, finish=finish)
    if not any(np.isinf(computable(length)).any() for length in lengths):
        return result
    del result
    return _over_lengths(*tensors, p=p, dim=dim, eps=eps, finish=finish, earlier=lengths)[0]


@engine.fused
def _over_lengths(
    *lines: T, p: float, dim: Ints, eps: float, finish: Callable[..., T], earlier: Sequence[T] = ()
) -> tuple[T, list[T]]:
    """One try, and the lengths that it found. Those of an `earlier` try say which lines to shrink."""
    lines = tuple(map(_shrunk, lines, earlier)) or lines
    wider = dtypes.float32 if lines[0]._dtype is dtypes.float16 else None  # for a long line's length, and for eps
    lengths = [norm(each, p, dim, True, dtype=wider) for each in lines]
    floors = [broadcast(clamp_min(length, eps), lines[0]._layout.shape) for length in lengths]
    return finish(*map(div, lines, floors)), lengths


def _shrunk(lines: T, lengths: T) -> T:
    return where(logical_and(isfinite(lines), isinf(lengths)), mul(lines, _SHRUNK), lines)


def cosine_similarity(x1: T, x2: T, dim: SupportsIndex = 1, eps: float = 1e-8) -> T:
    """The cosines of the angles between lines along `dim`. The tensors broadcast."""
    first, second = broadcast_tensors(x1, x2)
    if not (dtype := common_dtype(x1, x2)).is_floating_point or eps < 0:
        raise refusal(RuntimeError, f"expected a floating-point dtype and eps >= 0, got {dtype} and {eps}")
    lines = cast(first, dtype), cast(second, dtype)
    return _of_unit_lines(lines, 2, dim, eps, lambda these, those: cast(sum(mul(these, those), dim), dtype))


def layer_norm(
    input: T,
    normalized_shape: Sequence[int],
    weight: TensorBase | None = None,
    bias: TensorBase | None = None,
    eps: float = 1e-5,
) -> T:
    """`input` with a mean of 0 and a variance of 1 over its last axes, which have this shape; then scaled and shifted.

    >>> restride.nn.functional.layer_norm(restride.tensor([1.0, 5.0]), [2], eps=0).tolist()
    [-1.0, 1.0]
    """
    shape, last = layout_of(input).shape, as_ints("normalized_shape", (normalized_shape,))
    given = [expect_tensor(each) for each in (weight, bias) if each is not None]
    if not last or shape[-len(last) :] != last or any(each._layout.shape != last for each in given):
        shapes = [shape, *(each._layout.shape for each in given)]
        raise refusal(
            RuntimeError, f"normalized_shape {last} must end the input's and be any weight's and bias's, got {shapes}"
        )
    if not input._dtype.is_floating_point:
        raise refusal(NotImplementedError, f"expected a floating-point dtype, got {input._dtype}")
    if (kinds := {each._dtype for each in given}) and kinds not in ({input._dtype}, {compute_dtype(input._dtype)}):
        raise refusal(
            RuntimeError,
            f"weight and bias must both be {input._dtype}, or float32 if that is wider, got {kinds}",
        )
    return _standardised(input, tuple(range(-len(last), 0)), weight, bias, eps)


@engine.fused
def _standardised(input: T, axes: tuple[int, ...], weight: Any, bias: Any, eps: float) -> T:
    values = _in_rows(input)
    centres, spreads = mean(values, axes, True), std(values, axes, None, True, correction=0)
    inputs = values, centres, spreads, float(eps), 1.0 if weight is None else weight, -0.0 if bias is None else bias
    formula = _score(*engine.kinds_and_layouts(inputs)[0])
    return engine.map_for(formula, values._layout, input._dtype, inputs).new(type(input), inputs)


@memoised
def _score(*kinds: engine.Kind) -> nodes.Node:
    """The square of a float32 spread cannot overflow in float64."""
    value, centre, spread, eps, weight, bias = map(engine.leaf_for, range(len(kinds)), kinds)
    spread, format = spread.to(eps.format), value.format
    factor = nodes.operation("divide", 1, np.sqrt(spread * spread + eps)).to(format)
    return (value - centre) * factor * weight.to(format) + bias.to(format)
