"""`convert`: layout, scale, shift and dtype in one pass."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar, Unpack, overload

import numpy as np

from ... import dtypes, engine
from ...base import TensorBase, layout_of
from ...dtypes import DTypeLike
from ...interop.array_likes import ArrayLike, is_array
from ...interop.numpy_views import Array, as_if_native, from_array, is_swapped
from ...kernels.expressions.nodes import Node, from_parts
from ...layout import dense, memoised
from ...support.errors import refusal
from ..rules.out import check_out
from ..rules.result_class import result_class
from .construct import construct
from .nested import Data

if TYPE_CHECKING:
    from ...tensor_class import Tensor

Rounding = Literal["trunc", "nearest"]
Own = TypeVar("Own", bound="Tensor")
Out = TypeVar("Out", bound=TensorBase | Array)


class Steps(TypedDict, total=False):
    """What `convert` does on the way."""

    scale: Data | None
    shift: Data | None
    saturate: bool
    rounding: Rounding


@overload
def convert(t: Own, dtype: DTypeLike | None = None, *, out: None = None, **steps: Unpack[Steps]) -> Own: ...
@overload
def convert(t: ArrayLike, dtype: DTypeLike | None = None, *, out: None = None, **steps: Unpack[Steps]) -> Tensor: ...
@overload
def convert(t: ArrayLike, dtype: DTypeLike | None = None, *, out: Out, **steps: Unpack[Steps]) -> Out: ...
def convert(
    t: Any,
    dtype: DTypeLike | None = None,
    *,
    scale: Data | None = None,
    shift: Data | None = None,
    saturate: bool = False,
    rounding: Rounding = "trunc",
    out: TensorBase | Array | None = None,
) -> Any:
    """`t * scale + shift` as a contiguous tensor of `dtype`, in one pass and with no full-size temporary.

    `scale` and `shift` are real numbers, arrays or tensors that broadcast to `t`. The arithmetic is float32, or
    float64 if either dtype is an integer of 32 bits or more, float64 or complex128. The result is then cast, so
    integers truncate, unless `rounding` is "nearest", which takes a tie to the even one. `saturate` first clamps it
    to the range of `dtype`. `dtype` defaults to that of `out`, which may have any layout, or else to that of `t`.

    `t` may be any library's array, and `out` a NumPy array. The result is `out`, or else a tensor.

    >>> weights = restride.tensor([-1.0, -0.004, 0.006, 2.0])
    >>> restride.convert(weights, restride.int8, scale=100, rounding="nearest", saturate=True).tolist()
    [-100, 0, 1, 127]
    """
    cls: type[Any] = result_class(t)
    if swaps := is_swapped(t):
        t = as_if_native(t)
    if not isinstance(t, TensorBase) and is_array(t):
        t = construct(TensorBase, t)
    target = from_array(TensorBase, out) if isinstance(out, np.ndarray) else out
    shape = layout_of(t).shape
    if rounding not in ("trunc", "nearest"):
        raise refusal(ValueError, f"rounding must be 'trunc' or 'nearest', got {rounding!r}")
    if target is not None:
        check_out(target, shape)
    dtype = (t if target is None else target)._dtype if dtype is None else dtypes.as_dtype(dtype)
    if target is not None and target._dtype is not dtype:
        raise refusal(RuntimeError, f"out must have the requested dtype {dtype}, got {target._dtype}")
    dtypes.warn_if_discarding(t._dtype, dtype)
    arithmetic = _arithmetic(t._dtype, dtype)
    factors = [_as_factor("scale", scale, shape, arithmetic), _as_factor("shift", shift, shape, arithmetic)]
    inputs = [t, *(0 if factor is None else factor for factor in factors)]
    scale_dtype, shift_dtype = (None if factor is None else factor._dtype for factor in factors)
    value = _expression(t._dtype, swaps, dtype, scale_dtype, shift_dtype, bool(saturate), rounding)
    conversion = engine.map_for(value, dense(shape) if target is None else target._layout, dtype, inputs, is_copy=True)
    if target is None:
        return conversion.new(cls, inputs)
    conversion.write(target, inputs)
    return out


def _arithmetic(*sides: dtypes.dtype) -> dtypes.dtype:
    """float32, unless that is too short for either side."""
    return (
        dtypes.float64
        if any(side._format.bits > (32 if side._format.is_inexact else 16) for side in sides)
        else dtypes.float32
    )


def _as_factor(name: str, value: Any, shape: tuple[int, ...], arithmetic: dtypes.dtype) -> TensorBase | None:
    """Python numbers go straight to `arithmetic`, so they are rounded once."""
    if value is None:
        return None
    factor: TensorBase = (
        construct(TensorBase, value)
        if hasattr(value, "dtype")
        else construct(TensorBase._plain_class, value, arithmetic, copy=True)
    )
    if factor._dtype.is_complex:
        raise refusal(TypeError, f"{name} must be real, got {factor._dtype}")
    own = factor._layout.shape
    if len(own) > len(shape) or any(size not in (1, full) for size, full in zip(own[::-1], shape[::-1])):
        raise refusal(RuntimeError, f"{name} of shape {own} cannot broadcast to {shape}")
    return factor


@memoised
def _expression(
    source: dtypes.dtype,
    swaps: bool,
    target: dtypes.dtype,
    scale: dtypes.dtype | None,
    shift: dtypes.dtype | None,
    saturate: bool,
    rounding: str,
) -> Node:
    value, arithmetic = engine.leaf_for(0, source).swapped(swaps), _arithmetic(source, target)._format
    rounds = rounding == "nearest" and target._format.kind in ("int", "uint")
    if scale or shift or (rounds and source._format.is_inexact):
        parts = [part.to(arithmetic) for part in value.parts]
        if scale:
            parts = [part * engine.leaf_for(1, scale).to(arithmetic) for part in parts]
        if shift:
            parts[0] += engine.leaf_for(2, shift).to(arithmetic)
        value = np.rint(parts[0]) if rounds else from_parts(*parts)
    return value.to(target._format, saturate)
