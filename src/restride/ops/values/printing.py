"""Tensors as text, in PyTorch's format."""

import math
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from ... import dtypes
from ...base import TensorBase, derive
from ...engine import fetched
from ...interop.numpy_views import as_bits
from ...layout import strided
from ...support.arguments import as_int
from ...support.errors import refusal
from ..views.shapes import detach, reshape
from .python_values import item, tolist

_MOST_SHOWN = 1_000_000  # elements; even the edges are too many if there are many short axes
_IMPLIED_DTYPES = {dtypes.bool, dtypes.int64, dtypes.float32, dtypes.complex64}


class _Options(NamedTuple):
    precision: int = 4
    threshold: float = 1000  # elements; a larger tensor shows only the edges of each axis
    edgeitems: int = 3
    linewidth: int = 80
    sci_mode: bool | None = None


_PROFILES = {"default": _Options(), "short": _Options(precision=2, edgeitems=2), "full": _Options(threshold=math.inf)}
_options = _Options()


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: Literal["default", "short", "full"] | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Change how tensors print. A `profile`, "default", "short" or "full", applies before the other arguments."""
    global _options
    if profile is not None and profile not in _PROFILES:
        raise refusal(ValueError, f"profile must be one of {list(_PROFILES)}, got {profile!r}")
    counts = {"precision": precision, "edgeitems": edgeitems, "linewidth": linewidth}
    changes: dict[str, Any] = {name: as_int(name, count) for name, count in counts.items() if count is not None}
    if threshold is not None:
        changes["threshold"] = float(threshold)
    chosen = (_PROFILES[profile] if profile else _options)._replace(sci_mode=sci_mode, **changes)
    if chosen.precision < 0 or chosen.edgeitems < 1:
        raise refusal(ValueError, f"expected precision >= 0 and edgeitems >= 1, got {precision} and {edgeitems}")
    _options = chosen


class _Style(NamedTuple):
    """How to write each number of one tensor, and the width that lines are broken by."""

    write: Callable[[Any], str]
    width: int


def as_text(self: TensorBase) -> str:
    """`repr` and `str`. The size and the dtype are noted where the elements do not tell them."""
    self, options = detach(self), _options  # another thread may change either
    layout, name = self._layout, type(self).__name__
    prefix = "tensor(" if name in ("Tensor", "TensorBase") else f"{name}("
    is_cut = [layout.numel > options.threshold and size > 2 * options.edgeitems for size in layout.shape]
    if 0 < math.prod(2 * options.edgeitems if cut else size for size, cut in zip(layout.shape, is_cut)) <= _MOST_SHOWN:
        body, notes, implied_dtypes = _elements(self, is_cut, len(prefix), options), [], _IMPLIED_DTYPES
    else:
        body, implied_dtypes = "..." if layout.numel else "[]", {dtypes.float32}
        notes = [] if layout.shape == (0,) else [f"size={layout.shape}"]
    if self.is_cuda:
        notes.insert(0, f"device='{self.device}'")
    if self._dtype not in implied_dtypes:
        notes.append(f"dtype={self._dtype}")
    return _with_notes(prefix + body, notes, len(prefix), options.linewidth) + ")"


def _with_notes(text: str, notes: list[str], indent: int, linewidth: int) -> str:
    column = len(text) - text.rfind("\n") + 1
    for note in notes:
        # PyTorch's name is shorter. Measuring by it breaks the lines in the same places.
        length = len(note.replace("restride.", "torch."))
        if column + 2 + length > linewidth:
            text, column = f"{text},\n{' ' * indent}{note}", indent + length
        else:
            text, column = f"{text}, {note}", column + 2 + length
    return text


def formatted(self: TensorBase, spec: str) -> str:
    """A 0-d tensor formats as its number. Any other takes no format."""
    if not self._layout.shape:
        return format(item(self), spec)
    if spec:
        raise refusal(TypeError, f"only a 0-d tensor takes a format, got {spec!r} for shape {self._layout.shape}")
    return str(self)


def _elements(tensor: TensorBase, is_cut: list[bool], indent: int, options: _Options) -> str:
    numbers = _shown(tensor, is_cut, options)
    if tensor._dtype.is_complex:
        style = _complex_style(numbers, options)
    else:
        style = _float_style(numbers, options) if tensor._dtype.is_floating_point else _integer_style(numbers)
    return _block(map(style.write, numbers), style.width, tensor._layout.shape, is_cut, indent, options)


def _shown(tensor: TensorBase, is_cut: list[bool], options: _Options) -> list[Any]:
    """The numbers to print, in order. They are read through a view, so the rest is never touched."""
    axes = []
    for size, stride, cut in zip(tensor._layout.shape, tensor._layout.strides, is_cut):
        if cut:
            axes += [(2, (size - options.edgeitems) * stride), (options.edgeitems, stride)]
        elif size > 1:
            axes.append((size, stride))
    edges = derive(tensor, strided([size for size, _ in axes], [stride for _, stride in axes]))
    if tensor._dtype._format.kind == "packed":  # PyTorch shows each byte as a float
        return [float(byte) for byte in as_bits(fetched(edges)).flat]
    return tolist(reshape(edges, -1))  # type: ignore[no-any-return]


def _integer_style(numbers: list[int]) -> _Style:
    width = max(len(str(number)) for number in numbers)
    return _Style(lambda number: str(number).rjust(width), width)


def _float_style(numbers: list[float], options: _Options) -> _Style:
    """Zeros, infinities and NaNs have no say in the notation or the width."""
    telling = [number for number in numbers if number and math.isfinite(number)]
    smallest, largest = min(map(abs, telling), default=1), max(map(abs, telling), default=1)
    is_wide = largest / smallest > 1000 or largest > 1e8 or smallest < 1e-4
    if is_wide if options.sci_mode is None else options.sci_mode:
        spec = f".{options.precision}e"
    else:
        spec = "#.0f" if all(number.is_integer() for number in telling) else f".{options.precision}f"
    width = max((len(format(number, spec)) for number in telling), default=1)
    return _Style(lambda number: format(number, spec).rjust(width), width)


def _complex_style(numbers: list[complex], options: _Options) -> _Style:
    real = _float_style([number.real for number in numbers], options)
    imag = _float_style([number.imag for number in numbers], options)

    def write(number: complex) -> str:
        imaginary = imag.write(number.imag).lstrip()
        return f"{real.write(number.real)}{'' if imaginary.startswith('-') else '+'}{imaginary}j"

    return _Style(write, real.width + imag.width + 1)


def _block(
    words: Iterator[str], width: int, shape: tuple[int, ...], is_cut: list[bool], indent: int, options: _Options
) -> str:
    """The next sub-tensor of this shape, whose opening bracket stands at column `indent`."""
    if not shape:
        return next(words)
    count = 2 * options.edgeitems if is_cut[0] else shape[0]
    parts = [_block(words, width, shape[1:], is_cut[1:], indent + 1, options) for _ in range(count)]
    if is_cut[0]:
        parts.insert(options.edgeitems, "..." if shape[1:] else " ...")
    if not shape[1:]:
        per_line = max(1, (options.linewidth - indent) // (width + 2))
        parts = [", ".join(parts[start : start + per_line]) for start in range(0, len(parts), per_line)]
    separator = "," + "\n" * max(1, len(shape) - 1) + " " * (indent + 1)
    return f"[{separator.join(parts)}]"
