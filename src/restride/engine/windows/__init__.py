"""The cores that pad, filter and warp. `planning/blocks.py` says what a core is."""

from .filters import Filter, Taps
from .halos import Border
from .padding import Padding
from .warps import Warp

__all__ = ["Border", "Filter", "Padding", "Taps", "Warp"]
