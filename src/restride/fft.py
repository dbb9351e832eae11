"""The transforms of `torch.fft` along one axis."""

from .ops.spectra.fourier import fft, ifft, irfft, rfft
from .support.naming import name_exports as _name_exports

__all__ = ["fft", "ifft", "irfft", "rfft"]

_name_exports(globals(), __all__)
