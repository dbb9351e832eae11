"""Borders around the last axes of a tensor."""

import math
from collections.abc import Callable
from typing import Any, Literal

from ... import engine
from ...base import T, TensorBase, layout_of
from ...layout import contiguous_format, dense, memory_format
from ...support.arguments import Ints, as_ints
from ...support.errors import refusal
from ..rules.result_layout import suggested_format
from ..rules.scalars import Scalar, fill_value
from ..views.slices import WHOLE, narrow, sliced
from .copies import clone

PadMode = Literal["constant", "reflect", "replicate", "circular"]
Widths = dict[int, tuple[int, int]]
"""For each padded axis, the positions to add before and after it. A negative number removes positions."""

_SHORT_ROW, _MANY_ITEMS = 1024, 1 << 16  # bytes, and elements

# Which positions of an axis fill a border of `width` before it, and after it. A single position is broadcast.
_BORDERS: dict[str, tuple[Callable[[int], slice], Callable[[int], slice]]] = {
    "reflect": (lambda width: slice(width, 0, -1), lambda width: slice(-2, -2 - width, -1)),
    "replicate": (lambda _: slice(1), lambda _: slice(-1, None)),
    "circular": (lambda width: slice(-width, None), lambda width: slice(width)),
}


def pad(input: T, pad: Ints, mode: PadMode = "constant", value: Scalar | None = None) -> T:
    """A copy with borders. `pad` holds the widths before and after the last axis, then the axis before it, and so on.

    A negative width crops. The `mode` is "constant" (`value`, or 0), "reflect", "replicate" or "circular".

    >>> restride.nn.functional.pad(restride.tensor([[1, 2, 3]]), (2, 1), mode="reflect").tolist()
    [[3, 2, 1, 2, 3, 2]]
    """
    shape, given = layout_of(input).shape, as_ints("pad", (pad,))
    if len(given) % 2 or len(given) > 2 * len(shape):
        raise refusal(RuntimeError, f"expected two widths for each of the last axes of shape {shape}, got {given}")
    widths = dict(zip(reversed(range(len(shape))), zip(given[::2], given[1::2])))
    format = suggested_format(input._layout)
    if mode == "constant":
        if max(given, default=0) <= 0:
            return clone(_cropped(input, widths))
        return _grown(_cropped(input, widths), widths, format, fill_value(0 if value is None else value, input))
    _check_mode(mode, shape, widths, value)
    if mode == "circular":
        core = _cropped(input, widths)
        _check_reach(mode, core._layout.shape, widths)
        return _grown(core, widths, contiguous_format, mode)
    _check_reach(mode, shape, widths)
    result = _grown(input, widths, format, mode)
    # These modes crop last, so that a border can show positions that the other side loses.
    return clone(_cropped(result, widths), memory_format=format) if min(given) < 0 else result


def _check_mode(mode: str, shape: tuple[int, ...], widths: Widths, value: Any) -> None:
    if value:
        raise refusal(RuntimeError, f"only mode 'constant' takes a value, got mode {mode!r} and value {value!r}")
    if mode not in _BORDERS:
        raise refusal(NotImplementedError, f"mode must be one of {['constant', *_BORDERS]}, got {mode!r}")
    if not (1 <= len(widths) <= 3 and 1 <= len(shape) - len(widths) <= 2):
        raise refusal(
            NotImplementedError,
            f"mode {mode!r} pads 1 to 3 axes that follow 1 or 2 others, got {len(widths)} of shape {shape}",
        )
    if mode != "circular":
        if 0 in shape[-len(widths) - 1 :]:
            raise refusal(RuntimeError, f"in mode {mode!r} only the batch axis can be empty, got shape {shape}")
        if all(shape[axis] + sum(pair) < 1 for axis, pair in widths.items()):
            raise refusal(RuntimeError, f"widths {list(widths.values())} leave nothing of shape {shape}")


def _check_reach(mode: str, shape: tuple[int, ...], widths: Widths) -> None:
    for axis, pair in widths.items():
        limit = shape[axis] - 1 if mode == "reflect" else shape[axis]
        if mode != "replicate" and max(pair) > limit:
            raise refusal(RuntimeError, f"mode {mode!r} adds at most {limit} on each side of dim {axis}, got {pair}")


def _cropped(tensor: T, widths: Widths) -> T:
    for axis, pair in widths.items():
        size, (before, after) = tensor._layout.shape[axis], (max(-width, 0) for width in pair)
        if before + after > size:
            raise refusal(RuntimeError, f"widths {pair} remove more than the {size} positions of dim {axis}")
        tensor = narrow(tensor, axis, before, size - before - after)
    return tensor


def _grown(tensor: T, widths: Widths, format: memory_format, border: engine.Input | str) -> T:
    """`tensor` inside borders of the positive widths, filled with a 0-d tensor or by a mode."""
    added = {axis: (max(before, 0), max(after, 0)) for axis, (before, after) in widths.items()}
    shape = tuple(size + sum(added.get(axis, ())) for axis, size in enumerate(tensor._layout.shape))
    if _suits_blocks(tensor, shape, border):
        mode: Any = border if isinstance(border, str) else "constant"
        borders = (
            engine.Border(size, mode, *added.get(axis, (0, 0))) for axis, size in enumerate(tensor._layout.shape)
        )
        core, value = engine.Padding(shape, tensor._dtype, tuple(borders)), engine.leaf_for(0, tensor._dtype)
        return engine.through(core, [tensor], value, (), type(tensor), dense(shape, format), tensor._dtype)
    # Each frame lacks the borders of one more axis, so that the last is the place of the input.
    frames = [engine.blank_beside(tensor, dense(shape, format), tensor._dtype)]
    for axis, (before, _) in added.items():
        frames.append(narrow(frames[-1], axis, before, tensor._layout.shape[axis]))
    engine.copy(frames[-1], tensor)
    for axis, (before, after) in reversed(added.items()):
        inner = frames.pop()
        for side, (start, width) in enumerate([(0, before), (shape[axis] - after, after)]):
            if width:
                source = _edge(inner, axis, _BORDERS[border][side](width)) if isinstance(border, str) else border
                engine.copy(narrow(frames[-1], axis, start, width), source)
    return frames[0]


def _suits_blocks(tensor: TensorBase, shape: tuple[int, ...], border: engine.Input | str) -> bool:
    """Blocks can wait under `compile`, and fill the borders of short rows while those are in the cache.

    Their only constant is one whose bytes are all 0.
    """
    format, is_mirrored = tensor._dtype._format, isinstance(border, str) and border != "circular"
    is_zero = isinstance(border, int | float) and repr(float(border)) == "0.0" and not format.is_power_of_two
    if not (is_zero or is_mirrored) or not tensor._layout.numel or tensor.is_cuda or format.kind == "packed":
        return False
    has_short_rows = shape[-1] * tensor.itemsize <= _SHORT_ROW and math.prod(shape) >= _MANY_ITEMS
    return (is_mirrored and has_short_rows) or engine.may_defer(math.prod(shape))


def _edge(tensor: T, axis: int, positions: slice) -> T:
    return sliced(tensor, (*[WHOLE] * axis, positions))
