"""`t[index]` and `t[index] = value`."""

from typing import Any, NoReturn

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase
from ...errors import refusal
from ...layout import expanded
from ...numpy_views import as_array
from ..building.construct import construct
from ..rules.result_class import classed_with
from ..rules.scalars import fill_value
from ..views.slices import basic_index, row, sliced
from .advanced import select_positions, split_index
from .masks import fill_where, masked_select
from .picking import check_same_dtype, checked_scalar, pick, put, take


def getitem(self: T, index: Any) -> T:
    """A view for integers, slices, `None` and `...`; a copy if the index holds positions or masks."""
    if type(index) is int:
        return row(self, index)
    if (view := basic_index(self, index)) is not None:
        return view
    view, advanced = split_index(self, index)
    view = classed_with(view, *advanced.values())
    if not advanced:
        return view
    if (mask := _only_mask(advanced)) is not None and mask.ndim == view.ndim:
        return masked_select(view, mask)
    selection = select_positions(view, advanced)
    layout = selection.layout()
    if len(selection.positions) == 1 and layout.is_contiguous:
        ((axis, positions),) = selection.positions.items()
        return take(view, axis, as_array(positions))
    return pick(view, selection.key(), layout)


def setitem(self: TensorBase, index: Any, value: Any) -> None:
    """Write a number, a tensor, an array or a list, broadcast. A bad index or value writes nothing."""
    if type(index) is bool:
        if not index:
            return
        index = None
    target, advanced = basic_index(self, index), None
    if target is None:
        target, advanced = split_index(self, index)
    if isinstance(value, TensorBase):
        source = value
    elif isinstance(value, np.ndarray | list | tuple | range):
        source = construct(type(self), value, self._dtype)
    else:
        source = fill_value(value, target, may_overflow=True)
    if advanced:
        _assign_chosen(target, advanced, source)
    else:
        source = _without_leading_ones(source, target.ndim)
        engine.copy(target, source, is_fill=not source.ndim)


def delitem(self: TensorBase, index: Any) -> NoReturn:
    raise refusal(TypeError, f"a tensor's shape never changes, so {index!r:.60} cannot be deleted from it")


def _assign_chosen(target: T, advanced: dict[int, T], source: T) -> None:
    engine.check_writable(target, is_fill=not source.ndim)
    source = _without_leading_ones(source, 0)
    if not source.ndim and (mask := _only_mask(advanced)) is not None:
        trailing = target.ndim - min(advanced) - mask.ndim
        fill_where(target, sliced(mask, (..., *[None] * trailing)), checked_scalar(source, target))
        return
    selection = select_positions(target, advanced)
    check_same_dtype(target, source)
    if expanded(source._layout, selection.shape).numel:
        put(target, selection.key(to_write=True), source)


def _only_mask(advanced: dict[int, T]) -> T | None:
    """The mask, if it is the only advanced entry. Then no positions need to be listed."""
    entry, *others = advanced.values()
    return entry if entry._dtype is dtypes.bool and not others else None


def _without_leading_ones(source: T, rank: int) -> T:
    while source.ndim > rank and len(source) == 1:
        source = row(source, 0)
    return source
