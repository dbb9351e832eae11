"""The values at given ranks."""

import math
from collections.abc import Iterator
from typing import Any, Literal, SupportsIndex, overload

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, broadcast, derive, pinned
from ...interop.numpy_views import Array, as_array
from ...kernels.expressions.nodes import Node, where
from ...layout import POINT, dense, memoised
from ...support.arguments import as_int, dim_or_axis
from ...support.errors import refusal
from ..movement.joins import cat
from ..pointwise.formulas import lerp
from ..reduce.extrema import amax
from ..reduce.reduction import Reduction, ValuesAndIndices, check_ordered, deliver_both, one_axis, reduction
from ..rules import folds
from ..rules.out import deliver_exactly
from ..rules.scalars import Scalar, as_number, scalar
from ..values.numpy_arithmetic import BLOCK, as_result, blocks_of, computable, compute_dtype
from ..views.shapes import movedim, permute, view
from ..views.slices import sliced
from .sorting import sorted_values

_INTERPOLATIONS: dict[str, Any] = {
    "linear": np.positive, "midpoint": lambda ranks: (np.floor(ranks) + np.ceil(ranks)) / 2,
    "lower": np.floor, "higher": np.ceil, "nearest": np.rint,
}  # fmt: skip
_ITEMS_PER_SHARE = 256  # with fewer in a line, one sort beats a selection for each share
_MOST_SELECTED_SHARES = 6
_BLOCKS = 8


def kthvalue(
    input: T,
    k: SupportsIndex,
    dim: SupportsIndex = -1,
    keepdim: bool = False,
    *,
    out: tuple[T, T] | None = None,
    axis: SupportsIndex | None = None,
) -> ValuesAndIndices[T]:
    """The `k`-th smallest `values` along an axis, counted from 1, and the `indices` that a stable sort gives them.

    >>> restride.tensor([4, 1, 3, 2]).kthvalue(3).indices.item()
    2
    """
    along, rank = one_axis(input := pinned(input), dim, axis, default=-1), as_int("k", k) - 1
    over = choice_along(input, along, keepdim)
    if not 0 <= rank < over.count:
        raise refusal(
            RuntimeError, f"k must lie in [1, {over.count}] for dim {along} of shape {over.layout.shape}, got {k}"
        )
    return deliver_choice(over, engine.ranked(engine.as_lines(input, along), rank, 1), out)


def choice_along(input: TensorBase, axis: int, keepdim: bool) -> Reduction:
    """For operations that choose one element of each line."""
    check_ordered(input._dtype, NotImplementedError)
    over = reduction(input, axis, keepdim, None, False)
    over.check_not_empty(IndexError)
    return over


def blocks_of_lines(input: T, axis: int, line_bytes: int) -> Iterator[T]:
    """The dense lines along an axis that is not empty, in a few blocks if the `line_bytes` held for each add up."""
    height = input._layout.numel // (input._layout.shape or (1,))[axis]
    if height <= (step := max(-(-height // _BLOCKS), BLOCK // max(line_bytes, 1))) or not line_bytes:
        yield engine.as_lines(input, axis)
        return
    turned = movedim(input, axis, -1)
    for key in blocks_of(turned._layout.shape[:-1], 1, step):
        yield engine.as_lines(sliced(turned, key), len(key))


def deliver_choice(over: Reduction, columns: list[T], out: tuple[T, T] | None) -> ValuesAndIndices[T]:
    indices, values = (derive(column, dense(over.shape)) for column in columns)
    return deliver_both(values, indices, out)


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
    """The middle element, or the lower of the two; with `dim`, the `(values, indices)` along it. A NaN wins.

    >>> restride.tensor([4, 1, 3, 2]).median().item()
    2
    """
    return _median(input, dim_or_axis(dim, axis), keepdim, out, skips_nan=False)


@overload
def nanmedian(input: T, dim: None = None, *, out: T | None = ...) -> T: ...
@overload
def nanmedian(
    input: T, dim: SupportsIndex, keepdim: bool = ..., *, out: tuple[T, T] | None = ...
) -> ValuesAndIndices[T]: ...
@overload
def nanmedian(
    input: T, *, axis: SupportsIndex, keepdim: bool = ..., out: tuple[T, T] | None = ...
) -> ValuesAndIndices[T]: ...
def nanmedian(
    input: T,
    dim: SupportsIndex | None = None,
    keepdim: bool = False,
    *,
    out: Any = None,
    axis: SupportsIndex | None = None,
) -> T | ValuesAndIndices[T]:
    """The `median` of the elements that are not NaN, or NaN if there are none."""
    return _median(input, dim_or_axis(dim, axis), keepdim, out, skips_nan=True)


def _median(input: T, dim: Any, keepdim: bool, out: Any, skips_nan: bool) -> T | ValuesAndIndices[T]:
    check_ordered((input := pinned(input))._dtype, NotImplementedError)
    if dim is not None:
        over = choice_along(input, along := one_axis(input, dim, None), keepdim)
        return deliver_choice(over, _middle(engine.as_lines(input, along), skips_nan), out)
    if input._layout.numel:
        return deliver_exactly(derive(_middle(_as_one_line(input), skips_nan)[1], POINT), out)
    format = input._dtype._format
    is_wide = format.kind == "int" and format.bits >= 32  # PyTorch casts NaN as x86 does
    return deliver_exactly(scalar(type(input), int(format.lowest) if is_wide else math.nan, input._dtype), out)


def _as_one_line(input: T) -> T:
    """In the order of memory, which saves a copy where positions do not matter."""
    strides = input._layout.strides
    return engine.as_lines(permute(input, sorted(range(len(strides)), key=lambda axis: -strides[axis])), None)


def _middle(lines: T, skips_nan: bool) -> list[T]:
    length = lines._layout.shape[1]
    if not _has_nan(lines):
        return engine.ranked(lines, (length - 1) // 2, 1)
    numbers = _count_numbers(lines)
    middle = np.maximum(numbers - 1, 0) // 2
    return engine.ranked(lines, middle if skips_nan else np.where(numbers < length, numbers, middle), 1)


def _has_nan(input: TensorBase) -> bool:
    return bool(input._dtype.is_floating_point and input._layout.numel and np.isnan(computable(amax(input))))


def _count_numbers(lines: TensorBase) -> Array:
    """How many items of each line are not NaN, which is the rank of its first NaN."""
    over = reduction(lines, 1, False, None, False)
    return as_array(over.reducer(_number_counter(lines._dtype)).new(TensorBase, (lines,)))


@memoised
def _number_counter(dtype: dtypes.dtype) -> engine.Summary:
    folded = folds.sums([~np.isnan(engine.leaf_for(0, dtype).to(compute_dtype(dtype)._format))], is_compensated=False)
    return folded.giving(dtype, (folded.values[0], dtypes.int64))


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
    """The value below which the share `q` of the elements lies. A vector of shares adds a first axis. A NaN wins.

    Between two elements, `interpolation` is "linear", "lower", "higher", "nearest" or "midpoint".
    """
    return deliver_exactly(_quantile(input, q, dim_or_axis(dim, axis), keepdim, interpolation, skips_nan=False), out)


def nanquantile(
    input: T,
    q: Scalar,
    dim: SupportsIndex | None = None,
    keepdim: bool = False,
    *,
    interpolation: Literal["linear", "lower", "higher", "nearest", "midpoint"] = "linear",
    out: T | None = None,
    axis: SupportsIndex | None = None,
) -> T:
    """The `quantile` of the elements that are not NaN, or NaN if there are none."""
    return deliver_exactly(_quantile(input, q, dim_or_axis(dim, axis), keepdim, interpolation, skips_nan=True), out)


def _quantile(input: T, q: Scalar, dim: Any, keepdim: bool, interpolation: str, skips_nan: bool) -> T:
    input = pinned(input)
    along = None if dim is None else one_axis(input, dim, None)
    over, dtype = reduction(input, along, keepdim, None, False), input._dtype
    if dtype not in (dtypes.float32, dtypes.float64) or not over.layout.numel:
        raise refusal(
            RuntimeError, f"expected some float32 or float64 values, got {dtype} of shape {over.layout.shape}"
        )
    if interpolation not in _INTERPOLATIONS:
        raise refusal(RuntimeError, f"interpolation must be one of {list(_INTERPOLATIONS)}, got {interpolation!r}")
    shares, has_nan = _as_shares(q, dtype), _has_nan(input)
    line_bytes = 8 * shares.size if has_nan else 0  # for ranks of its own
    if not _is_selected(over.count, shares.size) and not (input._layout.is_contiguous and along == input.ndim - 1):
        line_bytes += over.count * dtype.itemsize  # for a sorted copy beside a turned one
    blocks = [_as_one_line(input)] if along is None else blocks_of_lines(input, along, line_bytes)
    parts = [_at_shares(lines, shares.reshape(-1), interpolation, has_nan, skips_nan) for lines in blocks]
    found = view(parts[0] if len(parts) == 1 else cat(parts), (*over.shape, *shares.shape))
    return movedim(found, -1, 0) if shares.ndim else found


def _at_shares(lines: T, shares: Array, interpolation: str, has_nan: bool, skips_nan: bool) -> T:
    """A row of quantiles for each line."""
    dtype, length = lines._dtype, lines._layout.shape[1]
    counts = _count_numbers(lines)[:, None] if has_nan else np.array([[length]])
    # PyTorch finds ranks in the dtype. It refuses more elements than that can count, and there float64 takes over.
    working = dtypes.numpy_dtype(dtype if length <= 2 << dtype._format.mantissa else dtypes.float64)
    ranks = shares.astype(working) * np.maximum(counts - 1, 0).astype(working)
    ranks = _INTERPOLATIONS[interpolation](ranks.astype(np.float64))
    if not skips_nan:
        ranks = np.where(counts < length, length - 1, ranks)
    below, above = (as_result(type(lines), each, dtype) for each in _neighbours(lines, ranks))
    if interpolation in ("linear", "midpoint"):
        weights = as_result(TensorBase, (ranks % 1).astype(dtypes.numpy_dtype(dtype)), dtype)
        inputs = below, above, broadcast(weights, below._layout.shape)
        engine.map_for(_blend(dtype), below._layout, dtype, inputs).write(below, inputs)
    return below


def _is_selected(length: int, share_count: int) -> bool:
    return length > 1 and 1 <= share_count <= min(length // _ITEMS_PER_SHARE + 1, _MOST_SELECTED_SHARES)


def _neighbours(lines: TensorBase, ranks: Array) -> list[Array]:
    """The values at the whole ranks below and above these. They have a row for each line, or one for all."""
    length, share_count = lines._layout.shape[1], ranks.shape[1]
    ends = [end(ranks).astype(np.int64) for end in (np.floor, np.ceil)]
    if _is_selected(length, share_count):
        firsts = np.minimum(ends[0], length - 2)
        found = np.hstack([as_array(engine.ranked(lines, first, 2, with_indices=False)[0]) for first in firsts.T])
        ends = [end - firsts + 2 * np.arange(share_count) for end in ends]
    else:
        found = as_array(sorted_values(lines))
    return [found.take(end[0], 1) if len(end) == 1 else np.take_along_axis(found, end, 1) for end in ends]


@memoised
def _blend(dtype: dtypes.dtype) -> Node:
    """`lerp`, unless the gap is infinite."""
    below, above, weight = (engine.leaf_for(at, dtype) for at in range(3))
    weighted = where(weight > 0, below * (-weight + 1) + above * weight, below)
    return where(np.isfinite(above - below), lerp(below, above, weight), weighted)


def _as_shares(q: Any, dtype: dtypes.dtype) -> Array:
    if isinstance(q, TensorBase) and (q._dtype is not dtype or q.ndim > 1):
        raise refusal(RuntimeError, f"q must be 0-d or 1-d and of {dtype}, got {q._dtype} of shape {q._layout.shape}")
    shares = np.array(computable(q) if isinstance(q, TensorBase) else as_number(q), np.float64)
    if not ((shares >= 0) & (shares <= 1)).all():
        raise refusal(RuntimeError, f"q must lie in [0, 1], got {shares}")
    return shares
