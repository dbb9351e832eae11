"""The core that only pads. A filter that reads its values takes over its borders instead."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ...kernels.expressions.nodes import in_order, leaves, substituted
from ...kernels.program import SOURCE
from ...layout import dense, memoised
from ..planning.alignment import Aligned
from ..planning.axes import Axis, coalesce, dense_prefix, volume
from ..planning.blocks import Box, Core, Feed, Schedule, fitted
from .halos import Border, load_box, overheads_of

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
        return schedule, load_box(schedule, feed, self.dtype, self.borders, schedule.starts, extents)

    @memoised
    def seen_by(self, view: Aligned, feed: Aligned) -> tuple[Aligned, tuple[Border, ...]] | None:
        """Its feed and its borders, along the axes of a map that casts all its values and cuts no padded axis."""
        if not self._is_cast_by(view):
            return None
        places = [stride * self.dtype.itemsize for stride in dense(self.shape).strides]
        own = [Axis(size, place, *axis.strides[SOURCE:]) for size, place, axis in zip(self.shape, places, feed.axes)]
        padded = {axis[:2]: (axis, border) for axis, border in zip(own, self.borders) if axis.size > border.length}
        plain = coalesce(axis for axis in reversed(own) if axis.size > 1 and axis[:2] not in padded)

        def along(size: int, place: int) -> tuple[Axis, Border] | None:
            if (size, place) in padded:
                axis, border = padded[size, place]
                return axis.resized(border.length), border
            for axis in plain:
                step, rest = divmod(place, axis.target)
                if not rest and 0 < size * step <= axis.size:
                    return Axis(size, *(step * stride for stride in axis.strides)), Border(size)
            return (Axis(1, *[0] * len(feed.starts)), Border(1)) if size == 1 else None

        found = list(filter(None, (along(axis.size, axis.source) for axis in view.axes)))
        if len(found) < len(view.axes):
            return None
        (node,), (axes, borders) = substituted([view.node], {leaves([view.node])[0]: feed.node}), zip(*found)
        return feed._replace(node=node, axes=axes), borders

    def _is_cast_by(self, view: Aligned) -> bool:
        """Whether it reads each value once, and leaves a zero as it is."""
        if any(node.name not in ("item", "cast") or node.format.is_power_of_two for node in in_order([view.node])):
            return False
        in_memory = sorted((axis for axis in view.axes if axis.size > 1), key=lambda axis: axis.source)
        return (
            volume(dense_prefix(in_memory, SOURCE, self.dtype.itemsize)) == volume(view.axes) == math.prod(self.shape)
        )
