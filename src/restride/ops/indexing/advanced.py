"""What an index with tensors, lists, arrays or bools chooses, by PyTorch's rules.

Integers, slices and `None` apply first, and give a view. Only then do the other entries broadcast together, so
unlike in NumPy an integer never takes part: on shape (2, 3, 4), `x[1, :, [0, 2]]` has shape (3, 2).
"""

import operator
from collections.abc import Mapping, Sequence
from functools import partial
from types import EllipsisType
from typing import Any, SupportsIndex

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, blank, derive
from ...interop.array_likes import ArrayLike
from ...interop.numpy_views import as_array
from ...layout import Layout, common_shape, dense, expanded, memoised, strided, viewed
from ...support.errors import refusal
from ..creation.construct import construct
from ..creation.nested import Nested
from ..movement.copies import cast
from ..rules.result_layout import dense_following
from ..values.numpy_arithmetic import computable
from ..views.slices import WHOLE, rows, sliced
from .lookups import deferred_lookup
from .picking import before_its_chain, check_positions, gathered, true_positions
from .placing import at_all

Entry = SupportsIndex | slice | EllipsisType | ArrayLike | None
Index = Entry | Nested[Entry]

_LONGEST_LIST_AS_TUPLE = 31


def split_index(tensor: T, index: Any) -> tuple[T, dict[int, T]]:
    """The view that the basic entries give, and the positions and masks, each under its first axis in that view."""
    entries = [_as_entry(type(tensor), entry) for entry in _as_tuple(index)]
    named = sum(map(_axes_named, entries))
    if (unnamed := tensor.ndim - named) < 0:
        raise refusal(IndexError, f"too many indices for shape {tensor._layout.shape}, got {named}")
    basic: list[Any] = []
    advanced: dict[int, T] = {}
    axis = 0
    for entry in entries:
        if isinstance(entry, bool):  # a new axis, of which True takes the one position and False none
            advanced[axis] = blank(type(tensor), dense((int(entry),)), dtypes.int64, zeroed=True)
            spelled: list[Any] = [None]
        elif isinstance(entry, TensorBase):
            advanced[axis] = entry  # type: ignore[assignment]
            spelled = [WHOLE] * _axes_named(entry)
        elif entry is ...:
            spelled, unnamed = [WHOLE] * unnamed, 0
        else:
            spelled = [entry]
        basic += spelled
        axis += 0 if type(entry) is int else len(spelled)
    view = sliced(tensor, tuple(basic))
    for axis, entry in advanced.items():
        shape = entry._layout.shape
        if entry._dtype is dtypes.bool and shape != (covered := view._layout.shape[axis : axis + len(shape)]):
            raise refusal(IndexError, f"a mask must have the shape {covered} of the axes that it covers, got {shape}")
    return view, advanced


def _as_tuple(index: Any) -> Sequence[Any]:
    """PyTorch reads a short list as a tuple if it holds more than numbers, as NumPy once did."""
    if isinstance(index, tuple):
        return index
    if isinstance(index, list) and len(index := index.copy()) <= _LONGEST_LIST_AS_TUPLE:
        for entry in index:
            if isinstance(entry, TensorBase | np.ndarray | Sequence | slice | EllipsisType | None):
                return index
    return (index,)


def _as_entry(cls: type[TensorBase], entry: Any) -> TensorBase | int | slice | EllipsisType | None:
    """A basic entry, a `bool`, or a tensor of positions or truths with at least one axis."""
    if isinstance(entry, bool | slice | EllipsisType | None):
        return entry
    if isinstance(entry, np.bool_):
        return bool(entry)
    if hasattr(entry, "__array__") and not isinstance(entry, TensorBase | np.generic):
        entry = np.asarray(entry)  # another library's tensor of one position must not pass for an integer
    if isinstance(entry, np.ndarray | Sequence):
        entry = _as_tensor(cls, entry)
    if not isinstance(entry, TensorBase):
        if not hasattr(entry, "__index__"):
            raise refusal(IndexError, f"expected integers, slices, None, ..., masks or positions, got {entry!r:.60}")
        return int(operator.index(entry))
    if entry._dtype is dtypes.uint8:
        raise refusal(IndexError, "uint8 could mean a mask or positions; say which with .bool() or .long()")
    if not entry.ndim and not entry._dtype._format.is_inexact:
        return as_array(entry).item()  # type: ignore[no-any-return]
    if entry._dtype not in (dtypes.bool, dtypes.int32, dtypes.int64):
        raise refusal(IndexError, f"a tensor must be int64, int32 or bool, got {entry._dtype}; use .long()")
    return entry


def _as_tensor(cls: type[T], data: Any) -> T:
    """Unlike a tensor, a list or an array may hold its positions in any dtype."""
    given = construct(cls, data)
    if given._dtype in (dtypes.bool, dtypes.uint8, dtypes.int64):
        return given
    if isinstance(data, Sequence) and given._dtype.is_floating_point:
        given = construct(cls, data, dtypes.float64)  # float32 would round a large position
    positions = cast(given, dtypes.int64)
    if not np.array_equal(as_array(positions), computable(given)):
        raise refusal(IndexError, f"positions must be whole numbers that fit int64, got {data!r:.60}")
    return positions


def _axes_named(entry: object) -> int:
    if isinstance(entry, TensorBase):
        return entry.ndim if entry._dtype is dtypes.bool else 1
    return 0 if isinstance(entry, bool | EllipsisType | None) else 1


class Selection:
    """Positions with these layouts for some axes of a view. They broadcast to `block`, after `leading` other axes."""

    def __init__(self, view: Layout, positions: dict[int, Layout]) -> None:
        self._view, self._positions = view, positions
        try:
            self.block = common_shape(*(layout.shape for layout in positions.values()))
        except RuntimeError as error:
            raise IndexError(str(error)) from None
        first, last = min(positions), max(positions)
        self._leading = first if last - first < len(positions) else 0
        self.shape = self._around_block(view.shape, self.block)

    def _around_block(self, per_axis: tuple[int, ...], block: tuple[int, ...]) -> tuple[int, ...]:
        others = [value for axis, value in enumerate(per_axis) if axis not in self._positions]
        return (*others[: self._leading], *block, *others[self._leading :])

    def check(self, positions: Mapping[int, TensorBase]) -> None:
        for axis, entry in positions.items():
            size = self._view.shape[axis]
            # As in PyTorch, a position that is never used may be out of range, unless its axis has none at all.
            if 0 not in self.shape or (not size and 0 not in self.block):
                check_positions(entry, axis, size, IndexError, from_end=True)

    def places(self, target: TensorBase, positions: Mapping[int, TensorBase]) -> engine.Places:
        after = len(self.shape) - self._leading - len(self.block)
        spread = {
            axis: derive(entry, strided((*layout.shape, *[1] * after), (*layout.strides, *[0] * after)))
            for (axis, entry), layout in zip(positions.items(), self._positions.values())
        }
        return at_all(target, self.shape, self._around_block(self._view.strides, (0,) * len(self.block)), spread)

    def gather(self, dtype: dtypes.dtype, index_dtypes: Sequence[dtypes.dtype]) -> engine.Gather:
        """Its result follows the view's order in memory, and the positions' within the block."""
        view, shape, layouts = self._view, self.shape, self._positions.values()
        rest = self._around_block(view.strides, (0,) * len(self.block))
        padded = self._around_block((1,) * len(view.shape), self.block)
        blocks: list[Any] = [viewed(expanded(layout, self.block), padded) for layout in layouts]
        is_plain = 0 in shape or all(layout.is_contiguous for layout in (view, *layouts))
        layout = dense(shape) if is_plain else dense_following(shape, strided(shape, rest), *blocks)
        indexed = [(view.shape[axis], view.strides[axis]) for axis in self._positions]
        return engine.Gather(layout, dtype, rest, indexed, list(zip(blocks, index_dtypes)), from_end=True)


def as_positions(advanced: dict[int, T]) -> dict[int, T]:
    """With each mask turned into positions for the axes that it covers."""
    positions: dict[int, T] = {}
    for axis, entry in advanced.items():
        positions.update(enumerate(rows(true_positions(entry)) if entry._dtype is dtypes.bool else [entry], axis))
    return positions


def chosen(view: T, positions: Mapping[int, TensorBase]) -> T:
    """A copy of the elements at these positions."""
    described = [(axis, entry._layout, entry._dtype) for axis, entry in positions.items()]
    selection, gather = _reading(view._layout, view._dtype, *described)
    if 0 in selection.shape:
        selection.check(positions)
    if (
        len(positions) == 1
        and (looked_up := deferred_lookup(view, positions[min(positions)], gather.layout)) is not None
    ):
        return looked_up
    if (chained := before_its_chain(gather, view, positions, partial(chosen, positions=positions))) is not None:
        return chained
    return gathered(gather, view, positions, IndexError, from_end=True)


@memoised
def _reading(
    view: Layout, dtype: dtypes.dtype, *described: tuple[int, Layout, dtypes.dtype]
) -> tuple[Selection, engine.Gather]:
    selection = Selection(view, {axis: layout for axis, layout, _ in described})
    return selection, selection.gather(dtype, [index_dtype for _, _, index_dtype in described])


def checked_places(target: T, positions: dict[int, T]) -> engine.Places:
    """The elements at these positions, for writing."""
    selection = Selection(target._layout, {axis: entry._layout for axis, entry in positions.items()})
    selection.check(positions)
    return selection.places(target, positions)
