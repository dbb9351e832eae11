"""A layout as an SVG: the elements by index, above the storage that holds them.

An element has one number, its position in the storage, and one colour, in both places. Colours run in the order of
memory, so they sweep along whichever axis is innermost. A large tensor shows the ends of each axis.
"""

import colorsys
import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .canvas import Canvas, text_width
from .placement import Placement
from .tables import counted

Index = tuple[int, ...]

_PAGE_WIDTH, _CELL_HEIGHT, _LINE, _SPACE = 880, 26, 16, 20
_LARGE, _SMALL = 12, 10  # font sizes
_ON_COLOUR = "#1b1f24"  # cells are pale on light and dark pages alike
_STRIP_LENGTH = 2600  # the elements shown may fill this many pixels of strip
_MOST_PER_AXIS, _MOST_GRIDS, _MOST_UNUSED, _LONGEST_NOTE = 12, 12, 8, 15
_ELLIPSIS = "…"


class Cell(NamedTuple):
    label: str
    colour: str | None = None
    note: str = ""


def draw(placement: Placement, title: str = "", ink: str = "inherit") -> str:
    """`ink` is the colour of text on the page's own background."""
    canvas = Canvas()
    heading = f"shape {placement.shape}" if len(placement.shape) <= 8 else f"{len(placement.shape)} axes"
    heading = f"{title}: {heading}" if title else heading
    if placement.extent:
        picture = _Picture(placement, canvas)
        canvas.text(0, _LINE // 2, f"{heading}; in each cell, its {picture.unit_name} in the storage", _LARGE)
        picture.draw_grids(canvas.height + 10)
        canvas.text(0, canvas.height + _SPACE, picture.strip_heading(), _LARGE)
        picture.draw_strip(canvas.height + 8)
    else:
        canvas.text(0, _LINE // 2, f"{heading}; it takes no memory", _LARGE)
    return canvas.as_svg(heading, ink)


class _Picture:
    def __init__(self, placement: Placement, canvas: Canvas) -> None:
        self.placement, self.canvas = placement, canvas
        in_items = not any(length % placement.itemsize for length in (placement.byte_offset, *placement.steps.values()))
        self.unit, self.unit_name = (placement.itemsize, "item") if in_items else (1, "byte")

        longest_note = self.note([tuple(size - 1 for size in placement.shape)])
        self.has_notes = len(longest_note) <= _LONGEST_NOTE
        label_width = text_width(str(placement.storage_nbytes // self.unit), _LARGE)
        self.cell_width = max(24, label_width, text_width(longest_note, _SMALL) if self.has_notes else 0) + 10

        self.axes = _choose_indices(placement.shape, self.cell_width)
        self.indices_at: dict[int, list[Index]] = {}
        for index in itertools.product(*map(_shown, self.axes)):
            self.indices_at.setdefault(self.position(index), []).append(index)
        positions = sorted(self.indices_at)
        self.colours = {position: _colour(rank / len(positions)) for rank, position in enumerate(positions)}

    def position(self, index: Index) -> int:
        return self.placement.byte_offset + int(sum(map(operator.mul, index, self.placement.byte_strides)))

    def note(self, indices: Sequence[Index]) -> str:
        """Which elements live in one place: `:` stands for a whole broadcast axis, and `+` for further overlaps."""
        steps = self.placement.steps
        names = [",".join(":" if steps.get(axis) == 0 else str(i) for axis, i in enumerate(index)) for index in indices]
        return names[0] + ("+" if len(set(names)) > 1 else "")

    def element(self, position: int) -> Cell:
        return Cell(str(position // self.unit), self.colours[position])

    def draw_cell(self, x: int, y: int, cell: Cell, width: int) -> None:
        if cell.label != _ELLIPSIS:
            self.canvas.box(x, y, width, _CELL_HEIGHT, cell.colour)
        fill = _ON_COLOUR if cell.colour else "currentColor"
        self.canvas.text(x + width // 2, y + _CELL_HEIGHT // 2, cell.label, _LARGE, "middle", fill)
        if cell.note:
            self.canvas.text(x + width // 2, y + _CELL_HEIGHT + _LINE // 2, cell.note, _SMALL, "middle")

    def draw_grids(self, top: int) -> None:
        """One grid of the last two axes for each index of the others. The third from last runs across the page."""
        left = width = 0
        for leading in itertools.product(*map(_shown, self.axes[:-2])):
            if left and (leading[-1] == 0 or left + width > _PAGE_WIDTH):
                left, top = 0, self.canvas.height + _SPACE // 2
            width = self.draw_grid(left, top, leading)
            left += width + _SPACE

    def draw_grid(self, left: int, top: int, leading: Index) -> int:
        """Returns the width."""
        rank = len(self.axes)
        only: list[int | None] = [0]
        rows, columns = [only, only, *self.axes][-2:]
        caption = _caption(leading)
        margin = text_width(str(rows[-1]), _SMALL) + 6 if rank >= 2 else 0
        if caption:
            self.canvas.text(left + margin, top + _LINE // 2, caption, _LARGE)
            top += _LINE
        heights = [top + _LINE + place * _CELL_HEIGHT for place in range(len(rows))]
        for y, row in zip(heights, rows):
            if rank >= 2 and row is not None:
                self.canvas.text(left + margin - 4, y + _CELL_HEIGHT // 2, str(row), _SMALL, "end")
        x = left + margin
        for column in columns:
            width = _SPACE if column is None else self.cell_width
            if rank and column is not None:
                self.canvas.text(x + width // 2, top + _LINE // 2, str(column), _SMALL, "middle")
            for y, row in zip(heights, rows):
                if row is None or column is None:
                    self.draw_cell(x, y, Cell(_ELLIPSIS), width)
                else:
                    self.draw_cell(x, y, self.element(self.position((*leading, row, column)[-rank:])), width)
            x += width
        return max(x - left, margin + text_width(caption, _LARGE))

    def strip_heading(self) -> str:
        heading = f"storage of {counted(self.placement.storage_nbytes // self.unit, self.unit_name)}"
        return f"{heading}; under each cell, the index that reads it" if self.has_notes and self.axes else heading

    def draw_strip(self, top: int) -> None:
        x = 0
        for cell in self.strip():
            width = _SPACE if cell.label == _ELLIPSIS else self.cell_width
            if x + width > _PAGE_WIDTH:
                x, top = 0, top + _CELL_HEIGHT + (_LINE if self.has_notes else 0) + 4
            self.draw_cell(x, top, cell, width)
            x += width

    def strip(self) -> Iterator[Cell]:
        end = 0
        for position, indices in sorted(self.indices_at.items()):
            yield from self.gap(end, position)
            yield self.element(position)._replace(note=self.note(indices) if self.has_notes else "")
            end = position + self.placement.itemsize
        yield from self.gap(end, self.placement.storage_nbytes)

    def gap(self, start: int, end: int) -> list[Cell]:
        """Empty cells for a few items that are surely unused, and else an ellipsis."""
        placement = self.placement
        is_abridged = any(None in self.axes[axis] for axis, stride in placement.steps.items() if stride)
        may_be_used = is_abridged and start < placement.extent.stop and end > placement.extent.start
        if may_be_used or self.unit != placement.itemsize or end - start > _MOST_UNUSED * self.unit:
            return [Cell(_ELLIPSIS)] if start < end else []
        return [Cell(str(item)) for item in range(start // self.unit, end // self.unit)]


def _choose_indices(shape: Sequence[int], cell_width: int) -> list[list[int | None]]:
    """The indices to show on each axis. `None` stands where some are left out."""
    counts = [min(size, _MOST_PER_AXIS, _PAGE_WIDTH // cell_width - 1) for size in shape]
    for axes, most in (slice(-2), _MOST_GRIDS), (slice(None), _STRIP_LENGTH // cell_width):
        while math.prod(counts[axes]) > most:
            # Keep both ends of every axis for as long as possible, and the inner axes longest.
            counts[counts.index(max(counts[axes]))] -= 1
    return [
        list(range(size)) if count == size else [*range(max(count - 1, 1)), None, size - 1][: count + 1]
        for size, count in zip(shape, counts)
    ]


def _shown(indices: Sequence[int | None]) -> list[int]:
    return [index for index in indices if index is not None]


def _caption(leading: Index) -> str:
    parts = [str(index) for index in leading]
    return f"[{', '.join(parts if len(parts) <= 6 else [_ELLIPSIS, *parts[-5:]])}]" if parts else ""


def _colour(fraction: float) -> str:
    """From blue through green and yellow to red, all pale enough for dark text."""
    channels = colorsys.hls_to_rgb((0.62 - 0.68 * fraction) % 1, 0.68 + 0.12 * fraction, 0.72)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
