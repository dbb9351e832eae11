"""Distinct values, and how often they occur."""

import math
from typing import Literal, SupportsIndex, overload

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, blank, existing_dim, expect_tensor, layout_of
from ...interop.numpy_views import Array, as_array
from ...layout import MAX_INDEX, dense
from ...support.arguments import as_int, dim_or_axis
from ...support.errors import refusal
from ..reduce.reduction import check_ordered
from ..rules.result_class import result_class
from ..values.numpy_arithmetic import as_result, computable, quietly
from ..views.shapes import movedim


@overload
def unique(
    input: T,
    sorted: bool = True,
    return_inverse: Literal[False] = False,
    return_counts: Literal[False] = False,
    dim: SupportsIndex | None = None,
    *,
    axis: SupportsIndex | None = None,
) -> T: ...
@overload
def unique(
    input: T,
    sorted: bool = True,
    *,
    return_inverse: Literal[True],
    return_counts: bool = False,
    dim: SupportsIndex | None = None,
    axis: SupportsIndex | None = None,
) -> tuple[T, ...]: ...
@overload
def unique(
    input: T,
    sorted: bool = True,
    return_inverse: bool = False,
    *,
    return_counts: Literal[True],
    dim: SupportsIndex | None = None,
    axis: SupportsIndex | None = None,
) -> tuple[T, ...]: ...
@overload
def unique(
    input: T,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: SupportsIndex | None = None,
    *,
    axis: SupportsIndex | None = None,
) -> T | tuple[T, ...]: ...
def unique(
    input: T,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: SupportsIndex | None = None,
    *,
    axis: SupportsIndex | None = None,
) -> T | tuple[T, ...]:
    """The distinct elements, or the distinct slices along `dim`, always sorted. Each NaN is distinct.

    On request it returns a tuple that adds where each input went, and how often each result occurred.

    >>> [part.tolist() for part in restride.tensor([7, 3, 7]).unique(return_inverse=True, return_counts=True)]
    [[3, 7], [1, 0, 1], [1, 2]]
    """
    check_ordered(expect_tensor(input)._dtype, NotImplementedError)
    cls, values, wanted = type(input), computable(input), (bool(return_inverse), bool(return_counts))
    if (dim := dim_or_axis(dim, axis)) is None:
        distinct, *extras = _distinct(values.reshape(-1), None, *wanted)
        result = as_result(cls, distinct, input._dtype)
        if return_inverse:
            extras[0] = extras[0].reshape(values.shape)
    else:
        along = existing_dim(input, dim)
        slices = np.moveaxis(values, along, 0)
        if not (width := math.prod(slices.shape[1:])):
            raise refusal(RuntimeError, f"the slices along dim {along} of shape {values.shape} are empty")
        distinct, *extras = _distinct(slices.reshape(-1, width), 0, *wanted)
        result = movedim(as_result(cls, distinct.reshape(-1, *slices.shape[1:]), input._dtype), 0, along)
    return (result, *(as_result(cls, extra, dtypes.int64) for extra in extras)) if extras else result


def _distinct(values: Array, axis: int | None, inverse: bool, counts: bool) -> tuple[Array, ...]:
    with quietly():
        found = np.unique(values, False, inverse, counts, axis, equal_nan=False)  # type: ignore[call-overload]
    return found if inverse or counts else (found,)


def bincount(input: T, weights: TensorBase | None = None, minlength: SupportsIndex = 0) -> T:
    """How often each of 0, 1, 2, ... occurs in a vector of integers, or the sum of its `weights`."""
    shape, least = layout_of(input).shape, as_int("minlength", minlength)
    if input._dtype._format.kind not in ("int", "uint"):
        raise refusal(NotImplementedError, f"expected integers, got {input._dtype}")
    if len(shape) != 1 or least < 0:
        raise refusal(RuntimeError, f"expected a vector and minlength >= 0, got shape {shape} and minlength {least}")
    if weights is not None and expect_tensor(weights)._layout.shape != shape:
        raise refusal(RuntimeError, f"weights must have the input's shape {shape}, got {weights._layout.shape}")
    cls: type[T] = result_class(input, weights)
    if not len(bins := computable(input)):
        return blank(cls, dense((least,)), dtypes.int64, zeroed=True)
    lowest, highest = int(bins.min()), int(bins.max())
    if lowest < 0 or highest >= MAX_INDEX:
        raise refusal(RuntimeError, f"values must lie in [0, 2**63 - 2], got values from {lowest} to {highest}")
    dtype = dtypes.int64 if weights is None else dtypes.float32 if weights._dtype is dtypes.float32 else dtypes.float64
    totals = blank(cls, dense((max(highest + 1, least),)), dtype, zeroed=True)
    with quietly():  # not `np.bincount`, which adds float32 weights in float64 and so rounds unlike PyTorch
        np.add.at(as_array(totals), bins, 1 if weights is None else computable(weights, dtype))
    return totals
