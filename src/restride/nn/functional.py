"""The functions of `torch.nn.functional` that only move data."""

from ..naming import name_functions as _name_functions
from ..ops.movement.channels import channel_shuffle, one_hot, pixel_shuffle, pixel_unshuffle
from ..ops.movement.padding import pad

__all__ = ["channel_shuffle", "one_hot", "pad", "pixel_shuffle", "pixel_unshuffle"]

_name_functions(globals(), __all__)
