"""Batches of sequences whose lengths differ."""

from ...ops.movement.assembling import pad_sequence
from ...support.naming import name_exports as _name_exports

__all__ = ["pad_sequence"]

_name_exports(globals(), __all__)
