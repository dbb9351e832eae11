"""Windows that slide over the last two axes, as `unfold` and the poolings see them."""

from typing import Any, NamedTuple

from ...base import T, layout_of
from ...support.arguments import Ints, as_ints
from ...support.errors import refusal
from ..movement.padding import pad
from ..views import slices
from ..views.shapes import movedim, reshape


class Slide(NamedTuple):
    """`count` windows along one axis. The last may overhang the padding."""

    size: int
    stride: int
    padding: int
    dilation: int
    count: int  # type: ignore[assignment]
    overhang: int


def slides_over(
    input: T, size: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil_mode: bool = False
) -> list[Slide]:
    """Down and across an image of shape (C, H, W) or (N, C, H, W). Each argument is one integer or two."""
    if len(shape := layout_of(input).shape) not in (3, 4) or 0 in shape[-3:]:
        raise refusal(RuntimeError, f"expected (C, H, W) or (N, C, H, W), where only N may be 0; got shape {shape}")
    pairs = map(
        _pair, ("kernel_size", "stride", "padding", "dilation"), (size, stride, padding, dilation), (1, 1, 0, 1)
    )
    return list(map(_slide, shape[-2:], *pairs, (ceil_mode, ceil_mode)))


def _pair(name: str, value: Ints, least: int) -> tuple[int, int]:
    if len(given := as_ints(name, (value,))) not in (1, 2) or min(given) < least:
        raise refusal(RuntimeError, f"{name} must be one or two integers of at least {least}, got {value}")
    return given[0], given[-1]


def _slide(length: int, size: int, stride: int, padding: int, dilation: int, ceil_mode: bool) -> Slide:
    room = length + 2 * padding - (size - 1) * dilation - 1
    steps = -(-room // stride) if ceil_mode else room // stride
    if ceil_mode and steps * stride >= length + padding:  # no window starts beyond the image
        steps -= 1
    if steps < 0:
        raise refusal(RuntimeError, f"a window of {size}, dilated by {dilation}, exceeds {length} padded by {padding}")
    return Slide(size, stride, padding, dilation, steps + 1, max(steps * stride - room, 0))


def windows(image: T, slides: list[Slide], border: Any) -> T:
    """A view of shape (..., rows, columns, window height, window width), of a padded copy if there is a border."""
    widths = [width for slide in reversed(slides) for width in (slide.padding, slide.padding + slide.overhang)]
    image = pad(image, widths, value=border) if any(widths) else image
    for slide in slides:
        image = slices.unfold(image, -2, (slide.size - 1) * slide.dilation + 1, slide.stride)
    spans = [slice(slide.count) for slide in slides] + [slice(None, None, slide.dilation) for slide in slides]
    return slices.sliced(image, (..., *spans))


def unfold(input: T, kernel_size: Ints, dilation: Ints = 1, padding: Ints = 0, stride: Ints = 1) -> T:
    """Each window of an image as a column: (N, C, H, W) becomes (N, C * elements of a window, windows).

    >>> restride.nn.functional.unfold(restride.arange(6).view(1, 2, 3), 2).tolist()
    [[0, 1], [1, 2], [3, 4], [4, 5]]
    """
    if len(shape := layout_of(input).shape) < 3:  # the poolings raise another class
        raise refusal(IndexError, f"expected (C, H, W) or (N, C, H, W), got shape {shape}")
    down, across = slides = slides_over(input, kernel_size, stride, padding, dilation)
    *batch, channels, _, _ = shape
    patches = movedim(windows(input, slides, 0), (-2, -1), (-4, -3))
    return reshape(patches, *batch, channels * down.size * across.size, down.count * across.count, copy=True)
