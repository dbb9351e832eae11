"""The part of `torch.nn` that moves and resizes data. Layers and training are out of scope."""

from . import functional

__all__ = ["functional"]
