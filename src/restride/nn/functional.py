"""The functions of `torch.nn.functional` that move and resize data."""

from ..naming import name_functions as _name_functions
from ..ops.movement.channels import channel_shuffle, one_hot, pixel_shuffle, pixel_unshuffle
from ..ops.movement.padding import pad
from ..ops.resample.interpolation import interpolate

__all__ = ["channel_shuffle", "interpolate", "one_hot", "pad", "pixel_shuffle", "pixel_unshuffle"]

_name_functions(globals(), __all__)
