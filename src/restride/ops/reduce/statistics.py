"""Means, variances and norms."""

import math
from typing import Any

import numpy as np

from ... import dtypes
from ...arguments import Ints
from ...base import T, expect_tensor
from ...errors import refusal
from ...numpy_views import Array
from ..numpy_arithmetic import NARROW_FLOATS, computable, compute_dtype, quietly
from ..rules.out import deliver
from ..rules.promotion import promote_types
from ..rules.scalars import as_number
from .reduction import Reduction, accumulator, as_flag


def mean(
    input: T,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    dtype: Any = None,
    out: T | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """The mean over some axes, or over all. An integer tensor needs a floating-point `dtype`."""
    over = Reduction(input, dim, keepdim, axis, keepdims)
    values, dtype = _inexact(over, dtype, out, rounds_terms=False)
    with quietly():
        return deliver(over.result(_mean(over, values, dtype), dtype), out)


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
    dtype: Any = None,
) -> T:
    """The variance: the summed squared deviations over `count - correction`.

    `correction` is 1 by default. `unbiased=False` sets it to 0, and `ddof` is NumPy's name for it.

    >>> restride.tensor([1.0, 3.0]).var().item(), restride.tensor([1.0, 3.0]).var(correction=0).item()
    (2.0, 1.0)
    """
    dim, correction = _dim_and_correction(dim, unbiased, correction, ddof)
    return _spread(Reduction(input, dim, keepdim, axis, keepdims), correction, dtype, out, root=False)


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
    dtype: Any = None,
) -> T:
    """The standard deviation: the square root of `var`."""
    dim, correction = _dim_and_correction(dim, unbiased, correction, ddof)
    return _spread(Reduction(input, dim, keepdim, axis, keepdims), correction, dtype, out, root=True)


def _inexact(
    over: Reduction[T], requested: Any, out: T | None, rounds_terms: bool = True
) -> tuple[Array, dtypes.dtype]:
    """The input's values in the requested dtype or their own. Neither that nor `out` may be integral."""
    dtype = over.input._dtype if requested is None else dtypes.as_dtype(requested)
    for of in dtype, dtype if out is None else expect_tensor(out)._dtype:
        if not (of.is_floating_point or of.is_complex):
            raise refusal(RuntimeError, f"needs a floating-point or complex dtype, got {of}; cast it first")
    # PyTorch's mean rounds only its result to a narrow float, though its other reductions round each term.
    return computable(over.input, dtype if rounds_terms else compute_dtype(dtype)), dtype


def _mean(over: Reduction[T], values: Array, dtype: dtypes.dtype) -> Any:
    return np.add.reduce(values, over.axes, accumulator(dtype), keepdims=True) / over.count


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


def _spread(over: Reduction[T], correction: float, requested: Any, out: T | None, root: bool) -> T:
    values, dtype = _inexact(over, requested, out)
    with quietly():
        variance = _sum_of_squares(values - _mean(over, values, dtype), over.axes) / max(over.count - correction, 0)
        result = over.result(np.sqrt(variance) if root else variance, dtypes.REAL_OF.get(dtype, dtype))
    return deliver(result, out)


def _sum_of_squares(values: Array, axes: tuple[int, ...]) -> Any:
    if values.dtype.kind == "c":
        return _sum_of_squares(values.real, axes) + _sum_of_squares(values.imag, axes)
    return np.add.reduce(np.square(values, dtype=np.float64), axes)


def norm(
    input: T,
    p: float | str | None = "fro",
    dim: Ints | None = None,
    keepdim: bool = False,
    out: T | None = None,
    dtype: Any = None,
    *,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """The `p`-norm of the elements over some axes, or over all. `"fro"` is 2; `"nuc"` sums singular values.

    >>> restride.tensor([[3.0, -4.0]]).norm().item(), restride.tensor([[3.0, -4.0]]).norm(1, dim=1).tolist()
    (5.0, [7.0])
    """
    over = Reduction(input, dim, keepdim, axis, keepdims)
    values, own = _inexact(over, None, None)
    dtype = own if dtype is None else dtypes.as_dtype(dtype)
    if dtype.is_complex != own.is_complex or promote_types(own, dtype) is not dtype:
        raise refusal(RuntimeError, f"dtype must be of the kind of {own} and at least as wide, got {dtype}")
    with quietly():
        if isinstance(p, str):
            norms = _named_norm(over, values, p, dtype)
        else:
            norms = _vector_norm(over, values, 2 if p is None else _as_real(p))
    return over.result(norms, dtypes.REAL_OF.get(dtype, dtype), out)


def norm_method(
    self: T,
    p: float | str | None = "fro",
    dim: Ints | None = None,
    keepdim: bool = False,
    dtype: Any = None,
    *,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """The `p`-norm of the elements over some axes, or over all. See `restride.norm`."""
    return norm(self, p, dim, keepdim, None, dtype, axis=axis, keepdims=keepdims)


def _vector_norm(over: Reduction[T], values: Array, p: float) -> Any:
    if p == 2:
        return np.sqrt(_sum_of_squares(values, over.axes))
    if p == 0:
        return np.add.reduce(values != 0, over.axes, np.float64)
    if p < 0 or p == math.inf:
        over.check_not_empty(RuntimeError)
    if math.isinf(p):
        return (np.maximum if p > 0 else np.minimum).reduce(np.abs(values), over.axes)
    powers = np.abs(values) if p == 1 else np.power(np.abs(values), p, dtype=np.float64)
    return np.add.reduce(powers, over.axes, np.float64) ** (1 / p)


def _named_norm(over: Reduction[T], values: Array, name: str, dtype: dtypes.dtype) -> Any:
    if name not in ("fro", "nuc"):
        raise refusal(RuntimeError, f"p must be a number, 'fro' or 'nuc', got {name!r}")
    if name == "fro" and (over.is_total or len(over.axes) <= 2):
        return _vector_norm(over, values, 2)
    if len(over.axes) != 2:
        raise refusal(RuntimeError, f"{name!r} is a norm of matrices, got dims {over.axes} of shape {values.shape}")
    if dtype in NARROW_FLOATS or not np.isfinite(values).all():
        raise refusal(RuntimeError, f"'nuc' needs finite values of at least 32 bits, got a tensor of {dtype}")
    return np.linalg.norm(values.astype(accumulator(dtype)), "nuc", (over.axes[0], over.axes[1]))
