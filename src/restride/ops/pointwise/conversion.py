"""`convert`: layout, scale, shift and dtype in one pass."""

from typing import Any

from ... import dtypes, engine
from ...base import T, TensorBase, blank, broadcast, layout_of
from ...errors import refusal
from ...kernels.stages.convert import Conversion
from ...layout import dense
from ..building.construct import construct
from ..movement.copies import cast
from ..rules.out import check_out
from ..views.slices import narrow

_LARGEST_CAST_FACTOR = 1 << 18  # elements


def convert(
    t: T, dtype: Any = None, *, scale: Any = None, shift: Any = None, saturate: bool = False, out: T | None = None
) -> T:
    """`t * scale + shift` as a contiguous tensor of `dtype`, in one pass and with no full-size temporary.

    `scale` and `shift` are real numbers, arrays or tensors that broadcast to `t`. The arithmetic is float32, or
    float64 if either dtype is an integer of 32 bits or more, float64 or complex128. The result is then cast, so
    integers truncate: add 0.5 to `shift` to round. `saturate` first clamps it to the range of `dtype`.
    `dtype` defaults to that of `out`, which may have any layout, or else to that of `t`. An input that `out`
    overlaps is copied first.
    """
    shape = layout_of(t).shape
    if out is not None:
        check_out(out, shape)
    dtype = (t if out is None else out)._dtype if dtype is None else dtypes.as_dtype(dtype)
    if out is not None and out._dtype is not dtype:
        raise refusal(RuntimeError, f"out must have the requested dtype {dtype}, got {out._dtype}")
    arithmetic = dtypes.float64 if Conversion(dtype._format, t._dtype._format).arithmetic.bits == 64 else dtypes.float32
    given = {"scale": scale, "shift": shift}
    factors = {name: _as_factor(name, value, shape, arithmetic) for name, value in given.items() if value is not None}
    target = blank(type(t), dense(shape), dtype) if out is None else out
    _convert_in_slabs(target, t, factors, bool(saturate), arithmetic)
    return target


def _as_factor(name: str, value: Any, shape: tuple[int, ...], arithmetic: dtypes.dtype) -> TensorBase:
    """A factor, expanded to `shape`. Python numbers go straight to `arithmetic`, so they are rounded once."""
    factor = construct(TensorBase, value, None if hasattr(value, "dtype") else arithmetic)
    if factor._dtype.is_complex:
        raise refusal(TypeError, f"{name} must be real, got {factor._dtype}")
    own = factor._layout.shape
    if len(own) > len(shape) or any(size not in (1, full) for size, full in zip(own[::-1], shape[::-1])):
        raise refusal(RuntimeError, f"{name} of shape {own} cannot broadcast to {shape}")
    return broadcast(factor, shape)


def _convert_in_slabs(
    target: TensorBase, source: TensorBase, factors: dict[str, TensorBase], saturate: bool, arithmetic: dtypes.dtype
) -> None:
    """Halve the work until the factors that need a cast are small, so that no cast is a full-size temporary."""
    compact = {name: engine.unexpanded(factor) for name, factor in factors.items()}
    large = [f for f in compact.values() if f._dtype is not arithmetic and f._layout.numel > _LARGEST_CAST_FACTOR]
    if not large or any(engine.overlaps(target, operand) for operand in (source, *compact.values())):
        ready = {name: cast(factor, arithmetic) for name, factor in compact.items()}
        engine.copy(target, source, scale=ready.get("scale"), shift=ready.get("shift"), saturate=saturate)
        return
    dim, size = next((dim, size) for dim, size in enumerate(large[0]._layout.shape) if size > 1)
    for half in (dim, 0, size // 2), (dim, size // 2, size - size // 2):
        halves = {name: narrow(factor, *half) for name, factor in factors.items()}
        _convert_in_slabs(narrow(target, *half), narrow(source, *half), halves, saturate, arithmetic)
