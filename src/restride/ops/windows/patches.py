"""Windows that slide over the last axes, as `unfold`, `fold` and the poolings see them."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from ... import engine
from ...base import T, checked_tensor, layout_of, pinned
from ...layout import Layout, dense, memoised, strided
from ...support.arguments import Ints, for_each_axis
from ...support.errors import refusal
from ..movement.padding import pad
from ..pointwise.arithmetic import add_
from ..views.shapes import movedim, reshape, view

_FEW_TAPS = 16  # so many are added in their order, as PyTorch does, even if there are fewer windows


class Slide(NamedTuple):
    """`count` windows along one axis. The last may overhang the padding."""

    size: int
    stride: int
    padding: int
    dilation: int
    count: int  # type: ignore[assignment]
    overhang: int


def slides_over(
    input: T, size: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil_mode: bool = False, rank: int = 2
) -> list[Slide]:
    """Along the last `rank` axes, which follow channels and perhaps a batch. An argument may be one integer for all."""
    if len(shape := layout_of(input).shape) - rank not in (1, 2) or 0 in shape[-rank - 1 :]:
        axes = ", ".join("DHW"[-rank:])
        raise refusal(RuntimeError, f"expected (C, {axes}) or (N, C, {axes}), where only N may be 0; got shape {shape}")
    return _slides_along(shape[-rank:], size, stride, padding, dilation, ceil_mode)


def _slides_along(
    lengths: Sequence[int], size: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil_mode: bool = False
) -> list[Slide]:
    named = ("kernel_size", size, 1), ("stride", stride, 1), ("padding", padding, 0), ("dilation", dilation, 1)
    arguments = [for_each_axis(*each, len(lengths)) for each in named]
    return list(map(partial(_slide, ceil_mode=ceil_mode), lengths, *arguments))


def _slide(length: int, size: int, stride: int, padding: int, dilation: int, ceil_mode: bool) -> Slide:
    room = length + 2 * padding - (size - 1) * dilation - 1
    steps = -(-room // stride) if ceil_mode else room // stride
    if ceil_mode and steps * stride >= length + padding:  # no window starts beyond the image
        steps -= 1
    if steps < 0:
        raise refusal(RuntimeError, f"a window of {size}, dilated by {dilation}, exceeds {length} padded by {padding}")
    return Slide(size, stride, padding, dilation, steps + 1, max(steps * stride - room, 0))


def windows(image: T, slides: Sequence[Slide], border: Any) -> T:
    """A view of shape (..., *counts, *sizes), of a padded copy if some window passes an edge."""
    widths = [
        width
        for (size, stride, padding, dilation, count, _), length in zip(reversed(slides), image._layout.shape[::-1])
        for width in (padding, max((count - 1) * stride + (size - 1) * dilation + 1 - padding - length, 0))
    ]
    image = pad(image, widths, value=border) if any(widths) else image
    ranges = [range(slide.count) for slide in slides] + [range(slide.size) for slide in slides]
    return _view(image, *_over(image._layout, len(slides), ranges, _moves(image._layout, slides)))


def _over(layout: Layout, rank: int, ranges: Sequence[range], steps: Sequence[int]) -> tuple[Layout, int]:
    """With these ranges of steps in place of its last axes, and where that starts. A step never taken may be huge."""
    strides = [step * (len(some) > 1) for some, step in zip(ranges, steps)]
    start = sum(some.start * step for some, step in zip(ranges, steps))
    return strided([*layout.shape[:-rank], *map(len, ranges)], [*layout.strides[:-rank], *strides]), start


def _moves(image: Layout, slides: Sequence[Slide]) -> list[int]:
    """The strides from window to window, and then from tap to tap."""
    steps = list(zip(slides, image.strides[-len(slides) :]))
    return [slide.stride * step for slide, step in steps] + [slide.dilation * step for slide, step in steps]


def _view(tensor: T, layout: Layout, shift: int) -> T:
    return checked_tensor(type(tensor), tensor._storage, layout, tensor._offset + shift, tensor._dtype)


def summed(patches: T, slides: Sequence[Slide], lengths: Sequence[int]) -> T:
    """The reverse of `windows`: an image of these `lengths` in which each place has the sum of all that falls on it."""
    lead = patches._layout.shape[: -2 * len(slides)]
    image = engine.blank_beside(patches, dense((*lead, *lengths)), patches._dtype, zeroed=True)
    for place, part in meeting(image, patches, slides):
        add_(place, part)
    return image


def meeting(image: T, patches: T, slides: Sequence[Slide]) -> Iterator[tuple[T, T]]:
    """Views of an image, each with the part of `patches` that falls on it. They are shaped as `windows` gives them."""
    for place, shift, part, start in _meetings(image._layout, patches._layout, tuple(slides)):
        yield _view(image, place, shift), _view(patches, part, start)


@memoised
def _meetings(image: Layout, patches: Layout, slides: tuple[Slide, ...]) -> list[tuple[Layout, int, Layout, int]]:
    """The layout of each view, and how far it starts from its tensor."""
    rank, meetings = len(slides), []
    for boxes in itertools.product(*map(_boxes, slides, image.shape[-rank:])) if image.numel else ():
        places, taps = zip(*boxes)
        place, shift = _over(image, rank, ranges := [*places, *taps], _moves(image, slides))
        shift -= sum(slide.padding * step for slide, step in zip(slides, image.strides[-rank:]))
        meetings.append((place, shift, *_over(patches, 2 * rank, ranges, patches.strides[-2 * rank :])))
    return meetings


def _boxes(slide: Slide, length: int) -> list[tuple[range, range]]:
    """Ranges of windows and of their taps, which cover all that falls inside the axis. In a box, no two taps meet."""
    places, taps = (slide.count, slide.stride), (slide.size, slide.dilation)
    if slide.size / max(slide.stride // slide.dilation, 1) <= slide.count or slide.size <= _FEW_TAPS:
        return list(_in_groups(places, taps, slide.padding, length))
    return [box[::-1] for box in _in_groups(taps, places, slide.padding, length)]


def _in_groups(
    outer: tuple[int, int], inner: tuple[int, int], padding: int, length: int
) -> Iterator[tuple[range, range]]:
    """`_boxes` for two counts with their steps. A group of `inner` spans one outer step, so an edge cuts it once."""

    def inside(count: int, step: int, first: int, last: int) -> range:
        """The steps after which the positions `first` and `last` both lie inside."""
        return range(max(-((first - padding) // step), 0), min((length - 1 + padding - last) // step + 1, count))

    (count, step), group = inner, max(outer[1] // inner[1], 1)
    for start in range(0, count, group):
        members = range(start, min(start + group, count))
        first, last = members[0] * step, members[-1] * step
        whole, touching = inside(*outer, first, last), inside(*outer, last, first)
        if whole:
            yield whole, members
        for index in {*touching[:1], *touching[-1:]}:
            cut = inside(members.stop, step, index * outer[1], index * outer[1])
            if index not in whole and (cut := range(max(cut.start, start), cut.stop)):
                yield range(index, index + 1), cut


def unfold(input: T, kernel_size: Ints, dilation: Ints = 1, padding: Ints = 0, stride: Ints = 1) -> T:
    """Each window of an image as a column: (N, C, H, W) becomes (N, C * elements of a window, windows).

    >>> restride.nn.functional.unfold(restride.arange(6).view(1, 2, 3), 2).tolist()
    [[0, 1], [1, 2], [3, 4], [4, 5]]
    """
    if len(shape := layout_of(input).shape) < 3:  # the poolings raise another class
        raise refusal(IndexError, f"expected (C, H, W) or (N, C, H, W), got shape {shape}")
    down, across = slides = slides_over(input, kernel_size, stride, padding, dilation)
    *batch, channels, height, width = shape
    sizes = *batch, channels * down.size * across.size, down.count * across.count
    if down.padding <= height and across.padding <= width:
        return reshape(movedim(windows(input, slides, 0), (-2, -1), (-4, -3)), sizes, copy=True)
    # A padded copy would be mostly padding, of which the windows may show little.
    columns = engine.blank_beside(input, dense(sizes), input._dtype, zeroed=True)
    patches = view(columns, *batch, channels, down.size, across.size, down.count, across.count)
    for place, part in meeting(pinned(input), movedim(patches, (-2, -1), (-4, -3)), slides):
        engine.copy(part, place)
    return columns


def fold(input: T, output_size: Ints, kernel_size: Ints, dilation: Ints = 1, padding: Ints = 0, stride: Ints = 1) -> T:
    """Columns as `unfold` gives them, put back into an image of `output_size`. Where windows overlap, they are added.

    >>> restride.nn.functional.fold(restride.ones(4, 2), (2, 3), 2).tolist()
    [[[1.0, 2.0, 1.0], [1.0, 2.0, 1.0]]]
    """
    shape, lengths = layout_of(input).shape, for_each_axis("output_size", output_size, 1, 2)
    slides = _slides_along(lengths, kernel_size, stride, padding, dilation)
    sizes, counts = [slide.size for slide in slides], [slide.count for slide in slides]
    taps, places = math.prod(sizes), math.prod(counts)
    if len(shape) not in (2, 3) or not shape[-2] or shape[-2] % taps or shape[-1] != places:
        raise refusal(RuntimeError, f"expected (C * {taps}, {places}) or a batch of those, got shape {shape}")
    patches = view(input, *shape[:-2], shape[-2] // taps, *sizes, *counts)
    return summed(movedim(patches, (-2, -1), (-4, -3)), slides, lengths)
