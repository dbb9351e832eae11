"""Means, variances and norms."""

import math
import operator
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any, Literal

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, expect_tensor
from ...dtypes import DTypeLike
from ...kernels.expressions.nodes import Node, from_parts, operation, where
from ...kernels.number_formats import FLOAT64
from ...layout import POINT, memoised
from ...support.arguments import Ints
from ...support.errors import refusal
from ..rules import folds
from ..rules.out import deliver, deliver_exactly
from ..rules.promotion import promote_types
from ..rules.scalars import as_number
from ..values.numpy_arithmetic import NARROW_FLOATS, as_result, computable, compute_dtype, quietly
from ..views.slices import sliced
from .reduction import Reduction, accumulator, as_flag, reduction
from .rescaling import in_range

MatrixNorm = Literal["fro", "nuc"]

_SAMPLED_SHARE = 256
_PLAIN_NORMS = 0, 1, 2, math.inf, -math.inf


def mean(
    input: T,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    dtype: DTypeLike | None = None,
    out: T | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """The mean over some axes, or over all. An integer tensor needs a floating-point `dtype`."""
    over = reduction(input, dim, keepdim, axis, keepdims)
    dtypes.warn_if_discarding(input._dtype, dtype := _inexact(input, dtype, out))
    if _is_wide(input, dtype):
        return deliver(in_range(partial(_mean, dtype=dtype), input, over, 1), out)
    return deliver(_mean(input, over, dtype), out)


def var(
    input: T,
    dim: Ints | None = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
    out: T | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
    ddof: float | None = None,
    dtype: DTypeLike | None = None,
) -> T:
    """The variance: the summed squared deviations over `count - correction`.

    `correction` is 1 by default. `unbiased=False` sets it to 0, and `ddof` is NumPy's name for it.

    >>> restride.tensor([1.0, 3.0]).var().item(), restride.tensor([1.0, 3.0]).var(correction=0).item()
    (2.0, 1.0)
    """
    dim, correction = _dim_and_correction(dim, unbiased, correction, ddof)
    return _spread(input, reduction(input, dim, keepdim, axis, keepdims), correction, dtype, out, root=False)


def std(
    input: T,
    dim: Ints | None = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
    out: T | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
    ddof: float | None = None,
    dtype: DTypeLike | None = None,
) -> T:
    """The standard deviation: the square root of `var`."""
    dim, correction = _dim_and_correction(dim, unbiased, correction, ddof)
    return _spread(input, reduction(input, dim, keepdim, axis, keepdims), correction, dtype, out, root=True)


def var_mean(
    input: T,
    dim: Ints | None = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> tuple[T, T]:
    """`var` and `mean`, over the same axes."""
    dim, correction = _dim_and_correction(dim, unbiased, correction, None)
    spread = var(input, dim, None, keepdim, correction=correction, axis=axis, keepdims=keepdims)
    return spread, mean(input, dim, keepdim, axis=axis, keepdims=keepdims)


def std_mean(
    input: T,
    dim: Ints | None = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> tuple[T, T]:
    """`std` and `mean`, over the same axes."""
    dim, correction = _dim_and_correction(dim, unbiased, correction, None)
    spread = std(input, dim, None, keepdim, correction=correction, axis=axis, keepdims=keepdims)
    return spread, mean(input, dim, keepdim, axis=axis, keepdims=keepdims)


def _inexact(input: TensorBase, requested: Any, out: TensorBase | None) -> dtypes.dtype:
    """The requested dtype, or the input's own. Neither that nor `out` may be integral."""
    dtype = input._dtype if requested is None else dtypes.as_dtype(requested)
    for of in dtype, dtype if out is None else expect_tensor(out)._dtype:
        if not (of.is_floating_point or of.is_complex):
            raise refusal(RuntimeError, f"needs a floating-point or complex dtype, got {of}; cast it first")
    return dtype


def _is_wide(input: TensorBase, dtype: dtypes.dtype) -> bool:
    """Whether the terms' sums and squares can leave the range of float64."""
    return dtype._format.bits == 64 and input._dtype._format.mantissa > 32


def _sums(terms: Sequence[Node], dtype: dtypes.dtype) -> folds.Folded:
    return folds.sums(terms, is_compensated=dtype._format.bits == 64)


def _mean(input: T, over: Reduction, dtype: dtypes.dtype) -> T:
    return over.reducer(_averager(input._dtype, dtype), POINT).new(type(input), (input, float(over.count)))


@memoised
def _averager(source: dtypes.dtype, dtype: dtypes.dtype) -> engine.Summary:
    """PyTorch's mean rounds only its result to a narrow float, though its other reductions round each term."""
    folded = _sums(engine.leaf_for(0, source).to(compute_dtype(dtype)._format).parts, dtype)
    means = from_parts(*(total / engine.leaf_for(1, float) for total in folded.values))
    return folded.giving(source, (means, dtype), beside=[float])


def _dim_and_correction(dim: Any, unbiased: Any, correction: Any, ddof: Any) -> tuple[Any, float]:
    if isinstance(dim, bool) and unbiased is None:  # the form `var(input, unbiased)`
        dim, unbiased = None, dim
    if unbiased is not None:
        unbiased = as_flag("unbiased", unbiased)
    given = [value for value in (unbiased, correction, ddof) if value is not None]
    if len(given) > 1:
        raise refusal(TypeError, f"give only one of unbiased, correction and ddof, got {given}")
    return dim, _as_real(given[0]) if given else 1


def _as_real(value: Any) -> float:
    number = as_number(value.item() if getattr(value, "ndim", None) == 0 else value)
    if isinstance(number, complex):
        raise refusal(RuntimeError, f"expected a real number, got {number}")
    return number


def _spread(input: T, over: Reduction, correction: float, requested: Any, out: T | None, root: bool) -> T:
    dtypes.warn_if_discarding(input._dtype, dtype := _inexact(input, requested, out))
    measure = partial(_deviation, correction=correction, dtype=dtype, root=root)
    return deliver(in_range(measure, input, over, 2, 2 - root) if _is_wide(input, dtype) else measure(input, over), out)


def _deviation(input: T, over: Reduction, correction: float, dtype: dtypes.dtype, root: bool) -> T:
    centre = _near_the_mean(input, over, dtype)
    reducer = over.reducer(_spreader(input._dtype, dtype, centre._dtype, root), centre._layout, POINT, POINT)
    return reducer.new(type(input), (input, centre, float(over.count), float(max(over.count - correction, 0))))


def _near_the_mean(input: T, over: Reduction, dtype: dtypes.dtype) -> T:
    """What to measure deviations from. Measuring from the mean of one n-th of the terms, rather than of all, saves
    a pass, and makes rounding errors at most n times larger, for which float64 has room if the terms are shorter.
    """
    shape, share = input._layout.shape, 1 if dtype._format.bits == 64 else _SAMPLED_SHARE
    key, wanted = [slice(None)] * len(shape), -(-over.count // share)
    for axis in sorted(over.axes, key=lambda axis: abs(input._layout.strides[axis])):
        key[axis], wanted = slice(wanted), -(-wanted // max(shape[axis], 1))
    sample = sliced(input, tuple(key))
    if 0 < over.count <= share:
        return sample
    return _mean(sample, reduction(sample, over.axes, True, None, False), compute_dtype(dtype))


@memoised
def _spreader(source: dtypes.dtype, dtype: dtypes.dtype, centre_dtype: dtypes.dtype, root: bool) -> engine.Summary:
    values, centres = (
        engine.leaf_for(index, of).to(dtype._format).parts for index, of in enumerate((source, centre_dtype))
    )
    deviations = [value.to(FLOAT64) - middle.to(FLOAT64) for value, middle in zip(values, centres)]
    folded = _sums([_squared_length(deviations), *deviations], dtype)
    squares, *totals = folded.values
    count, divisor = engine.leaf_for(2, float), engine.leaf_for(3, float)
    summed = operation("maximum", squares - _squared_length(totals) / count, 0)
    if dtype._format.bits == 64:  # its squares can overflow, and then so can what is taken off them
        summed = where(np.isinf(squares), squares, summed)
    variance = summed / divisor
    result = np.sqrt(variance) if root else variance, dtypes.REAL_OF.get(dtype, dtype)
    return folded.giving(source, result, beside=[centre_dtype, float, float])


def _squared_length(parts: Sequence[Node]) -> Node:
    return reduce(operator.add, [part.to(FLOAT64) * part.to(FLOAT64) for part in parts])


def norm(
    input: T,
    p: float | MatrixNorm | None = "fro",
    dim: Ints | None = None,
    keepdim: bool = False,
    out: T | None = None,
    dtype: DTypeLike | None = None,
    *,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """The `p`-norm of the elements over some axes, or over all. `"fro"` is 2; `"nuc"` sums singular values.

    >>> restride.tensor([[3.0, -4.0]]).norm().item(), restride.tensor([[3.0, -4.0]]).norm(1, dim=1).tolist()
    (5.0, [7.0])
    """
    over = reduction(input, dim, keepdim, axis, keepdims)
    own = _inexact(input, None, None)
    dtype = own if dtype is None else dtypes.as_dtype(dtype)
    if dtype.is_complex != own.is_complex or promote_types(own, dtype) is not dtype:
        raise refusal(RuntimeError, f"dtype must be of the kind of {own} and at least as wide, got {dtype}")
    if isinstance(p, str):
        return deliver_exactly(_named_norm(input, over, p, dtype), out)
    return deliver_exactly(_vector_norm(input, over, 2 if p is None else _as_real(p), dtype), out)


def norm_method(
    self: T,
    p: float | MatrixNorm | None = "fro",
    dim: Ints | None = None,
    keepdim: bool = False,
    dtype: DTypeLike | None = None,
    *,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """The `p`-norm of the elements over some axes, or over all. See `restride.norm`."""
    return norm(self, p, dim, keepdim, None, dtype, axis=axis, keepdims=keepdims)


def _vector_norm(input: T, over: Reduction, p: float, dtype: dtypes.dtype) -> T:
    if p < 0 or p == math.inf:
        over.check_not_empty(RuntimeError)
    if p not in _PLAIN_NORMS or (p == 2 and _is_wide(input, dtype)):
        return in_range(partial(_length, p=p, dtype=dtype), input, over, p)
    return _length(input, over, p, dtype)


def _length(input: T, over: Reduction, p: float, dtype: dtypes.dtype) -> T:
    reducer = over.reducer(_measurer(input._dtype, dtype, float(p) if p in _PLAIN_NORMS else None), POINT, POINT)
    return reducer.new(type(input), (input, float(p), 1 / p if p else 0.0))


@memoised
def _measurer(source: dtypes.dtype, dtype: dtypes.dtype, p: float | None) -> engine.Summary:
    """Any `p` without a formula of its own is an input, followed by its reciprocal."""
    value = engine.leaf_for(0, source).to(compute_dtype(source)._format)
    size = np.absolute(value)
    if p is None:
        folded = _sums([operation("power", size.to(FLOAT64), engine.leaf_for(1, float))], dtype)
    elif math.isinf(p):
        folded = folds.extreme(size, is_largest=p > 0)
    else:
        folded = _sums([{0.0: value.differs(0).to(FLOAT64), 1.0: size, 2.0: _squared_length(value.parts)}[p]], dtype)
    (total,) = folded.values
    result = operation("power", total, engine.leaf_for(2, float)) if p is None else np.sqrt(total) if p == 2 else total
    return folded.giving(source, (result, dtypes.REAL_OF.get(dtype, dtype)), beside=[float, float])


def _named_norm(input: T, over: Reduction, name: str, dtype: dtypes.dtype) -> T:
    if name not in ("fro", "nuc"):
        raise refusal(RuntimeError, f"p must be a number, 'fro' or 'nuc', got {name!r}")
    if name == "fro" and (over.is_total or len(over.axes) <= 2):
        return _vector_norm(input, over, 2, dtype)
    if len(over.axes) != 2:
        raise refusal(
            RuntimeError, f"{name!r} is a norm of matrices, got dims {over.axes} of shape {over.layout.shape}"
        )
    if dtype in NARROW_FLOATS or not np.isfinite(values := computable(input)).all():
        raise refusal(RuntimeError, f"'nuc' needs finite values of at least 32 bits, got a tensor of {dtype}")
    with quietly():
        norms = np.linalg.norm(values.astype(accumulator(dtype)), "nuc", (over.axes[0], over.axes[1]))
    return as_result(type(input), np.reshape(norms, over.shape), dtypes.REAL_OF.get(dtype, dtype))
