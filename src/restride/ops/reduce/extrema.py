"""The largest and smallest elements, and where they are."""

from collections.abc import Callable
from typing import Any, SupportsIndex, overload

import numpy as np

from ... import dtypes
from ...arguments import Ints, as_int, dim_or_axis
from ...base import T, TensorBase, expect_tensor
from ...errors import refusal
from ...numpy_views import Array
from ..numpy_arithmetic import computable, quietly
from ..pointwise.bounds import maximum, minimum
from ..rules.out import deliver
from .reduction import Reduction, ValuesAndIndices, as_rows, check_ordered, deliver_both


def amax(
    input: T,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    out: T | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """The largest values over some axes, or over all. NaN wins."""
    return _values(np.maximum, Reduction(input, dim, keepdim, axis, keepdims), out)


def amin(
    input: T,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    out: T | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> T:
    """The smallest values over some axes, or over all. NaN wins."""
    return _values(np.minimum, Reduction(input, dim, keepdim, axis, keepdims), out)


def argmax(
    input: T,
    dim: SupportsIndex | None = None,
    keepdim: bool = False,
    *,
    out: T | None = None,
    axis: SupportsIndex | None = None,
    keepdims: bool = False,
) -> T:
    """The position of the first largest value along an axis, or in the flattened tensor. NaN wins."""
    return _positions(np.argmax, _along_one(input, dim, keepdim, axis, keepdims), out)


def argmin(
    input: T,
    dim: SupportsIndex | None = None,
    keepdim: bool = False,
    *,
    out: T | None = None,
    axis: SupportsIndex | None = None,
    keepdims: bool = False,
) -> T:
    """The position of the first smallest value along an axis, or in the flattened tensor. NaN wins."""
    return _positions(np.argmin, _along_one(input, dim, keepdim, axis, keepdims), out)


@overload
def max(input: T, *, out: T | None = None) -> T: ...
@overload
def max(input: T, other: T, /, *, out: T | None = None) -> T: ...
@overload
def max(input: T, *, other: T, out: T | None = None) -> T: ...
@overload
def max(
    input: T,
    dim: int = ...,
    keepdim: bool = ...,
    *,
    out: tuple[T, T] | None = ...,
    axis: int = ...,
    keepdims: bool = ...,
) -> ValuesAndIndices[T]: ...
def max(
    input: T,
    dim: Any = None,
    keepdim: bool = False,
    *,
    other: Any = None,
    out: Any = None,
    axis: Any = None,
    keepdims: bool = False,
) -> T | ValuesAndIndices[T]:
    """The largest element; with `dim`, the `(values, indices)` along it; with a second tensor, `maximum`.

    NaN wins, and among equals the first does.
    """
    if (other := _second_tensor(dim, other, axis, keepdim or keepdims)) is not None:
        return maximum(input, other, out=out)
    return _extreme(np.maximum, np.argmax, _along_one(input, dim, keepdim, axis, keepdims), out)


@overload
def min(input: T, *, out: T | None = None) -> T: ...
@overload
def min(input: T, other: T, /, *, out: T | None = None) -> T: ...
@overload
def min(input: T, *, other: T, out: T | None = None) -> T: ...
@overload
def min(
    input: T,
    dim: int = ...,
    keepdim: bool = ...,
    *,
    out: tuple[T, T] | None = ...,
    axis: int = ...,
    keepdims: bool = ...,
) -> ValuesAndIndices[T]: ...
def min(
    input: T,
    dim: Any = None,
    keepdim: bool = False,
    *,
    other: Any = None,
    out: Any = None,
    axis: Any = None,
    keepdims: bool = False,
) -> T | ValuesAndIndices[T]:
    """The smallest element; with `dim`, the `(values, indices)` along it; with a second tensor, `minimum`.

    NaN wins, and among equals the first does.
    """
    if (other := _second_tensor(dim, other, axis, keepdim or keepdims)) is not None:
        return minimum(input, other, out=out)
    return _extreme(np.minimum, np.argmin, _along_one(input, dim, keepdim, axis, keepdims), out)


def max_method(self: T, *arguments: Any, **keywords: Any) -> Any:
    """`restride.max` of this tensor. `np.max` calls it with `out=`, which PyTorch's method lacks, and gets `amax`."""
    return amax(self, *arguments, **keywords) if "out" in keywords else max(self, *arguments, **keywords)


def min_method(self: T, *arguments: Any, **keywords: Any) -> Any:
    """`restride.min` of this tensor. `np.min` calls it with `out=`, which PyTorch's method lacks, and gets `amin`."""
    return amin(self, *arguments, **keywords) if "out" in keywords else min(self, *arguments, **keywords)


def _second_tensor(dim: Any, other: Any, axis: Any, keepdim: bool) -> Any:
    """The other operand of the two-tensor form, which takes the position of `dim`."""
    if other is None and isinstance(dim, TensorBase):
        dim, other = None, dim
    if other is None:
        return None
    if dim is not None or axis is not None or keepdim:
        raise refusal(TypeError, "give a second tensor, or dim and keepdim, but not both")
    return expect_tensor(other)


def _along_one(input: T, dim: Any, keepdim: bool, axis: Any, keepdims: bool) -> Reduction[T]:
    if (dim := dim_or_axis(dim, axis)) is not None:
        dim = as_int("dim", dim)
    return Reduction(input, dim, keepdim, None, keepdims)


def _values(choose: np.ufunc, over: Reduction[T], out: T | None) -> T:
    over.check_not_empty(RuntimeError if over.is_total else IndexError)
    check_ordered(over.input, NotImplementedError)
    with quietly():
        return over.result(choose.reduce(computable(over.input), over.axes), over.input._dtype, out)


def _candidates(over: Reduction[T]) -> Array:
    """One row of values for each element of the result."""
    check_ordered(over.input)
    over.check_not_empty(IndexError)
    values = computable(over.input)
    return as_rows(values, over.axes[0]) if len(over.axes) == 1 else values.reshape(1, -1)


def _positions(find: Callable[..., Any], over: Reduction[T], out: T | None) -> T:
    if over.input._dtype is dtypes.bool:
        raise refusal(RuntimeError, f"does not take {dtypes.bool}; cast it first, as with byte()")
    return over.result(find(_candidates(over), axis=1), dtypes.int64, out)


def _extreme(choose: np.ufunc, find: Callable[..., Any], over: Reduction[T], out: Any) -> T | ValuesAndIndices[T]:
    if over.is_total:
        return deliver(_values(choose, over, None), out)
    rows = _candidates(over)
    positions = find(rows, axis=1, keepdims=True)
    values = over.result(np.take_along_axis(rows, positions, 1), over.input._dtype)
    return deliver_both(values, over.result(positions, dtypes.int64), out)
