"""The core that only pads. A filter that reads its values takes over its borders instead."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ...kernels.expressions.nodes import Node, in_order, leaves, substituted
from ...kernels.program import SOURCE
from ...layout import dense, memoised
from ..planning.alignment import Aligned
from ..planning.axes import Axis, coalesce, dense_prefix, volume
from ..planning.blocks import Box, Core, Feed, Schedule, fitted
from .halos import Border, Loads, load_box, overheads_of

_SHARE_OF_CACHE = 1 / 4  # source and target pass through it too, and no work is repeated between blocks


@dataclass(frozen=True)
class Padding(Core):
    """Its one feed, within these borders."""

    borders: tuple[Border, ...]

    @property
    def cost(self) -> float:
        return 3 * self.dtype.itemsize

    def scheduled(self, feeds: Sequence[Feed], ending: Aligned) -> tuple[Schedule, Box]:
        (feed,), weight = feeds, self.dtype.itemsize / _SHARE_OF_CACHE
        extents = fitted(self.shape, overheads_of(feed, ending), lambda each: math.prod(each) * weight)
        schedule = Schedule(self.shape, extents)
        return schedule, load_box(schedule, feed, self.dtype, list(map(Loads, self.borders, schedule.starts, extents)))

    @memoised
    def seen_by(self, view: Aligned, feed: Aligned) -> tuple[Aligned, tuple[Border, ...]] | None:
        """Its feed and its borders along the axes of a `view` of its values, if that can be padded in its place.

        The view may reorder the axes, and split or merge those that have no border.
        """
        if not (_keeps_zeros(view.node) and self._is_read_once_by(view)):
            return None
        found = [match for axis in view.axes if (match := self._along(axis, feed))]
        if len(found) < len(view.axes):
            return None
        (node,), (axes, borders) = substituted([view.node], {leaves([view.node])[0]: feed.node}), zip(*found)
        return feed._replace(node=node, axes=axes), borders

    def _is_read_once_by(self, view: Aligned) -> bool:
        in_memory = sorted((axis for axis in view.axes if axis.size > 1), key=lambda axis: axis.source)
        dense_part = dense_prefix(in_memory, SOURCE, self.dtype.itemsize)
        return volume(dense_part) == volume(view.axes) == math.prod(self.shape)

    def _along(self, wanted: Axis, feed: Aligned) -> tuple[Axis, Border] | None:
        """The feed's axis and border that an axis of a view runs along. A stride through its values tells which."""
        plain = []
        for axis, border, size, stride in zip(feed.axes, self.borders, self.shape, dense(self.shape).strides):
            own = Axis(border.length, stride * self.dtype.itemsize, *axis.strides[SOURCE:])
            if size > border.length and (size, own.target) == (wanted.size, wanted.source):
                return own, border
            if size == border.length > 1:
                plain.append(own)
        for axis in coalesce(reversed(plain)):
            step, rest = divmod(wanted.source, axis.target)
            if not rest and 0 < wanted.size * step <= axis.size:
                return Axis(wanted.size, *(step * stride for stride in axis.strides)), Border(wanted.size)
        return (Axis(1, *[0] * len(feed.starts)), Border(1)) if wanted.size == 1 else None


def _keeps_zeros(value: Node) -> bool:
    """Whether it is only casts, among formats that have a zero."""
    return all(node.name in ("item", "cast") and not node.format.is_power_of_two for node in in_order([value]))
