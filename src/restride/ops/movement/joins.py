"""Tensors joined along an axis. Each is copied, and cast, straight into its part of the result."""

import functools
import math
from collections.abc import Sequence
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, SupportsIndex

from ... import dtypes, engine
from ...base import T, TensorBase, expect_tensor
from ...dtypes import DTypeLike
from ...layout import Layout, contiguous_format, dense, memoised, viewed
from ...storage import deferred
from ...support.arguments import as_dim, as_int, dim_or_axis
from ...support.errors import refusal
from ..rules.out import check_out, deliver
from ..rules.promotion import category, promote_types
from ..rules.result_class import class_among
from ..rules.result_layout import suggested_format
from ..views.ranks import with_rank
from ..views.shapes import unsqueeze, unsqueezed
from ..views.slices import narrow, select

# Below either size, in bytes, one kernel call for all the pieces beats a planned copy of each.
_SMALL_PIECE = 64 * 1024
_NARROW_ROW = 512
_MOST_MEMOISED_PIECES = 16  # a longer key would cost more to keep than its recipe does to make

_SEQUENCES = list, tuple
_SKIPPED_SHAPE = (0,)  # PyTorch's `cat` takes this shape beside any other, so `tensor([])` can start a growing result


def cat(
    tensors: Sequence[T],
    dim: SupportsIndex = 0,
    *,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: T | None = None,
) -> T:
    """Join tensors along an existing axis. `dtype` casts them in the same pass; without it they are promoted.

    >>> restride.cat([restride.tensor([1, 2]), restride.tensor([3])], dtype=restride.float16).tolist()
    [1.0, 2.0, 3.0]
    """
    return _join(_as_tuple(tensors, ValueError), dim if axis is None else dim_or_axis(dim, axis, 0), False, dtype, out)


def concat(
    tensors: Sequence[T],
    dim: SupportsIndex = 0,
    *,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: T | None = None,
) -> T:
    """Another name for `cat`."""
    return cat(tensors, dim, axis=axis, dtype=dtype, out=out)


concatenate = concat


def stack(
    tensors: Sequence[T],
    dim: SupportsIndex = 0,
    *,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: T | None = None,
) -> T:
    """Join tensors of one shape along a new axis. `dtype` casts them in the same pass.

    >>> restride.stack([restride.tensor([1, 2]), restride.tensor([3, 4])], dim=1).tolist()
    [[1, 3], [2, 4]]
    """
    return _join(_as_tuple(tensors), dim if axis is None else dim_or_axis(dim, axis, 0), True, dtype, out)


def hstack(tensors: Sequence[T], *, out: T | None = None) -> T:
    """Join vectors and numbers end to end, and other tensors along axis 1."""
    pieces = [with_rank(1, tensor) for tensor in _as_tuple(tensors)]
    return cat(pieces, 0 if pieces[0].ndim == 1 else 1, out=out)


def vstack(tensors: Sequence[T], *, out: T | None = None) -> T:
    """Join tensors along axis 0, with each vector or number as one row."""
    return cat([with_rank(2, tensor) for tensor in _as_tuple(tensors)], out=out)


def dstack(tensors: Sequence[T], *, out: T | None = None) -> T:
    """Join tensors along axis 2, with each matrix as one plane."""
    return cat([with_rank(3, tensor) for tensor in _as_tuple(tensors)], 2, out=out)


def _as_tuple(tensors: Sequence[T], if_empty: type[Exception] = RuntimeError) -> tuple[T, ...]:
    """The list as it is now. The kernel trusts what was checked, and another thread may change a list."""
    if not isinstance(tensors, _SEQUENCES):
        raise refusal(TypeError, f"expected a list or a tuple of tensors, got {type(tensors).__name__}")
    if not (snapshot := tuple(tensors)):
        raise refusal(if_empty, f"expected at least one tensor, got {tensors}")
    return snapshot


class _Recipe(NamedTuple):
    """The result of a join, and a way to make it in one call if that suits it."""

    cls: type[Any]
    layout: Layout
    dtype: dtypes.dtype
    axis: int
    in_one_call: engine.Join | None


_Piece = tuple[type[Any], Layout, dtypes.dtype]
_kind_of = attrgetter("__class__", "_layout", "_dtype")


def _join(tensors: tuple[T, ...], dim: Any, is_stack: bool, dtype: DTypeLike | None, out: T | None) -> T:
    try:
        kinds = tuple(map(_kind_of, tensors))
    except AttributeError:  # go again slowly, to name the entry that is no tensor
        kinds = tuple(map(_kind_of, map(expect_tensor, tensors)))
    if dtype is not None:
        dtype = _requested(dtype, kinds, out)
    prepare = _memoised_recipe if len(kinds) <= _MOST_MEMOISED_PIECES else _recipe
    recipe = prepare(dim if type(dim) is int else as_int("dim", dim), is_stack, dtype, kinds)
    cls, layout, dtype, axis, in_one_call = recipe
    if out is None:
        if engine.scopes and engine.may_link(layout.numel) and not any(each.is_cuda for each in tensors):
            pieces = [unsqueeze(each, axis) if is_stack else each for each in tensors if each._layout.numel]
            if (later := engine.joined_later(cls, layout, dtype, axis, pieces)) is not None:
                return later  # type: ignore[no-any-return]
        result: T = engine.blank_among(tensors, cls, layout, dtype)
    else:
        engine.common_place((*tensors, expect_tensor(out)))
        result = _destination(tensors, recipe, out)
        in_one_call = in_one_call if result._layout.is_contiguous and result._dtype is dtype else None
    if in_one_call and not (deferred and any(map(engine.is_deferred, tensors))):
        in_one_call.write(result, tensors)
    elif is_stack:
        for position, piece in enumerate(tensors):
            engine.copy(select(result, axis, position), piece)
    else:
        start = 0
        for piece in (piece for piece in tensors if piece._layout.numel):
            engine.copy(narrow(result, axis, start, length := piece._layout.shape[axis]), piece)
            start += length
    return result if out is None or result is out else deliver(result, out)


def _requested(dtype: Any, kinds: tuple[_Piece, ...], out: TensorBase | None) -> dtypes.dtype:
    if out is not None:
        raise refusal(TypeError, f"give dtype or out, not both; got dtype={dtype!r}")
    requested = dtypes.as_dtype(dtype)
    for given in {kind[2] for kind in kinds}:
        dtypes.warn_if_discarding(given, requested)
    return requested


def _recipe(dim: int, is_stack: bool, dtype: dtypes.dtype | None, kinds: tuple[_Piece, ...]) -> _Recipe:
    """Many tensors mostly share a few kinds, and only those need checking."""
    classes, layouts, given = map(list, zip(*dict.fromkeys(kinds)))
    pieces = list(map(itemgetter(1), kinds))
    axis, layout = (_stacked if is_stack else _joined)(pieces, layouts, dim)
    dtype, rows = dtype or functools.reduce(promote_types, given), math.prod(layout.shape[:axis])
    is_small = 0 < layout.numel * dtype.itemsize < len(kinds) * max(_SMALL_PIECE, rows * _NARROW_ROW)
    is_plain = set(given) == {dtype} and all(each.is_contiguous for each in (layout, *layouts))
    in_one_call = engine.Join(pieces, dtype.itemsize, rows) if is_small and is_plain else None
    return _Recipe(class_among(*classes), layout, dtype, axis, in_one_call)


_memoised_recipe = memoised(_recipe)


def _mismatch(layouts: list[Layout], *differing: Layout) -> str:
    return " and ".join(f"{layout.shape} at position {layouts.index(layout)}" for layout in differing)


def _joined(layouts: list[Layout], distinct: list[Layout], dim: int) -> tuple[int, Layout]:
    """The axis that `cat` joins, and the result's layout."""
    for layout in distinct:
        if not layout.shape:
            raise refusal(
                RuntimeError, f"a 0-d tensor has no axis to join, got {_mismatch(layouts, layout)}; use stack"
            )
    if not (counted := [layout for layout in distinct if layout.shape != _SKIPPED_SHAPE]):
        return 0, dense(_SKIPPED_SHAPE)
    first = counted[0].shape
    axis = as_dim(dim, len(first))
    before, after = first[:axis], first[axis + 1 :]
    for layout in counted:
        if len(shape := layout.shape) != len(first) or shape[:axis] != before or shape[axis + 1 :] != after:
            raise refusal(
                RuntimeError, f"shapes may differ only at dim {axis}, got {_mismatch(layouts, counted[0], layout)}"
            )
    size = sum([layout.shape[axis] for layout in layouts if layout.shape != _SKIPPED_SHAPE])
    return axis, _joined_layout((*before, size, *after), distinct)


def _stacked(layouts: list[Layout], distinct: list[Layout], dim: int) -> tuple[int, Layout]:
    """The axis that `stack` adds, and the result's layout."""
    axis = as_dim(dim, len(distinct[0].shape) + 1)
    for layout in distinct:
        if layout.shape != distinct[0].shape:
            raise refusal(
                RuntimeError, f"all tensors must have one shape, got {_mismatch(layouts, distinct[0], layout)}"
            )
    return axis, _stacked_layout(distinct, axis, len(layouts))


def _joined_layout(shape: tuple[int, ...], layouts: list[Layout]) -> Layout:
    formats = set(map(suggested_format, layouts))
    return dense(shape, formats.pop() if len(formats) == 1 else contiguous_format)


def _stacked_layout(layouts: list[Layout], axis: int, count: int) -> Layout:
    """PyTorch joins along the axis that will follow the new one, if there is such an axis, and then splits it."""
    before, after = layouts[0].shape[:axis], layouts[0].shape[axis:]
    shape = (*before, count, *after)
    if not after:
        return _joined_layout(shape, [unsqueezed(layout, axis) for layout in layouts])
    joined = _joined_layout((*before, count * after[0], *after[1:]), layouts)
    return viewed(joined, shape)  # type: ignore[return-value]  # splitting an axis meets no obstacle


def _destination(tensors: Sequence[T], recipe: _Recipe, out: T) -> T:
    """Where to write: `out` itself, unless an input lies in it."""
    if category(recipe.dtype) > category(expect_tensor(out)._dtype):
        raise refusal(TypeError, f"a result of {recipe.dtype} cannot be cast to out's {out._dtype}")
    check_out(out, recipe.layout.shape)
    return (
        engine.blank_beside(out, recipe.layout, out._dtype)
        if any(engine.overlaps(out, tensor) for tensor in tensors)
        else out
    )
