"""The Fourier transforms, along one axis, two or any number."""

from typing import SupportsIndex

from ...base import T
from ...support.arguments import Ints
from .routines import Scaling
from .transforms import FFT, HFFT, IFFT, IHFFT, IRFFT, RFFT, along_one, along_several


def fft(
    input: T,
    n: SupportsIndex | None = None,
    dim: SupportsIndex = -1,
    norm: Scaling | None = None,
    *,
    out: T | None = None,
) -> T:
    """The discrete Fourier transform along an axis, which is first cut or padded with zeros to `n` points."""
    return along_one(FFT, input, n, dim, norm, out)


def ifft(
    input: T,
    n: SupportsIndex | None = None,
    dim: SupportsIndex = -1,
    norm: Scaling | None = None,
    *,
    out: T | None = None,
) -> T:
    """The inverse of `fft`."""
    return along_one(IFFT, input, n, dim, norm, out)


def rfft(
    input: T,
    n: SupportsIndex | None = None,
    dim: SupportsIndex = -1,
    norm: Scaling | None = None,
    *,
    out: T | None = None,
) -> T:
    """`fft` of real values, without the negative frequencies that mirror the others."""
    return along_one(RFFT, input, n, dim, norm, out)


def irfft(
    input: T,
    n: SupportsIndex | None = None,
    dim: SupportsIndex = -1,
    norm: Scaling | None = None,
    *,
    out: T | None = None,
) -> T:
    """The inverse of `rfft`, with `n` real values. An odd `n` must be given."""
    return along_one(IRFFT, input, n, dim, norm, out)


def hfft(
    input: T,
    n: SupportsIndex | None = None,
    dim: SupportsIndex = -1,
    norm: Scaling | None = None,
    *,
    out: T | None = None,
) -> T:
    """`fft` of a Hermitian signal, given its first half: `n` real values. An odd `n` must be given."""
    return along_one(HFFT, input, n, dim, norm, out)


def ihfft(
    input: T,
    n: SupportsIndex | None = None,
    dim: SupportsIndex = -1,
    norm: Scaling | None = None,
    *,
    out: T | None = None,
) -> T:
    """The inverse of `hfft`."""
    return along_one(IHFFT, input, n, dim, norm, out)


def fft2(
    input: T, s: Ints | None = None, dim: Ints = (-2, -1), norm: Scaling | None = None, *, out: T | None = None
) -> T:
    """`fftn`, by default along the last two axes."""
    return along_several(FFT, input, s, dim, norm, out)


def ifft2(
    input: T, s: Ints | None = None, dim: Ints = (-2, -1), norm: Scaling | None = None, *, out: T | None = None
) -> T:
    """`ifftn`, by default along the last two axes."""
    return along_several(IFFT, input, s, dim, norm, out)


def rfft2(
    input: T, s: Ints | None = None, dim: Ints = (-2, -1), norm: Scaling | None = None, *, out: T | None = None
) -> T:
    """`rfftn`, by default along the last two axes."""
    return along_several(RFFT, input, s, dim, norm, out)


def irfft2(
    input: T, s: Ints | None = None, dim: Ints = (-2, -1), norm: Scaling | None = None, *, out: T | None = None
) -> T:
    """`irfftn`, by default along the last two axes."""
    return along_several(IRFFT, input, s, dim, norm, out)


def hfft2(
    input: T, s: Ints | None = None, dim: Ints = (-2, -1), norm: Scaling | None = None, *, out: T | None = None
) -> T:
    """`hfftn`, by default along the last two axes."""
    return along_several(HFFT, input, s, dim, norm, out)


def ihfft2(
    input: T, s: Ints | None = None, dim: Ints = (-2, -1), norm: Scaling | None = None, *, out: T | None = None
) -> T:
    """`ihfftn`, by default along the last two axes."""
    return along_several(IHFFT, input, s, dim, norm, out)


def fftn(
    input: T, s: Ints | None = None, dim: Ints | None = None, norm: Scaling | None = None, *, out: T | None = None
) -> T:
    """`fft` along `dim`, or the last `len(s)` axes, or all. `s` has their points, and there -1 is the default."""
    return along_several(FFT, input, s, dim, norm, out)


def ifftn(
    input: T, s: Ints | None = None, dim: Ints | None = None, norm: Scaling | None = None, *, out: T | None = None
) -> T:
    """The inverse of `fftn`."""
    return along_several(IFFT, input, s, dim, norm, out)


def rfftn(
    input: T, s: Ints | None = None, dim: Ints | None = None, norm: Scaling | None = None, *, out: T | None = None
) -> T:
    """`fftn` of real values, without the negative frequencies of the last of its axes."""
    return along_several(RFFT, input, s, dim, norm, out)


def irfftn(
    input: T, s: Ints | None = None, dim: Ints | None = None, norm: Scaling | None = None, *, out: T | None = None
) -> T:
    """The inverse of `rfftn`. An odd number of points along the last of its axes must be given."""
    return along_several(IRFFT, input, s, dim, norm, out)


def hfftn(
    input: T, s: Ints | None = None, dim: Ints | None = None, norm: Scaling | None = None, *, out: T | None = None
) -> T:
    """`fftn` of a Hermitian signal, given its first half along the last of its axes."""
    return along_several(HFFT, input, s, dim, norm, out)


def ihfftn(
    input: T, s: Ints | None = None, dim: Ints | None = None, norm: Scaling | None = None, *, out: T | None = None
) -> T:
    """The inverse of `hfftn`."""
    return along_several(IHFFT, input, s, dim, norm, out)
