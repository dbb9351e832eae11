"""`explain`: the facts about a layout, and the words for them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

from ..layout import channels_last, channels_last_3d, contiguous_format, format_order, has_format, memory_format
from . import overlap, picture
from .placement import Placement, Strided, placement_of
from .tables import Rows, as_html, as_text, counted


def explain(tensor: Strided, other: Strided | None = None) -> Report:
    """Describe how a restride tensor, a PyTorch tensor or a NumPy array lies in memory, without reading it.

    With `other`, describe both and say whether they share memory. The report prints as a table, and a notebook
    adds a picture.

    >>> report = restride.explain(restride.tensor([[1, 2, 3], [4, 5, 6]]).t())
    >>> report.strides, report.byte_strides, report.is_contiguous, report.breaking_axis
    ((1, 3), (8, 24), False, 1)
    """
    return Report(placement_of(tensor), None if other is None else Report(placement_of(other)))


class Report:
    """What `explain` found. It keeps no tensor alive. The storage of a NumPy array is its base array."""

    def __init__(self, placement: Placement, other: Report | None = None) -> None:
        self._placement = placement
        self._other = other

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each axis."""
        return self._placement.shape

    @property
    def strides(self) -> tuple[float, ...]:
        """The strides in items. They are integers, except where a NumPy array steps by part of an item."""
        return tuple(map(self._placement.in_items, self.byte_strides))

    @property
    def byte_strides(self) -> tuple[int, ...]:
        """The strides in bytes."""
        return self._placement.byte_strides

    @property
    def offset(self) -> float:
        """How many items into the storage the first element lies."""
        return self._placement.in_items(self.byte_offset)

    @property
    def byte_offset(self) -> int:
        """How many bytes into the storage the first element lies."""
        return self._placement.byte_offset

    @property
    def span_nbytes(self) -> int:
        """The bytes from the lowest element to the highest, gaps included."""
        return self._placement.extent.stop - self._placement.extent.start

    @property
    def storage_nbytes(self) -> int:
        """The bytes in the whole storage."""
        return self._placement.storage_nbytes

    @property
    def is_contiguous(self) -> bool:
        """Whether the elements lie row by row without gaps."""
        return self._placement.layout.is_contiguous

    @property
    def breaking_axis(self) -> int | None:
        """The innermost axis whose stride breaks contiguity, if one does."""
        order = format_order(contiguous_format, len(self.shape)) or ()
        return None if self.is_contiguous else self._placement.layout.first_gap(order)

    @property
    def memory_formats(self) -> tuple[memory_format, ...]:
        """The formats in which the tensor is contiguous."""
        formats = contiguous_format, channels_last, channels_last_3d
        return tuple(format for format in formats if has_format(self._placement.layout, format))

    @property
    def broadcast_axes(self) -> tuple[int, ...]:
        """The axes that repeat their elements by a stride of 0."""
        return tuple(axis for axis, stride in self._placement.steps.items() if stride == 0)

    @property
    def reversed_axes(self) -> tuple[int, ...]:
        """The axes that run backwards through memory."""
        return tuple(axis for axis, stride in self._placement.steps.items() if stride < 0)

    @property
    def overlapping_axes(self) -> tuple[int, ...]:
        """The axes, other than broadcast ones, along which elements meet in memory or cannot be proved not to."""
        return tuple(axis for axis, verdict in self._overlaps.items() if verdict is not False)

    @property
    def other(self) -> Report | None:
        """The report on the second tensor, if there is one."""
        return self._other

    @cached_property
    def shares_memory(self) -> bool | None:
        """Whether the two tensors have a byte in common. `None` without a second one, or if it cannot be decided."""
        return None if self._other is None else overlap.shares_memory(self._placement, self._other._placement)

    @cached_property
    def _overlaps(self) -> dict[int, bool | None]:
        placement = self._placement
        return {axis: overlap.overlaps_along(placement, axis) for axis, stride in placement.steps.items() if stride}

    def __repr__(self) -> str:
        return as_text(self._rows())

    def _repr_html_(self) -> str:
        titled = {"": self} if self._other is None else {"first": self, "second": self._other}
        pictures = (picture.draw(report._placement, title) for title, report in titled.items())
        figures = "".join(f'<div style="margin-top:12px">{svg}</div>' for svg in pictures)
        return f"<div>{as_html(self._rows())}{figures}</div>"

    def _rows(self) -> Rows:
        columns = [report._facts() for report in (self, self._other) if report is not None]
        rows = [
            [heading, *(facts[heading] or "none" for facts in columns)]
            for heading in columns[0]
            if any(facts[heading] for facts in columns)
        ]
        if self._other is None:
            return rows
        return [["", "first", "second"], *rows, ["shares memory", self._sharing(self._other)]]

    def _facts(self) -> dict[str, str]:
        placement = self._placement
        device = "" if placement.device == "cpu" else f" on {placement.device}"
        undecided = " (or too intricate to rule out)" if None in self._overlaps.values() else ""
        return {
            "type": f"{placement.library} {placement.dtype}{device}",
            "shape": str(self.shape),
            "strides": f"{tuple(round(stride, 3) for stride in self.strides)} items, {self.byte_strides} bytes",
            "offset": f"{counted(self.offset, 'item')}, {counted(self.byte_offset, 'byte')}",
            "spans": f"{self.span_nbytes:,} of the storage's {counted(self.storage_nbytes, 'byte')}",
            "contiguous": self._contiguity(),
            "memory formats": ", ".join(format.name for format in self.memory_formats) or "none",
            "broadcast": _name_axes(self.broadcast_axes),
            "reversed": _name_axes(self.reversed_axes),
            "overlapping": _name_axes(self.overlapping_axes) + undecided,
        }

    def _contiguity(self) -> str:
        if (axis := self.breaking_axis) is None:
            return "yes"
        return f"no: axis {axis} has stride {round(self.strides[axis], 3)}, not {math.prod(self.shape[axis + 1 :])}"

    def _sharing(self, other: Report) -> str:
        if self.shares_memory is None:
            return "cannot be decided"
        if self.shares_memory:
            return "yes"
        return "no, but they lie in one storage" if overlap.shares_storage(self._placement, other._placement) else "no"


def _name_axes(axes: Sequence[int]) -> str:
    return f"{'axis' if len(axes) == 1 else 'axes'} {', '.join(map(str, axes))}" if axes else ""
