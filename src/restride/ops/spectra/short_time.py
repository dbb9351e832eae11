"""The spectra of a signal's overlapping frames, and the way back."""

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, blank, broadcast, expect_tensor, layout_of
from ...interop.numpy_views import Array, as_array
from ...layout import dense_in_order, memory_order
from ...support.arguments import as_int
from ...support.errors import refusal, warn
from ..movement.copies import cast
from ..movement.joins import cat
from ..movement.padding import PadMode, pad
from ..pointwise.arithmetic import div, mul
from ..rules.promotion import promote_types
from ..rules.result_class import classed_with
from ..values.numpy_arithmetic import BLOCK, as_result, computable
from ..views.reinterpret import view_as_real
from ..views.shapes import transpose, unsqueeze
from ..views.slices import row, sliced, unfold
from ..windows.patches import Slide, summed
from .fourier import ifft, irfft
from .routines import Scaling, check_precision, transform_lines, whole_fft

_LEAST_COVER = 1e-11  # PyTorch's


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
    align_to_window: bool | None = None,
) -> T:
    """The spectra of overlapping frames of a signal, or of a batch of them: shape (..., frequencies, frames).

    >>> restride.stft(restride.ones(1600), 400, 160, window=restride.hann_window(400), return_complex=True).shape
    restride.Size([201, 11])
    """
    shape, (n_fft, hop, width) = layout_of(input).shape, _framing(n_fft, hop_length, win_length, window)
    if len(shape) not in (1, 2) or not input._dtype._format.is_inexact:
        raise refusal(RuntimeError, f"expected 1-d or 2-d floats, got {input._dtype} of shape {shape}")
    if center and align_to_window is not None:
        raise refusal(RuntimeError, f"align_to_window needs center=False, got {align_to_window} and center={center}")
    check_precision(dtype := input._dtype if window is None else promote_types(input._dtype, window._dtype))
    if return_complex is None and not dtype.is_complex:
        raise refusal(RuntimeError, "a real signal needs return_complex; pass True")
    if (is_onesided := not dtype.is_complex if onesided is None else onesided) and dtype.is_complex:
        raise refusal(RuntimeError, f"onesided needs a real signal and window, got {dtype}")
    if shape[-1] + (n_fft // 2 * 2 if center else 0) < n_fft:
        raise refusal(RuntimeError, f"a frame of {n_fft} exceeds the signal, of shape {shape}")
    taper = None if window is None and width == n_fft else computable(_taper(window, width, n_fft, dtype), dtype)
    widths = (n_fft // 2, n_fft // 2) if center else _margins(width, n_fft) if align_to_window else None
    stretches = [input] if widths is None else _padded(input, widths, pad_mode if center else "constant", n_fft, hop)
    frames = [as_array(unfold(cast(stretch, dtype), -1, n_fft, hop)) for stretch in stretches]
    sizes = *shape[:-1], sum(each.shape[-2] for each in frames), n_fft // 2 + 1 if is_onesided else n_fft
    order = range(len(sizes))[::-1] if widths and any(widths) else _order_of(frames[0], taper is not None)
    spectra = blank(
        type(classed_with(input, window)), dense_in_order(sizes, order), dtypes.COMPLEX_OF.get(dtype, dtype)
    )
    rest, routine = as_array(spectra), np.fft.rfft if is_onesided else whole_fft
    for some in frames:
        target, rest = rest[..., : some.shape[-2], :], rest[..., some.shape[-2] :, :]
        transform_lines(routine, target, some, n_fft, _scaling(normalized), taper)
    spectra = transpose(spectra, -2, -1)
    return spectra if return_complex is None or return_complex else view_as_real(spectra)


def _padded(signal: T, widths: tuple[int, int], mode: PadMode, n_fft: int, hop: int) -> list[T]:
    """Stretches whose frames, one after another, are those of the padded signal.

    Of a long one only the ends are copied. They are padded with some whole hops cut from between them.
    """
    span = -(-n_fft // hop) * hop  # a frame's length in whole hops, which exceeds a border's
    cut, before = 2 * span, widths[0]
    gap = (signal._layout.shape[-1] - 2 * cut - n_fft) // hop * hop
    if signal._layout.numel < BLOCK or gap < 8 * span:
        return [row(pad(unsqueeze(signal, 0), widths, mode), 0)]
    ends = cat([_stretch(signal, 0, cut), _stretch(signal, cut + gap, None)], -1)
    ends = row(pad(unsqueeze(ends, 0), widths, mode), 0)
    resumed, overlap = cut + span, n_fft - hop
    return [
        _stretch(ends, 0, span + overlap),
        _stretch(signal, span - before, resumed + gap + overlap - before),
        _stretch(ends, resumed, None),
    ]


def _stretch(signal: T, start: int, stop: int | None) -> T:
    return sliced(signal, (..., slice(start, stop)))


def istft(
    input: T,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: TensorBase | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> T:
    """The signal whose `stft` is nearest to these spectra, cut or padded with zeros to `length`.

    >>> spectra = restride.stft(restride.ones(1600), 400, window=restride.hann_window(400), return_complex=True)
    >>> restride.istft(spectra, 400, window=restride.hann_window(400)).shape
    restride.Size([1600])
    """
    if not expect_tensor(input)._dtype.is_complex:
        raise refusal(RuntimeError, f"expected complex spectra, got {input._dtype}; see view_as_complex")
    if len(shape := input._layout.shape) not in (2, 3) or 0 in shape:
        kind = IndexError if len(shape) < 2 else RuntimeError
        raise refusal(kind, f"expected (frequencies, frames) or a batch of those, and not empty; got shape {shape}")
    n_fft, hop, width = _framing(n_fft, hop_length, win_length, window)
    is_onesided = shape[-2] != n_fft if onesided is None else onesided
    if shape[-2] != (bins := n_fft // 2 + 1 if is_onesided else n_fft):
        raise refusal(RuntimeError, f"expected {bins} frequencies for n_fft={n_fft}, got shape {shape}")
    if hop > width:
        raise refusal(RuntimeError, f"hop_length is at most win_length, {width}; got {hop}")
    if return_complex and is_onesided:
        raise refusal(RuntimeError, f"return_complex needs all {n_fft} frequencies, got onesided ones of shape {shape}")
    taper = _taper(window, width, n_fft, dtypes.REAL_OF[input._dtype])
    if taper._dtype.is_complex and not return_complex:
        raise refusal(RuntimeError, f"a window of {taper._dtype} needs return_complex=True")
    slide, whole = Slide(n_fft, hop, 0, 1, shape[-1], 0), n_fft + hop * (shape[-1] - 1)
    start = n_fft // 2 if center else 0
    stop = start + as_int("length", length) if length is not None else -start if center else whole
    cover = _stretch(summed(broadcast(mul(taper, taper), (slide.count, n_fft)), [slide], [whole]), start, stop)
    if not cover._layout.numel or np.abs(computable(cover)).min() < _LEAST_COVER:
        raise refusal(RuntimeError, f"windows {hop} apart must cover positions {start} to {stop}, and some must remain")
    frames = (ifft if return_complex else irfft)(transpose(input, -2, -1), n_fft, -1, _scaling(normalized))
    is_wider = promote_types(frames._dtype, taper._dtype) is not frames._dtype
    frames = mul(frames, taper, out=None if is_wider else frames)
    signal = div(_stretch(summed(frames, [slide], [whole]), start, stop), cover)
    if stop <= whole:
        return signal
    warn(f"the frames hold {whole - start} samples, so zeros make up length={length}")
    return pad(signal, (0, stop - whole))


def _framing(n_fft: int, hop: int | None, width: int | None, window: TensorBase | None) -> tuple[int, int, int]:
    n_fft = as_int("n_fft", n_fft)
    hop = n_fft // 4 if hop is None else as_int("hop_length", hop)
    width = n_fft if width is None else as_int("win_length", width)
    if not 0 < width <= n_fft or hop < 1:
        raise refusal(RuntimeError, f"needs 0 < win_length <= n_fft and hop_length > 0, got {width}, {n_fft} and {hop}")
    if window is not None and layout_of(window).shape != (width,):
        raise refusal(RuntimeError, f"window must have shape ({width},), got {window._layout.shape}")
    return n_fft, hop, width


def _taper(window: TensorBase | None, width: int, n_fft: int, dtype: dtypes.dtype) -> TensorBase:
    """The window, or else ones of `dtype`, in the middle of a frame."""
    window = as_result(TensorBase, np.ones(width), dtype) if window is None else window
    return window if width == n_fft else pad(window, _margins(width, n_fft))


def _margins(width: int, n_fft: int) -> tuple[int, int]:
    return (n_fft - width) // 2, (n_fft - width + 1) // 2


def _scaling(normalized: bool) -> Scaling:
    return "ortho" if normalized else "backward"


def _order_of(frames: Array, is_tapered: bool) -> list[int]:
    """The order in memory of PyTorch's spectra, innermost first. That of signals and frames follows the input's."""
    if is_tapered:
        order = memory_order(frames.shape, frames.strides)
    else:
        order = sorted(range(frames.ndim), key=lambda axis: (abs(frames.strides[axis]), -axis))
    return sorted(order, key=lambda axis: axis != frames.ndim - 1)
