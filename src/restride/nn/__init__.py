"""The part of `torch.nn` that moves and resizes data. Layers and training are out of scope."""

from ..support.left_out import explaining as _explaining
from . import functional, utils

__all__ = ["functional", "utils"]
globals()["__getattr__"] = _explaining(__name__)
