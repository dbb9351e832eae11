"""The transforms of `torch.fft` along one axis."""

from .naming import name_functions as _name_functions
from .ops.fourier import fft, ifft, irfft, rfft

__all__ = ["fft", "ifft", "irfft", "rfft"]

_name_functions(globals(), __all__)
