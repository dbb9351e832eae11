"""Everything that passes over a tensor's memory. Operations use the names below, and nothing behind them."""

from .copying import apart_from, copy, duplicate, join, materialise
from .overlap import check_writable, overlaps, unexpanded
from .resampling import Windows, resample

__all__ = [
    "Windows",
    "apart_from",
    "check_writable",
    "copy",
    "duplicate",
    "join",
    "materialise",
    "overlaps",
    "resample",
    "unexpanded",
]
