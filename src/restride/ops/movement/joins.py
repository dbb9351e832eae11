"""Tensors joined along an axis. Each is copied, and cast, straight into its part of the result."""

import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

from ... import dtypes, engine
from ...arguments import as_dim, dim_or_axis
from ...base import T, TensorBase, blank, expect_tensor, layout_of
from ...layout import Layout, contiguous_format, dense, viewed
from ..rules.out import check_out, deliver
from ..rules.promotion import category, promote_types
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
    _check_list("cat", tensors, ValueError)
    layouts = _distinct_layouts("cat", tensors)
    index, shape = _joined_shape(tensors, layouts, dim_or_axis("cat", dim, axis, 0))
    pieces = [tensor for tensor in tensors if tensor._layout.numel]
    ends = itertools.accumulate((piece._layout.shape[index] for piece in pieces), initial=0)
    result = _destination("cat", tensors, _joined_layout("cat", shape, layouts), dtype, out)
    slots = (narrow(result, index, start, end - start) for start, end in itertools.pairwise(ends))
    _place("cat", result, index, pieces, layouts, slots)
    return result if result is out else deliver("cat", result, out)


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
    _check_list("stack", tensors)
    layouts = _distinct_layouts("stack", tensors)
    each = layouts[0].shape
    index = as_dim("stack", dim_or_axis("stack", dim, axis, 0), len(each) + 1)
    for layout in layouts:
        if layout.shape != each:
            raise RuntimeError(f"stack: all tensors must have one shape, got {_mismatch(tensors, layouts[0], layout)}")
    result = _destination("stack", tensors, _stacked_layout(layouts, index, len(tensors)), None, out)
    slots = (select(result, index, position) for position in range(len(tensors)))
    _place("stack", result, index, tensors, layouts, slots)
    return result if result is out else deliver("stack", result, out)


def hstack(tensors: Sequence[T], *, out: T | None = None) -> T:
    """Join vectors and numbers end to end, and other tensors along axis 1."""
    _check_list("hstack", tensors)
    pieces = [_at_least("hstack", 1, tensor) for tensor in tensors]
    return cat(pieces, 0 if pieces[0].ndim == 1 else 1, out=out)


def vstack(tensors: Sequence[T], *, out: T | None = None) -> T:
    """Join tensors along axis 0, with each vector or number as one row."""
    _check_list("vstack", tensors)
    return cat([_at_least("vstack", 2, tensor) for tensor in tensors], out=out)


def _at_least(operation: str, rank: int, tensor: T) -> T:
    shape = layout_of(operation, tensor).shape
    return tensor if len(shape) >= rank else view(tensor, (1,) * (rank - len(shape)) + shape)


def _check_list(operation: str, tensors: object, if_empty: type[Exception] = RuntimeError) -> None:
    if not isinstance(tensors, list | tuple):
        raise TypeError(f"{operation}: expected a list or a tuple of tensors, got {type(tensors).__name__}")
    if not tensors:
        raise if_empty(f"{operation}: expected at least one tensor, got {tensors}")


def _distinct_layouts(operation: str, tensors: Sequence[TensorBase]) -> list[Layout]:
    """Many tensors mostly share a few layouts, and only those need checking."""
    try:
        return list({tensor._layout: None for tensor in tensors})
    except AttributeError:  # go again slowly, to name the entry that is no tensor
        return [layout_of(operation, tensor) for tensor in tensors]


def _mismatch(tensors: Sequence[TensorBase], *differing: Layout) -> str:
    layouts = [tensor._layout for tensor in tensors]
    return " and ".join(f"{layout.shape} at position {layouts.index(layout)}" for layout in differing)


def _joined_shape(tensors: Sequence[TensorBase], layouts: list[Layout], dim: Any) -> tuple[int, tuple[int, ...]]:
    """The axis that `cat` joins, and the result's shape."""
    for layout in layouts:
        if not layout.shape:
            raise RuntimeError(f"cat: a 0-d tensor has no axis to join, got {_mismatch(tensors, layout)}; use stack")
    if not (layouts := [layout for layout in layouts if layout.shape != _SKIPPED_SHAPE]):
        return 0, _SKIPPED_SHAPE
    first = layouts[0].shape
    index = as_dim("cat", dim, len(first))
    before, after = first[:index], first[index + 1 :]
    for layout in layouts:
        if len(shape := layout.shape) != len(first) or shape[:index] != before or shape[index + 1 :] != after:
            raise RuntimeError(
                f"cat: shapes may differ only at dim {index}, got {_mismatch(tensors, layouts[0], layout)}"
            )
    size = sum([shape[index] for tensor in tensors if (shape := tensor._layout.shape) != _SKIPPED_SHAPE])
    return index, (*before, size, *after)


def _joined_layout(operation: str, shape: tuple[int, ...], layouts: list[Layout]) -> Layout:
    formats = set(map(suggested_format, layouts))
    return dense(operation, shape, formats.pop() if len(formats) == 1 else contiguous_format)


def _stacked_layout(layouts: list[Layout], axis: int, count: int) -> Layout:
    """PyTorch joins along the axis that will follow the new one, if there is such an axis, and then splits it."""
    before, after = layouts[0].shape[:axis], layouts[0].shape[axis:]
    shape = (*before, count, *after)
    if not after:
        return _joined_layout("stack", shape, [unsqueezed(layout, axis) for layout in layouts])
    joined = _joined_layout("stack", (*before, count * after[0], *after[1:]), layouts)
    return viewed("stack", joined, shape)  # type: ignore[return-value]  # splitting an axis meets no obstacle


def _destination(operation: str, tensors: Sequence[T], layout: Layout, dtype: Any, out: T | None) -> T:
    """Where to write: `out` itself, unless an input lies in it."""
    if dtype is not None and out is not None:
        raise TypeError(f"{operation}: give dtype or out, not both; got dtype={dtype!r}")
    if dtype is not None:
        return blank(type(tensors[0]), layout, dtypes.as_dtype(operation, dtype))
    promoted = functools.reduce(promote_types, {tensor._dtype: None for tensor in tensors})
    if out is None:
        return blank(type(tensors[0]), layout, promoted)
    if category(promoted) > category(expect_tensor(operation, out)._dtype):
        raise TypeError(f"{operation}: a result of {promoted} cannot be cast to out's {out._dtype}")
    check_out(operation, out, layout.shape)
    return blank(type(out), layout, out._dtype) if any(engine.overlaps(out, tensor) for tensor in tensors) else out


def _place(
    operation: str, result: T, axis: int, pieces: Sequence[T], layouts: list[Layout], slots: Iterable[T]
) -> None:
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
            engine.copy(operation, slot, piece)
