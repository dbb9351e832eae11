"""The part of `torch.nn` that moves and resizes data. Layers and training are out of scope."""

from . import functional, utils

__all__ = ["functional", "utils"]
