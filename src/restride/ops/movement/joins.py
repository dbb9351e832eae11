"""Tensors joined along an axis. Each is copied, and cast, straight into its part of the result."""

import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

from ... import dtypes, engine
from ...arguments import as_dim, dim_or_axis
from ...base import T, TensorBase, blank, expect_tensor, layout_of
from ...errors import refusal
from ...layout import Layout, contiguous_format, dense, viewed
from ..rules.out import check_out, deliver
from ..rules.promotion import category, promote_types
from ..rules.result_class import result_class
from ..rules.result_layout import suggested_format
from ..views.shapes import unsqueezed, view
from ..views.slices import narrow, select

# Below either size, in bytes, one kernel call for all the pieces beats a planned copy of each.
_SMALL_PIECE = 64 * 1024
_NARROW_ROW = 512

_SKIPPED_SHAPE = (0,)  # PyTorch's `cat` takes this shape beside any other, so `tensor([])` can start a growing result


def cat(
    tensors: Sequence[T], dim: SupportsIndex = 0, *, axis: Any = None, dtype: Any = None, out: T | None = None
) -> T:
    """Join tensors along an existing axis. `dtype` casts them in the same pass; without it they are promoted.

    >>> restride.cat([restride.tensor([1, 2]), restride.tensor([3])], dtype=restride.float16).tolist()
    [1.0, 2.0, 3.0]
    """
    tensors = _as_tuple(tensors, ValueError)
    layouts = _distinct_layouts(tensors)
    index, shape = _joined_shape(tensors, layouts, dim_or_axis(dim, axis, 0))
    pieces = [tensor for tensor in tensors if tensor._layout.numel]
    ends = itertools.accumulate((piece._layout.shape[index] for piece in pieces), initial=0)
    result = _destination(tensors, _joined_layout(shape, layouts), dtype, out)
    slots = (narrow(result, index, start, end - start) for start, end in itertools.pairwise(ends))
    _place(result, index, pieces, layouts, slots)
    return result if result is out else deliver(result, out)


def concat(
    tensors: Sequence[T], dim: SupportsIndex = 0, *, axis: Any = None, dtype: Any = None, out: T | None = None
) -> T:
    """Another name for `cat`."""
    return cat(tensors, dim, axis=axis, dtype=dtype, out=out)


def stack(tensors: Sequence[T], dim: SupportsIndex = 0, *, axis: Any = None, out: T | None = None) -> T:
    """Join tensors of one shape along a new axis.

    >>> restride.stack([restride.tensor([1, 2]), restride.tensor([3, 4])], dim=1).tolist()
    [[1, 3], [2, 4]]
    """
    tensors = _as_tuple(tensors)
    layouts = _distinct_layouts(tensors)
    each = layouts[0].shape
    index = as_dim(dim_or_axis(dim, axis, 0), len(each) + 1)
    for layout in layouts:
        if layout.shape != each:
            raise refusal(
                RuntimeError, f"all tensors must have one shape, got {_mismatch(tensors, layouts[0], layout)}"
            )
    result = _destination(tensors, _stacked_layout(layouts, index, len(tensors)), None, out)
    slots = (select(result, index, position) for position in range(len(tensors)))
    _place(result, index, tensors, layouts, slots)
    return result if result is out else deliver(result, out)


def hstack(tensors: Sequence[T], *, out: T | None = None) -> T:
    """Join vectors and numbers end to end, and other tensors along axis 1."""
    pieces = [_at_least(1, tensor) for tensor in _as_tuple(tensors)]
    return cat(pieces, 0 if pieces[0].ndim == 1 else 1, out=out)


def vstack(tensors: Sequence[T], *, out: T | None = None) -> T:
    """Join tensors along axis 0, with each vector or number as one row."""
    return cat([_at_least(2, tensor) for tensor in _as_tuple(tensors)], out=out)


def _at_least(rank: int, tensor: T) -> T:
    shape = layout_of(tensor).shape
    return tensor if len(shape) >= rank else view(tensor, (1,) * (rank - len(shape)) + shape)


def _as_tuple(tensors: Sequence[T], if_empty: type[Exception] = RuntimeError) -> tuple[T, ...]:
    """The list as it is now. The kernel trusts what was checked, and another thread may change a list."""
    if not isinstance(tensors, list | tuple):
        raise refusal(TypeError, f"expected a list or a tuple of tensors, got {type(tensors).__name__}")
    if not (snapshot := tuple(tensors)):
        raise refusal(if_empty, f"expected at least one tensor, got {tensors}")
    return snapshot


def _distinct_layouts(tensors: Sequence[TensorBase]) -> list[Layout]:
    """Many tensors mostly share a few layouts, and only those need checking."""
    try:
        return list({tensor._layout: None for tensor in tensors})
    except AttributeError:  # go again slowly, to name the entry that is no tensor
        return [layout_of(tensor) for tensor in tensors]


def _mismatch(tensors: Sequence[TensorBase], *differing: Layout) -> str:
    layouts = [tensor._layout for tensor in tensors]
    return " and ".join(f"{layout.shape} at position {layouts.index(layout)}" for layout in differing)


def _joined_shape(tensors: Sequence[TensorBase], layouts: list[Layout], dim: Any) -> tuple[int, tuple[int, ...]]:
    """The axis that `cat` joins, and the result's shape."""
    for layout in layouts:
        if not layout.shape:
            raise refusal(
                RuntimeError, f"a 0-d tensor has no axis to join, got {_mismatch(tensors, layout)}; use stack"
            )
    if not (layouts := [layout for layout in layouts if layout.shape != _SKIPPED_SHAPE]):
        return 0, _SKIPPED_SHAPE
    first = layouts[0].shape
    index = as_dim(dim, len(first))
    before, after = first[:index], first[index + 1 :]
    for layout in layouts:
        if len(shape := layout.shape) != len(first) or shape[:index] != before or shape[index + 1 :] != after:
            raise refusal(
                RuntimeError, f"shapes may differ only at dim {index}, got {_mismatch(tensors, layouts[0], layout)}"
            )
    size = sum([shape[index] for tensor in tensors if (shape := tensor._layout.shape) != _SKIPPED_SHAPE])
    return index, (*before, size, *after)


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


def _destination(tensors: Sequence[T], layout: Layout, dtype: Any, out: T | None) -> T:
    """Where to write: `out` itself, unless an input lies in it."""
    if dtype is not None and out is not None:
        raise refusal(TypeError, f"give dtype or out, not both; got dtype={dtype!r}")
    cls: type[T] = result_class(*{type(tensor): tensor for tensor in tensors}.values())
    if dtype is not None:
        return blank(cls, layout, dtypes.as_dtype(dtype))
    promoted = functools.reduce(promote_types, {tensor._dtype: None for tensor in tensors})
    if out is None:
        return blank(cls, layout, promoted)
    if category(promoted) > category(expect_tensor(out)._dtype):
        raise refusal(TypeError, f"a result of {promoted} cannot be cast to out's {out._dtype}")
    check_out(out, layout.shape)
    return blank(type(out), layout, out._dtype) if any(engine.overlaps(out, tensor) for tensor in tensors) else out


def _place(result: T, axis: int, pieces: Sequence[T], layouts: list[Layout], slots: Iterable[T]) -> None:
    """Copy the pieces side by side along `axis`. Their `slots` in the result are made only if they are needed."""
    rows, count = math.prod(result._layout.shape[:axis]), len(pieces)
    if (
        result.nbytes < count * max(_SMALL_PIECE, rows * _NARROW_ROW)
        and all(layout.is_contiguous for layout in (result._layout, *layouts))
        and {piece._dtype for piece in pieces} == {result._dtype}
    ):
        engine.join(result, rows, pieces)
    else:
        for slot, piece in zip(slots, pieces):
            engine.copy(slot, piece)
