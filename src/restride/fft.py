"""The transforms of `torch.fft` along one axis."""

from .naming import name_exports as _name_exports
from .ops.fourier import fft, ifft, irfft, rfft

__all__ = ["fft", "ifft", "irfft", "rfft"]

_name_exports(globals(), __all__)
