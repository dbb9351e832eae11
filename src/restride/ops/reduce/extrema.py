"""The largest and smallest elements, and where they are."""

from typing import Any, Generic, NamedTuple, SupportsIndex, overload

from ... import dtypes, engine
from ...base import T, TensorBase, expect_tensor
from ...kernels.expressions.nodes import position
from ...kernels.number_formats import INT32
from ...layout import dense, memoised
from ...support.arguments import Ints, as_int, dim_or_axis
from ...support.errors import refusal
from ...support.naming import signed_as
from ..pointwise.bounds import maximum, minimum
from ..rules import folds
from ..rules.out import deliver, deliver_exactly
from .reduction import Reduction, ValuesAndIndices, check_ordered, deliver_both, reduction, run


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
    return _choose(input, reduction(input, dim, keepdim, axis, keepdims), True, out)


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
    return _choose(input, reduction(input, dim, keepdim, axis, keepdims), False, out)


class MinAndMax(NamedTuple, Generic[T]):
    """The smallest and the largest values."""

    min: T
    max: T


def aminmax(
    input: T, *, dim: SupportsIndex | None = None, keepdim: bool = False, out: tuple[T, T] | None = None
) -> MinAndMax[T]:
    """`amin` and `amax` along an axis or over all, as `min` and `max` of a named tuple."""
    over = _along_one(input, dim, keepdim, None, False)
    least, most = (_choose(input, over, is_largest) for is_largest in (False, True))
    return MinAndMax(*deliver_both(least, most, out))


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
    return _position(input, _along_one(input, dim, keepdim, axis, keepdims), out, is_largest=True)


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
    return _position(input, _along_one(input, dim, keepdim, axis, keepdims), out, is_largest=False)


@overload
def max(input: T, dim: None = None, keepdim: bool = ..., *, out: T | None = ..., keepdims: bool = ...) -> T: ...
@overload
def max(input: T, other: TensorBase, /, *, out: T | None = ...) -> T: ...
@overload
def max(input: T, *, other: TensorBase, out: T | None = ...) -> T: ...
@overload
def max(
    input: T, dim: SupportsIndex, keepdim: bool = ..., *, out: tuple[T, T] | None = ..., keepdims: bool = ...
) -> ValuesAndIndices[T]: ...
@overload
def max(
    input: T, *, axis: SupportsIndex, keepdim: bool = ..., out: tuple[T, T] | None = ..., keepdims: bool = ...
) -> ValuesAndIndices[T]: ...
def max(
    input: T,
    dim: SupportsIndex | TensorBase | None = None,
    keepdim: bool = False,
    *,
    other: TensorBase | None = None,
    out: Any = None,
    axis: SupportsIndex | None = None,
    keepdims: bool = False,
) -> T | ValuesAndIndices[T]:
    """The largest element; with `dim`, the `(values, indices)` along it; with a second tensor, `maximum`.

    NaN wins, and among equals the first does.
    """
    if (other := _second_tensor(dim, other, axis, keepdim or keepdims)) is not None:
        return maximum(input, other, out=out)
    return _extreme(input, _along_one(input, dim, keepdim, axis, keepdims), out, is_largest=True)


@overload
def min(input: T, dim: None = None, keepdim: bool = ..., *, out: T | None = ..., keepdims: bool = ...) -> T: ...
@overload
def min(input: T, other: TensorBase, /, *, out: T | None = ...) -> T: ...
@overload
def min(input: T, *, other: TensorBase, out: T | None = ...) -> T: ...
@overload
def min(
    input: T, dim: SupportsIndex, keepdim: bool = ..., *, out: tuple[T, T] | None = ..., keepdims: bool = ...
) -> ValuesAndIndices[T]: ...
@overload
def min(
    input: T, *, axis: SupportsIndex, keepdim: bool = ..., out: tuple[T, T] | None = ..., keepdims: bool = ...
) -> ValuesAndIndices[T]: ...
def min(
    input: T,
    dim: SupportsIndex | TensorBase | None = None,
    keepdim: bool = False,
    *,
    other: TensorBase | None = None,
    out: Any = None,
    axis: SupportsIndex | None = None,
    keepdims: bool = False,
) -> T | ValuesAndIndices[T]:
    """The smallest element; with `dim`, the `(values, indices)` along it; with a second tensor, `minimum`.

    NaN wins, and among equals the first does.
    """
    if (other := _second_tensor(dim, other, axis, keepdim or keepdims)) is not None:
        return minimum(input, other, out=out)
    return _extreme(input, _along_one(input, dim, keepdim, axis, keepdims), out, is_largest=False)


@signed_as(max)
def max_method(self: T, *arguments: Any, **keywords: Any) -> Any:
    """`restride.max` of this tensor. `np.max` calls it with `out=`, which PyTorch's method lacks, and gets `amax`."""
    return amax(self, *arguments, **keywords) if "out" in keywords else max(self, *arguments, **keywords)


@signed_as(min)
def min_method(self: T, *arguments: Any, **keywords: Any) -> Any:
    """`restride.min` of this tensor. `np.min` calls it with `out=`, which PyTorch's method lacks, and gets `amin`."""
    return amin(self, *arguments, **keywords) if "out" in keywords else min(self, *arguments, **keywords)


def _second_tensor(dim: Any, other: TensorBase | None, axis: SupportsIndex | None, keepdim: bool) -> TensorBase | None:
    """The other operand of the two-tensor form, which takes the position of `dim`."""
    if other is None and isinstance(dim, TensorBase):
        dim, other = None, dim
    if other is None:
        return None
    if dim is not None or axis is not None or keepdim:
        raise refusal(TypeError, "give a second tensor, or dim and keepdim, but not both")
    return expect_tensor(other)


def _along_one(input: T, dim: Any, keepdim: bool, axis: SupportsIndex | None, keepdims: bool) -> Reduction:
    if (dim := dim_or_axis(dim, axis)) is not None:
        dim = as_int("dim", dim)
    return reduction(input, dim, keepdim, None, keepdims)


def _choose(input: T, over: Reduction, is_largest: bool, out: T | None = None) -> T:
    over.check_not_empty(RuntimeError if over.is_total else IndexError)
    return run(over, _chooser(input._dtype, is_largest), input, out)


@memoised
def _chooser(dtype: dtypes.dtype, is_largest: bool) -> engine.Summary:
    check_ordered(dtype, NotImplementedError)
    folded = folds.extreme(engine.leaf_for(0, dtype), is_largest)
    return folded.giving(dtype, (folded.values[0], dtype))


@memoised
def _finder(over: Reduction, dtype: dtypes.dtype, is_largest: bool, with_values: bool) -> engine.Reducer:
    """It gives the positions, and on request the values. Its second input counts the positions from 0."""
    check_ordered(dtype)
    over.check_not_empty(IndexError)
    counter = dense(tuple([size if axis in over.axes else 1 for axis, size in enumerate(over.layout.shape)]))
    places = dtypes.int32 if over.count <= INT32.largest else dtypes.int64  # narrower lanes are faster
    return over.reducer(_first_extreme(dtype, places, is_largest, with_values), counter)


@memoised
def _first_extreme(dtype: dtypes.dtype, places: dtypes.dtype, is_largest: bool, with_values: bool) -> engine.Summary:
    folded = folds.first_extreme(engine.leaf_for(0, dtype), position(1).to(places._format), is_largest, with_values)
    return folded.giving(dtype, *zip(folded.values, (dtypes.int64, dtype)), beside=[int])


def _position(input: T, over: Reduction, out: T | None, is_largest: bool) -> T:
    if input._dtype is dtypes.bool:
        raise refusal(RuntimeError, f"does not take {dtypes.bool}; cast it first, as with byte()")
    positions = _finder(over, input._dtype, is_largest, False).new(type(input), (input, 0))
    return deliver_exactly(positions, out)


def _extreme(input: T, over: Reduction, out: Any, is_largest: bool) -> T | ValuesAndIndices[T]:
    if over.is_total:
        return deliver(_choose(input, over, is_largest), out)
    positions, values = _finder(over, input._dtype, is_largest, True).all_new(type(input), (input, 0))
    return deliver_both(values, positions, out)
