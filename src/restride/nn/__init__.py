"""The part of `torch.nn` that only moves data. Layers and training are out of scope."""

from . import functional

__all__ = ["functional"]
