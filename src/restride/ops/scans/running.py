"""Running sums, products and extremes."""

from typing import Any, Literal, SupportsIndex

from ... import dtypes, engine
from ...base import T
from ...dtypes import DTypeLike
from ...kernels.scans import Scan
from ...support.arguments import REQUIRED
from ...support.errors import refusal
from ..reduce.reduction import ValuesAndIndices, check_ordered, deliver_both, one_axis
from ..reduce.totals import result_dtype
from ..rules.out import deliver_exactly


def cumsum(
    input: T,
    dim: SupportsIndex = REQUIRED,
    *,
    dtype: DTypeLike | None = None,
    out: T | None = None,
    axis: SupportsIndex | None = None,
) -> T:
    """The running sums along an axis. Integers and bools sum to int64."""
    return _running("sum", input, one_axis(input, dim, axis), dtype, out)


def cumprod(
    input: T,
    dim: SupportsIndex = REQUIRED,
    *,
    dtype: DTypeLike | None = None,
    out: T | None = None,
    axis: SupportsIndex | None = None,
) -> T:
    """The running products along an axis. Integers and bools multiply to int64."""
    return _running("product", input, one_axis(input, dim, axis), dtype, out)


def _running(name: Literal["sum", "product", "logsumexp"], input: T, along: int, requested: Any, out: T | None) -> T:
    dtypes.check_unpacked(dtype := result_dtype(input, requested, out))
    (result,) = engine.scanned(Scan(name, input._dtype._format, dtype._format), input, along, dtype)
    return deliver_exactly(result, out)


def logcumsumexp(
    input: T, dim: SupportsIndex = REQUIRED, *, out: T | None = None, axis: SupportsIndex | None = None
) -> T:
    """The logarithm of the running sums of `exp(input)`, which never overflows."""
    along = one_axis(input, dim, axis)
    if not input._dtype._format.is_inexact:
        raise refusal(NotImplementedError, f"expected a floating-point or complex dtype, got {input._dtype}")
    return _running("logsumexp", input, along, input._dtype, out)


def cummax(
    input: T, dim: SupportsIndex = REQUIRED, *, out: tuple[T, T] | None = None, axis: SupportsIndex | None = None
) -> ValuesAndIndices[T]:
    """The largest element so far along an axis, and where it last occurred. A NaN beats every number.

    >>> restride.tensor([1, 3, 2, 3]).cummax(0).indices.tolist()
    [0, 1, 1, 3]
    """
    return _running_extreme("max", input, one_axis(input, dim, axis), out)


def cummin(
    input: T, dim: SupportsIndex = REQUIRED, *, out: tuple[T, T] | None = None, axis: SupportsIndex | None = None
) -> ValuesAndIndices[T]:
    """The smallest element so far along an axis, and where it last occurred. A NaN beats every number."""
    return _running_extreme("min", input, one_axis(input, dim, axis), out)


def _running_extreme(name: Literal["max", "min"], input: T, along: int, out: tuple[T, T] | None) -> ValuesAndIndices[T]:
    check_ordered(dtype := input._dtype, NotImplementedError)
    values, indices = engine.scanned(Scan(name, dtype._format, dtype._format), input, along, dtype)
    return deliver_both(values, indices, out)


def cumsum_(
    self: T, dim: SupportsIndex = REQUIRED, *, dtype: DTypeLike | None = None, axis: SupportsIndex | None = None
) -> T:
    """`cumsum` in place."""
    return cumsum(self, dim, dtype=dtype, out=self, axis=axis)


def cumprod_(
    self: T, dim: SupportsIndex = REQUIRED, *, dtype: DTypeLike | None = None, axis: SupportsIndex | None = None
) -> T:
    """`cumprod` in place."""
    return cumprod(self, dim, dtype=dtype, out=self, axis=axis)
