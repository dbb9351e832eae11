"""`t[index]` and `t[index] = value`."""

from typing import NoReturn

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, broadcast
from ...support.errors import refusal
from ..creation.construct import construct
from ..creation.nested import Data
from ..rules.result_class import classed_with
from ..rules.scalars import fill_value, scalar
from ..views.slices import basic_index, row, sliced, some_rows
from .advanced import Index, as_positions, checked_places, chosen, split_index
from .masks import fill_where, selected
from .picking import check_same_dtype, checked_scalar
from .placing import put

_SEQUENCES = np.ndarray, list, tuple, range


def getitem(self: T, index: Index) -> T:
    """A view for integers, slices, `None` and `...`; a copy if the index holds positions or masks."""
    if type(index) is int:
        return row(self, index)
    if type(index) is slice and (view := some_rows(self, index)) is not None:
        return view
    if type(index) is type(self) and index._layout.shape and self._layout.shape:  # the commonest need no parsing
        if index._dtype is dtypes.int64:
            return chosen(self, {0: index})
        if index._dtype is dtypes.bool and index._layout.shape == self._layout.shape:
            return selected(self, index)
    if (view := basic_index(self, index)) is not None:
        return view
    view, advanced = split_index(self, index)
    view = classed_with(view, *advanced.values())
    if not advanced:
        return view
    if (mask := _only_mask(advanced)) is not None and mask.ndim == view.ndim:
        return selected(view, mask)
    return chosen(view, as_positions(advanced))


def setitem(self: TensorBase, index: Index, value: Data) -> None:
    """Write a number, a tensor, an array or a list, broadcast. A bad index or value writes nothing."""
    if type(index) is bool:
        if not index:
            return
        index = None
    target, advanced = row(self, index) if type(index) is int else basic_index(self, index), None
    if target is None:
        target, advanced = split_index(self, index)
    if isinstance(value, _SEQUENCES):
        value = construct(TensorBase, value, self._dtype)
    source = value if isinstance(value, TensorBase) else fill_value(value, target, may_overflow=True)
    if advanced:
        _assign_chosen(
            target, advanced, source if isinstance(source, TensorBase) else scalar(TensorBase, source, self._dtype)
        )
    elif isinstance(source, TensorBase):
        source = _without_leading_ones(source, len(target._layout.shape))
        dtypes.warn_if_discarding(source._dtype, target._dtype)
        engine.transfer(target, source, is_fill=not source._layout.shape)
    else:
        engine.copy(target, source, is_fill=True)


def delitem(self: TensorBase, index: Index) -> NoReturn:
    raise refusal(TypeError, f"a tensor's size never changes, so {index!r:.60} cannot be deleted from it")


def _assign_chosen(target: T, advanced: dict[int, T], source: T) -> None:
    engine.check_writable(target, is_fill=not source.ndim)
    source = _without_leading_ones(source, 0)
    mask = _only_mask(advanced)
    if mask is not None and not source.ndim:
        trailing = target.ndim - min(advanced) - mask.ndim
        fill_where(target, sliced(mask, (..., *[None] * trailing)), checked_scalar(source, target))
    elif mask is not None and mask.ndim == target.ndim:
        choice = engine.Mask(mask)
        check_same_dtype(target, source)
        choice.write(target, broadcast(engine.apart_from(target, source), (choice.count,)))
    else:
        places = checked_places(target, as_positions(advanced))
        check_same_dtype(target, source)
        put(places, source)


def _only_mask(advanced: dict[int, T]) -> T | None:
    """The mask, if it is the only advanced entry. Then no positions need to be listed."""
    entry, *others = advanced.values()
    return entry if entry._dtype is dtypes.bool and not others else None


def _without_leading_ones(source: T, rank: int) -> T:
    while source.ndim > rank and len(source) == 1:
        source = row(source, 0)
    return source
