"""`interpolate`: its arguments, and which filter and arithmetic they mean."""

import math
import numbers
from collections.abc import Sequence
from typing import Any, Literal

from ... import dtypes, engine
from ...base import T
from ...layout import (
    MAX_INDEX,
    Layout,
    channels_last,
    channels_last_3d,
    contiguous_format,
    dense,
    dense_in_order,
    has_format,
    memoised,
    strided,
)
from ...support.arguments import Ints, as_ints
from ...support.errors import refusal
from ..rules.result_layout import suggested_format
from ..views.shapes import detach
from .resize_filters import CATMULL_ROM, CUBIC, LANCZOS, LINEAR, Area, Filtered, Nearest, Resize

Mode = Literal["nearest", "nearest-exact", "area", "linear", "bilinear", "bicubic", "lanczos", "trilinear"]

_RANKS = {
    "nearest": (3, 4, 5),
    "nearest-exact": (3, 4, 5),
    "area": (3, 4, 5),
    "linear": (3,),
    "bilinear": (4,),
    "bicubic": (4,),
    "lanczos": (4,),
    "trilinear": (5,),
}
_UNFILTERED = "nearest", "nearest-exact", "area"
_IMAGE_FILTERS = "bilinear", "bicubic", "lanczos"
_BLENDABLE = dtypes.uint8, dtypes.float16, dtypes.bfloat16, dtypes.float32, dtypes.float64
# PyTorch picks nearest neighbours pixel by pixel up to this height plus width, and from this many channels last.
_SMALL_IMAGE, _MANY_CHANNELS = 128, 4

Rules = tuple[Nearest | Area | Filtered, ...]


def interpolate(
    input: T,
    size: Ints | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: Mode = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> T:
    """A copy of shape `(N, C, *)` with its one, two or three last axes resized to `size`, or by `scale_factor`.

    The `mode` is "nearest", "nearest-exact", "area", "linear" (one axis), "bilinear", "bicubic", "lanczos" (two) or
    "trilinear" (three). With `antialias`, which "lanczos" needs, a shrinking image is filtered as Pillow does it.

    >>> restride.nn.functional.interpolate(restride.tensor([[[0.0, 4.0]]]), 4, mode="linear").tolist()
    [[[0.0, 1.0, 3.0, 4.0]]]
    """
    input = detach(input)  # the engine must see the layout that the recipe saw
    shape = input._layout.shape
    if mode in _UNFILTERED and align_corners is not None:
        raise refusal(ValueError, f"mode {mode!r} takes no align_corners, got {align_corners!r}")
    if (size is None) == (scale_factor is None):
        raise refusal(ValueError, f"give either size or scale_factor, got {size!r} and {scale_factor!r}")
    given = (
        _for_each_axis("size", size, shape)
        if scale_factor is None
        else _for_each_axis("scale_factor", scale_factor, shape)
    )
    if size is not None and recompute_scale_factor:
        raise refusal(ValueError, f"recompute_scale_factor needs a scale_factor, got size {size!r}")
    _check_mode(mode, shape, align_corners, antialias)
    if size is not None:
        sizes, factors = as_ints("size", (given,)), None
    else:
        factors = tuple(map(_as_factor, given))
        recomputes = bool(recompute_scale_factor) or mode == "area"
        sizes = tuple(_scaled(old, factor, recomputes) for old, factor in zip(shape[2:], factors))
        factors = None if recomputes else factors
    recipe = _recipe(input._layout, input._dtype, sizes, factors, str(mode), bool(align_corners), bool(antialias))
    return engine.resized(input, *recipe)


def _for_each_axis(name: str, value: Any, shape: tuple[int, ...]) -> tuple[Any, ...]:
    values = tuple(value) if isinstance(value, list | tuple) else (value,) * (len(shape) - 2)
    if isinstance(value, list | tuple) and len(values) != len(shape) - 2:
        raise refusal(ValueError, f"{name} needs an entry for each axis after the first two of {shape}, got {values}")
    return values


def _check_mode(mode: Any, shape: tuple[int, ...], align_corners: Any, antialias: Any) -> None:
    if antialias and not (mode in _IMAGE_FILTERS and len(shape) == 4):
        raise refusal(ValueError, f"antialias needs 4 axes and one of {_IMAGE_FILTERS}, got {shape} and {mode!r}")
    if not isinstance(mode, str) or mode not in _RANKS:
        raise refusal(NotImplementedError, f"mode must be one of {list(_RANKS)}, got {mode!r}")
    if len(shape) not in _RANKS[mode]:
        ranks = " or ".join(map(str, _RANKS[mode]))
        raise refusal(NotImplementedError, f"mode {mode!r} needs {ranks} axes, (N, C, *), got shape {shape}")
    if mode == "lanczos" and (align_corners or not antialias):
        raise refusal(
            ValueError, f"mode 'lanczos' needs antialias and no align_corners, got {antialias!r} and {align_corners!r}"
        )
    if not isinstance(align_corners, bool | None):
        raise refusal(TypeError, f"align_corners must be a bool or None, got {align_corners!r}")


def _as_factor(value: Any) -> float:
    if not isinstance(value, numbers.Real):
        raise refusal(TypeError, f"scale_factor must hold real numbers, got {type(value).__name__} {value!r:.60}")
    return float(value)


def _scaled(size: int, factor: float, recomputes: bool) -> int:
    """The size, rounded toward zero. PyTorch does this in Python if it `recomputes`, and so raises Python's errors."""
    if abs(scaled := size * factor) <= MAX_INDEX:
        return int(scaled)
    in_python = ValueError if math.isnan(scaled) else OverflowError if math.isinf(scaled) else TypeError
    raise refusal(in_python if recomputes else RuntimeError, f"scale_factor {factor} makes no size of {size}")


@memoised
def _recipe(
    source: Layout,
    dtype: dtypes.dtype,
    sizes: tuple[int, ...],
    factors: tuple[float, ...] | None,
    mode: str,
    align_corners: bool,
    antialias: bool,
) -> tuple[Layout, dtypes.dtype | None, Rules]:
    """The result's layout, the dtype of the sums, and the rule of each axis."""
    # A mean of nothing is no error, but other modes allow only an empty batch.
    if 0 in source.shape[2:] or (mode != "area" and (min(sizes) < 1 or not source.shape[1])):
        raise refusal(RuntimeError, f"only the batch can be empty, got shape {source.shape} and size {sizes}")
    shape = (*source.shape[:2], *sizes)
    target = _area_layout(source, shape) if mode == "area" else dense(shape, suggested_format(source))
    axes = [Resize(*axis, align_corners) for axis in zip(source.shape[2:], sizes, factors or [None] * len(sizes))]
    if mode.startswith("nearest"):
        quirks = _is_picked_by_pixel(source, sizes), dtype is dtypes.float64
        return target, None, tuple(Nearest(axis, mode == "nearest-exact", *quirks) for axis in axes)
    if dtype not in _BLENDABLE:
        raise refusal(NotImplementedError, f"mode {mode!r} needs one of {_BLENDABLE}, got {dtype}")
    if mode == "area":
        # A window may hold millions of items, and a mean of bytes often lies just between two of them.
        return target, dtypes.float64, tuple(Area(axis.old, axis.new) for axis in axes)
    is_own = dtype is dtypes.float64 or (dtype is dtypes.uint8 and mode in _IMAGE_FILTERS)
    working = dtype if is_own else dtypes.float32
    filter = {"bicubic": CATMULL_ROM if antialias else CUBIC, "lanczos": LANCZOS}.get(mode, LINEAR)
    return target, working, tuple(Filtered(axis, filter, antialias, working) for axis in axes)


def _area_layout(source: Layout, shape: tuple[int, ...]) -> Layout:
    """PyTorch averages a signal as an image of one row, and a volume only in the contiguous format."""
    if len(shape) != 3:
        return dense(shape, suggested_format(source) if len(shape) == 4 else contiguous_format)
    (*outer, length), (*steps, step) = source.shape, source.strides
    as_image = strided((*outer, 1, length), (*steps, length * step, step))
    return dense_in_order(shape, (1, 2, 0)) if suggested_format(as_image) is channels_last else dense(shape)


def _is_picked_by_pixel(source: Layout, sizes: tuple[int, ...]) -> bool:
    if len(sizes) == 2 and sum(sizes) <= _SMALL_IMAGE:
        return True
    is_channels_last = has_format(source, channels_last) or has_format(source, channels_last_3d)
    return is_channels_last and source.shape[1] >= _MANY_CHANNELS
