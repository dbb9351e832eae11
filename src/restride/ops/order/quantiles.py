"""The values at given ranks. NaN among the elements gives NaN."""

import math
from typing import Any, Literal, SupportsIndex, overload

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, expect_tensor
from ...interop.numpy_views import Array
from ...layout import dense
from ...support.arguments import dim_or_axis
from ...support.errors import refusal
from ..pointwise.arithmetic import lerp
from ..reduce.reduction import ValuesAndIndices, as_rows, check_ordered, deliver_both, one_axis, reduction
from ..rules.out import deliver_exactly
from ..rules.scalars import Scalar, as_number, scalar
from ..values.numpy_arithmetic import as_result, computable, quietly
from ..views.shapes import movedim, view
from .sorting import chosen_along

_INTERPOLATIONS: dict[str, Any] = {
    "linear": np.positive, "midpoint": lambda ranks: (np.floor(ranks) + np.ceil(ranks)) / 2,
    "lower": np.floor, "higher": np.ceil, "nearest": np.rint,
}  # fmt: skip


@overload
def median(input: T, dim: None = None, *, out: T | None = ...) -> T: ...
@overload
def median(
    input: T, dim: SupportsIndex, keepdim: bool = ..., *, out: tuple[T, T] | None = ...
) -> ValuesAndIndices[T]: ...
@overload
def median(
    input: T, *, axis: SupportsIndex, keepdim: bool = ..., out: tuple[T, T] | None = ...
) -> ValuesAndIndices[T]: ...
def median(
    input: T,
    dim: SupportsIndex | None = None,
    keepdim: bool = False,
    *,
    out: Any = None,
    axis: SupportsIndex | None = None,
) -> T | ValuesAndIndices[T]:
    """The middle element, or the lower of the two; with `dim`, the `(values, indices)` along it.

    >>> restride.tensor([4, 1, 3, 2]).median().item()
    2
    """
    check_ordered(expect_tensor(input)._dtype, NotImplementedError)
    if (dim := dim_or_axis(dim, axis)) is None:
        return deliver_exactly(_median_of_all(input), out)
    along = one_axis(input, dim, None)
    over = reduction(input, along, keepdim, None, False)
    over.check_not_empty(IndexError)
    kept = dense(reduction(input, along, True, None, False).shape)
    indices, values = chosen_along(input, along, _middle, kept, with_values=True)
    return deliver_both(view(values, over.shape), view(indices, over.shape), out)


def _median_of_all(input: T) -> T:
    if not (values := computable(input).reshape(-1)).size:
        format = input._dtype._format
        is_wide = format.kind == "int" and format.bits >= 32  # PyTorch casts NaN as x86 does
        return scalar(type(input), int(format.lowest) if is_wide else math.nan, input._dtype)
    parted = np.partition(values, [middle := (values.size - 1) // 2, -1])
    return as_result(type(input), parted[-1 if np.isnan(parted[-1]) else middle], input._dtype)


def _middle(rows: Array) -> Array:
    is_nan, middle = np.isnan(rows), np.argsort(rows, stable=True)[:, [(rows.shape[1] - 1) // 2]]
    return np.where(is_nan.any(1, keepdims=True), is_nan.argmax(1, keepdims=True), middle)


def quantile(
    input: T,
    q: Scalar,
    dim: SupportsIndex | None = None,
    keepdim: bool = False,
    *,
    interpolation: Literal["linear", "lower", "higher", "nearest", "midpoint"] = "linear",
    out: T | None = None,
    axis: SupportsIndex | None = None,
) -> T:
    """The value below which the share `q` of the elements lies. A vector of shares adds a first axis.

    Between two elements, `interpolation` is "linear", "lower", "higher", "nearest" or "midpoint".
    """
    along = None if dim is None and axis is None else one_axis(input, dim, axis)
    over, dtype = reduction(input, along, keepdim, None, False), input._dtype
    if dtype not in (dtypes.float32, dtypes.float64) or not over.layout.numel:
        raise refusal(
            RuntimeError, f"expected some float32 or float64 values, got {dtype} of shape {over.layout.shape}"
        )
    if interpolation not in _INTERPOLATIONS:
        raise refusal(RuntimeError, f"interpolation must be one of {list(_INTERPOLATIONS)}, got {interpolation!r}")
    shares, values = _as_shares(q, dtype), computable(input)
    rows = np.sort(values.reshape(1, -1) if along is None else as_rows(values, along))
    rows[np.isnan(rows[:, -1])] = np.nan
    # PyTorch finds ranks in the dtype. It refuses more elements than that can count, and there float64 takes over.
    is_countable = over.count <= 2 << dtype._format.mantissa
    ranks = shares.reshape(-1).astype(values.dtype if is_countable else np.float64) * (over.count - 1)
    ranks = _INTERPOLATIONS[interpolation](ranks.astype(np.float64))
    below, above = (rows[:, end(ranks).astype(np.int64)] for end in (np.floor, np.ceil))
    if interpolation in ("linear", "midpoint"):
        below = _between(below, above, (ranks % 1).astype(rows.dtype), dtype)
    found = as_result(type(input), below, dtype)
    return deliver_exactly(
        movedim(view(found, (*over.shape, -1)), -1, 0) if shares.ndim else view(found, over.shape), out
    )


@quietly()
def _between(below: Array, above: Array, weights: Array, dtype: dtypes.dtype) -> Array:
    """`lerp`, unless the gap is infinite."""
    start, end, weight = (as_result(TensorBase, each, dtype) for each in (below, above, weights))
    blend = np.where(weights == 0, below, below * (1 - weights) + above * weights)
    return np.where(np.isfinite(above - below), computable(lerp(start, end, weight)), blend)


def _as_shares(q: Any, dtype: dtypes.dtype) -> Array:
    if isinstance(q, TensorBase) and (q._dtype is not dtype or q.ndim > 1):
        raise refusal(RuntimeError, f"q must be 0-d or 1-d and of {dtype}, got {q._dtype} of shape {q._layout.shape}")
    shares = np.array(computable(q) if isinstance(q, TensorBase) else as_number(q), np.float64)
    if not ((shares >= 0) & (shares <= 1)).all():
        raise refusal(RuntimeError, f"q must lie in [0, 1], got {shares}")
    return shares
