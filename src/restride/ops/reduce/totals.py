"""Sums, products and logical reductions."""

from typing import Any, SupportsIndex

import numpy as np

from ... import dtypes
from ...arguments import Ints
from ...base import T, TensorBase, expect_tensor
from ...numpy_views import Array
from ..numpy_arithmetic import as_result, computable, compute_dtype, quietly
from ..rules.out import deliver_exactly
from .reduction import Reduction, accumulator, one_axis, total


def sum(
    input: T,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    dtype: Any = None,
    out: T | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """The sum over some axes, or over all. Integers and bools sum to int64.

    >>> restride.tensor([[200, 100], [1, 2]], dtype=restride.uint8).sum(1).tolist()
    [300, 3]
    """
    over = Reduction(input, dim, keepdim, axis, keepdims)
    terms, dtype = _terms(input, dtype, out)
    with quietly():
        return over.result(total(terms, over.axes, dtype), dtype, out)


def prod(
    input: T,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    dtype: Any = None,
    out: T | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """The product over some axes, or over all. Integers and bools multiply to int64."""
    over = Reduction(input, dim, keepdim, axis, keepdims)
    factors, dtype = _terms(input, dtype, out)
    with quietly():
        return over.result(np.multiply.reduce(factors, over.axes, dtypes.numpy_dtype(compute_dtype(dtype))), dtype, out)


def cumsum(
    input: T,
    dim: SupportsIndex | None = None,
    *,
    dtype: Any = None,
    out: T | None = None,
    axis: SupportsIndex | None = None,
) -> T:
    """The running sums along an axis. Integers and bools sum to int64."""
    along = one_axis(input, dim, axis)
    terms, dtype = _terms(input, dtype, out)
    with quietly():
        sums = np.add.accumulate(np.atleast_1d(terms), along, accumulator(dtype))
    return deliver_exactly(as_result(type(input), sums.reshape(terms.shape), dtype), out)


def cumsum_(self: T, dim: SupportsIndex | None = None, *, dtype: Any = None, axis: SupportsIndex | None = None) -> T:
    """`cumsum` in place."""
    return cumsum(self, dim, dtype=dtype, out=self, axis=axis)


def _terms(input: TensorBase, requested: Any, out: TensorBase | None) -> tuple[Array, dtypes.dtype]:
    """The values to combine, and the result's dtype. As in PyTorch, they are cast to it before they combine."""
    is_integral = not (input._dtype.is_floating_point or input._dtype.is_complex)
    if requested is not None:
        dtype = dtypes.as_dtype(requested)
    elif out is not None:
        dtype = expect_tensor(out)._dtype
    else:
        dtype = dtypes.int64 if is_integral else input._dtype
    # NumPy widens integers as it goes, which spares a copy of up to eight times the input.
    return computable(input, None if is_integral and dtype is dtypes.int64 else dtype), dtype


def any(
    input: T,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    out: T | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """Whether any element is non-zero, over some axes or over all. The result is bool, but uint8 for uint8."""
    return _logical(np.logical_or, Reduction(input, dim, keepdim, axis, keepdims, empty_is_all=False), out)


def all(
    input: T,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    out: T | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """Whether every element is non-zero, over some axes or over all. The result is bool, but uint8 for uint8."""
    return _logical(np.logical_and, Reduction(input, dim, keepdim, axis, keepdims, empty_is_all=False), out)


def _logical(connective: np.ufunc, over: Reduction[T], out: T | None) -> T:
    model = over.input if out is None else expect_tensor(out)
    dtype = dtypes.uint8 if model._dtype is dtypes.uint8 else dtypes.bool
    with quietly():
        return over.result(connective.reduce(computable(over.input), over.axes, bool), dtype, out)
