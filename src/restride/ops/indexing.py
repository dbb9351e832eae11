"""`t[index]` and `t[index] = value`."""

import operator
from typing import Any

import numpy as np

from .. import engine
from ..base import T, TensorBase
from .construct import construct
from .scalars import Number, fill_value
from .slices import basic_index, row


def getitem(self: T, index: Any) -> T:
    if type(index) is int:
        return row(self, index)
    if (view := basic_index(self, index)) is not None:
        return view
    entries = index if isinstance(index, tuple) else (index,)
    if (view := basic_index(self, tuple(map(_plain, entries)))) is None:
        raise IndexError(f"index: expected integers, slices, None and ..., got {index!r:.80}")
    return view


def _plain(entry: Any) -> Any:
    return operator.index(entry) if isinstance(entry, np.integer | TensorBase) and not entry.ndim else entry


def setitem(self: TensorBase, index: Any, value: Any) -> None:
    target = getitem(self, index)
    if isinstance(value, Number | np.generic):
        source = fill_value("assignment", value, target, may_overflow=True)
    else:
        source = construct("assignment", type(self), value, None if isinstance(value, TensorBase) else self._dtype)
    while source.ndim > target.ndim and len(source) == 1:
        source = row(source, 0)
    engine.copy("assignment", target, source, is_fill=not source.ndim)
