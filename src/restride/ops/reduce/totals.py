"""Sums, products and logical reductions."""

from typing import Any

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, expect_tensor
from ...dtypes import DTypeLike
from ...kernels.expressions.nodes import from_parts
from ...layout import memoised
from ...support.arguments import Ints
from ..rules import folds
from ..rules.out import deliver_exactly
from ..values.numpy_arithmetic import as_result, computable, quietly
from .reduction import Reduction, reduction, run


def sum(
    input: T,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    dtype: DTypeLike | None = None,
    out: T | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """The sum over some axes, or over all. Integers and bools sum to int64.

    >>> restride.tensor([[200, 100], [1, 2]], dtype=restride.uint8).sum(1).tolist()
    [300, 3]
    """
    over = reduction(input, dim, keepdim, axis, keepdims)
    return run(over, _sum(input._dtype, result_dtype(input, dtype, out)), input, out)


@memoised
def _sum(source: dtypes.dtype, dtype: dtypes.dtype) -> engine.Summary:
    """As in PyTorch, the terms are cast to the result's dtype before they combine."""
    folded = folds.sums(engine.leaf_for(0, source).to(dtype._format).parts, is_compensated=dtype._format.mantissa > 32)
    return folded.giving(source, (from_parts(*folded.values), dtype))


def prod(
    input: T,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    dtype: DTypeLike | None = None,
    out: T | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """The product over some axes, or over all. Integers and bools multiply to int64."""
    over = reduction(input, dim, keepdim, axis, keepdims)
    if not (dtype := result_dtype(input, dtype, out)).is_complex:
        return run(over, _product(input._dtype, dtype), input, out)
    with quietly():
        products = np.multiply.reduce(computable(input), over.axes, dtypes.numpy_dtype(dtype))
    return deliver_exactly(as_result(type(input), np.reshape(products, over.shape), dtype), out)


@memoised
def _product(source: dtypes.dtype, dtype: dtypes.dtype) -> engine.Summary:
    folded = folds.product(engine.leaf_for(0, source).to(dtype._format))
    return folded.giving(source, (folded.values[0], dtype))


def count_nonzero(input: T, dim: Ints | None = None, *, axis: Ints | None = None) -> T:
    """How many elements are not zero, over some axes or over all."""
    return run(reduction(input, dim, False, axis, False), _counter(input._dtype), input)


@memoised
def _counter(source: dtypes.dtype) -> engine.Summary:
    folded = folds.sums([engine.leaf_for(0, source).to(dtypes.bool._format)], is_compensated=False)
    return folded.giving(source, (folded.values[0], dtypes.int64))


def result_dtype(input: TensorBase, requested: Any, out: TensorBase | None) -> dtypes.dtype:
    if requested is not None:
        dtype = dtypes.as_dtype(requested)
    elif out is not None:
        dtype = expect_tensor(out)._dtype
    else:
        return input._dtype if input._dtype._format.is_inexact else dtypes.int64
    dtypes.warn_if_discarding(input._dtype, dtype)
    return dtype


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
    return _logical(input, True, reduction(input, dim, keepdim, axis, keepdims, empty_is_all=False), out)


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
    return _logical(input, False, reduction(input, dim, keepdim, axis, keepdims, empty_is_all=False), out)


def _logical(input: T, is_any: bool, over: Reduction, out: T | None) -> T:
    model = input if out is None else expect_tensor(out)
    dtype = dtypes.uint8 if model._dtype is dtypes.uint8 else dtypes.bool
    return run(over, _connective(input._dtype, dtype, is_any), input, out)


@memoised
def _connective(source: dtypes.dtype, dtype: dtypes.dtype, is_any: bool) -> engine.Summary:
    truth = dtypes.bool._format
    folded = folds.extreme(engine.leaf_for(0, source).to(truth), is_largest=is_any)
    return folded.giving(source, (folded.values[0].to(truth), dtype))
