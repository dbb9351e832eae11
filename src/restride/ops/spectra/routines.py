"""NumPy's transforms, in the precision of their input, a block of lines at a time and on our threads."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from ... import dtypes, engine
from ...interop.numpy_views import Array
from ...support.errors import refusal
from ..values.numpy_arithmetic import NARROW_FLOATS, blocks_of, quietly

Scaling = Literal["backward", "ortho", "forward"]
Routine = Callable[..., Array]
"""It takes the arguments of `np.fft.fft`, and the axis is the last."""

_CACHED_POINTS = 1 << 17
_LINES_AT_ONCE = 8  # NumPy transforms several lines in one vector, and any that are left over one by one
_LEAST_BUFFER = 16  # with a larger one, a ufunc first copies short lines together
_OPPOSITE: dict[Scaling, Scaling] = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


class _InOwnPrecision(np.ndarray[Any, Any]):
    """An `out` for NumPy's transforms. They scale by the integer 1 unless they normalise, and that picks the float64
    loop, which takes three times as long on float32."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        (out,) = keywords.pop("out")
        target = np.asarray(out)
        operands = [target.real.dtype.type(each) if type(each) is int else np.asarray(each) for each in inputs]
        getattr(ufunc, method)(*operands, out=target, **keywords)
        return out


def _mirroring(of_complex: Routine, of_real: Routine) -> Routine:
    """Half of the spectrum of real values mirrors the other, which saves half of the work."""

    def routine(values: Array, n: int, axis: int, norm: Scaling, out: Array) -> Array:
        if values.dtype.kind == "c":
            return of_complex(values, n, axis, norm, out)
        of_real(values, n, axis, norm, out[..., : n // 2 + 1])
        np.conjugate(out[..., (n - 1) // 2 : 0 : -1], out=out[..., n // 2 + 1 :])
        return out

    return routine


whole_fft, whole_ifft = _mirroring(np.fft.fft, np.fft.rfft), _mirroring(np.fft.ifft, np.fft.ihfft)


def hermitian_fft(values: Array, n: int, axis: int, norm: Scaling, out: Array) -> Array:
    """`np.fft.hfft`, which in some versions ignores `out`."""
    return np.fft.irfft(values.conj(), n, axis, _OPPOSITE[norm], out)


def check_precision(dtype: dtypes.dtype) -> None:
    if dtype in NARROW_FLOATS:
        raise refusal(RuntimeError, f"does not take {dtype}; cast it first")


def transform_lines(
    routine: Routine, target: Array, source: Array, points: int, norm: Scaling, taper: Array | None = None
) -> None:
    """Transform along the last axis, after multiplying by `taper`. The source is cut or padded to suit `points`."""

    def transform(block: tuple[slice, ...]) -> None:
        with quietly():  # which also restores the size of the buffer
            np.setbufsize(_LEAST_BUFFER if points > 4 * _LEAST_BUFFER else np.getbufsize())
            lines = source[block] if taper is None else np.multiply(source[block], taper, order="C")
            routine(lines, points, -1, norm, target[block].view(_InOwnPrecision))

    lines = max(_CACHED_POINTS // points // _LINES_AT_ONCE, 1) * _LINES_AT_ONCE
    if target.size <= lines * target.shape[-1]:
        transform(())
    else:
        engine.run_blocks(transform, blocks_of(target.shape[:-1], 1, lines))
