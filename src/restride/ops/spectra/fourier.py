"""Fourier transforms, on NumPy's."""

from typing import Any, Literal, SupportsIndex

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, existing_dim, layout_of
from ...layout import dense_in_order
from ...support.arguments import as_int
from ...support.errors import refusal
from ..movement.padding import PadMode, pad
from ..pointwise.arithmetic import mul
from ..rules.out import deliver_exactly
from ..values.numpy_arithmetic import NARROW_FLOATS, as_result, computable, quietly
from ..views.reinterpret import view_as_real
from ..views.shapes import transpose, unsqueeze
from ..views.slices import row, unfold

Scaling = Literal["backward", "ortho", "forward"]


def fft(
    input: T,
    n: SupportsIndex | None = None,
    dim: SupportsIndex = -1,
    norm: Scaling | None = None,
    *,
    out: T | None = None,
) -> T:
    """The discrete Fourier transform along an axis, which is first cut or padded with zeros to `n` points."""
    return deliver_exactly(_transform(np.fft.fft, input, n, dim, norm), out)


def ifft(
    input: T,
    n: SupportsIndex | None = None,
    dim: SupportsIndex = -1,
    norm: Scaling | None = None,
    *,
    out: T | None = None,
) -> T:
    """The inverse of `fft`."""
    return deliver_exactly(_transform(np.fft.ifft, input, n, dim, norm), out)


def rfft(
    input: T,
    n: SupportsIndex | None = None,
    dim: SupportsIndex = -1,
    norm: Scaling | None = None,
    *,
    out: T | None = None,
) -> T:
    """`fft` of real values, without the negative frequencies that mirror the others."""
    return deliver_exactly(_transform(np.fft.rfft, input, n, dim, norm), out)


def irfft(
    input: T,
    n: SupportsIndex | None = None,
    dim: SupportsIndex = -1,
    norm: Scaling | None = None,
    *,
    out: T | None = None,
) -> T:
    """The inverse of `rfft`, with `n` real values. An odd `n` must be given."""
    return deliver_exactly(_transform(np.fft.irfft, input, n, dim, norm), out)


def _transform(routine: Any, input: T, n: SupportsIndex | None, dim: SupportsIndex, norm: str | None) -> T:
    axis, layout, gives_reals = existing_dim(input, dim), input._layout, routine is np.fft.irfft
    dtype = input._dtype if input._dtype._format.is_inexact else dtypes.get_default_dtype()
    if dtype in NARROW_FLOATS or (dtype.is_complex and routine is np.fft.rfft):
        raise refusal(RuntimeError, f"does not take {dtype}; cast it first")
    if norm not in (None, "backward", "ortho", "forward"):
        raise refusal(RuntimeError, f"norm must be 'backward', 'ortho' or 'forward', got {norm!r}")
    size = layout.shape[axis]
    if (points := as_int("n", n) if n is not None else 2 * size - 2 if gives_reals else size) < 1:
        raise refusal(RuntimeError, f"needs at least one point, got {points} for dim {axis} of shape {layout.shape}")
    with quietly():
        values = routine(computable(input, dtype), points, axis, norm)
    # PyTorch's transformed axis is innermost, and the others keep their order in memory.
    order = sorted(range(values.ndim), key=lambda each: (each != axis, abs(layout.strides[each]), -each))
    result_dtype = (dtypes.REAL_OF if gives_reals else dtypes.COMPLEX_OF).get(dtype, dtype)
    return as_result(type(input), values, result_dtype, dense_in_order(values.shape, order))


def stft(
    input: T,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: TensorBase | None = None,
    center: bool = True,
    pad_mode: PadMode = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
) -> T:
    """The spectra of overlapping frames of a signal, or of a batch of them: shape (..., frequencies, frames).

    >>> restride.stft(restride.ones(1600), 400, 160, window=restride.hann_window(400), return_complex=True).shape
    restride.Size([201, 11])
    """
    shape, n_fft = layout_of(input).shape, as_int("n_fft", n_fft)
    hop = n_fft // 4 if hop_length is None else as_int("hop_length", hop_length)
    width = n_fft if win_length is None else as_int("win_length", win_length)
    if len(shape) not in (1, 2) or not input._dtype._format.is_inexact:
        raise refusal(RuntimeError, f"expected 1-d or 2-d floats, got {input._dtype} of shape {shape}")
    if not 0 < width <= n_fft or hop < 1:
        raise refusal(RuntimeError, f"needs 0 < win_length <= n_fft and hop_length > 0, got {width}, {n_fft} and {hop}")
    if window is None and width < n_fft:
        window = as_result(type(input), np.ones(width), input._dtype)
    if window is not None and layout_of(window).shape != (width,):
        raise refusal(RuntimeError, f"window must have shape ({width},), got {window._layout.shape}")
    if center:
        input = row(pad(unsqueeze(input, 0), (n_fft // 2,) * 2, pad_mode), 0)
    frames = unfold(input, -1, n_fft, hop)
    if window is not None:
        frames = mul(frames, pad(window, ((n_fft - width) // 2, (n_fft - width + 1) // 2)))
    if return_complex is None and not frames._dtype.is_complex:
        raise refusal(RuntimeError, "a real signal needs return_complex; pass True")
    is_onesided = not frames._dtype.is_complex if onesided is None else onesided
    spectra = transpose((rfft if is_onesided else fft)(frames, norm="ortho" if normalized else None), -2, -1)
    return spectra if return_complex is None or return_complex else view_as_real(spectra)
