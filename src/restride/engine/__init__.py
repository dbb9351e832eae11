"""Everything that passes over a tensor's memory. Operations use the names below, and nothing behind them."""

from .deferral import Input, deferring, eagerly, is_deferred, may_defer
from .devices import blank_beside, blank_on, common_place, fetched, is_at, moved, transfer
from .folding import Reducer, Summary
from .gathering import Gather
from .joining import Join
from .mapping import Map, apart_from, copy, duplicate, leaf_for, map_for, materialise
from .operands import Form
from .overlap import check_writable, overlaps, unexpanded
from .planning.folds import Fold, Totals
from .resampling import Windows, resample

__all__ = [
    "Fold", "Form", "Gather", "Input", "Join", "Map", "Reducer", "Summary", "Totals", "Windows", "apart_from",
    "blank_beside", "blank_on", "check_writable", "common_place", "copy", "deferring", "duplicate", "eagerly",
    "fetched", "is_at", "is_deferred", "leaf_for", "map_for", "materialise", "may_defer", "moved", "overlaps",
    "resample", "transfer", "unexpanded",
]  # fmt: skip
