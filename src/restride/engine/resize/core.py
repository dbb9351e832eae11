"""A resize as a core, so that the chain after it fuses. A block is some images, or a strip with a plan of its own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...kernels.program import SOURCE, TARGET
from ...kernels.resize.turning import band_rows
from ...layout import Layout, dense_like, memoised, strided
from ..planning.alignment import Aligned
from ..planning.axes import in_bytes
from ..planning.blocks import Box, Core, Feed, Schedule, fitted, overheads_in, plan_around
from ..planning.folds import FIRST_RESULT
from ..planning.plan import Plan
from .budget import TableBudget
from .plan import Formats, Planner
from .windows import Rule, Windows

_STRIPS = 2  # the axis that is cut into them
_FEWEST_STRIPS = 8
_MOST_STRIPS = 32  # each takes as long to plan as a whole resize
_BANDS_PER_STRIP = 6  # a strip starts by filling a band and a window, which its neighbour fills too


@dataclass(frozen=True)
class Resizing(Core):
    """Its one feed, with a rule for each axis after the first two. Blocks lie in the order of this `layout`."""

    layout: Layout
    formats: Formats
    rules: tuple[Rule, ...]

    @property
    def cost(self) -> float:
        return self.dtype.itemsize * (2 + sum(rule.reach for rule in self.rules))

    def takes(self, number: int, feed: Aligned) -> bool:
        return feed.node.name == "item"

    def ends_in(self, ending: Aligned) -> bool:
        """A reduction must write its results forward, and leave enough strips for threads to share."""
        if not ending.fold:
            return True
        steps = [axis.strides[FIRST_RESULT] for axis in ending.axes]
        rows = math.prod([size for size, step in zip(self.shape[: _STRIPS + 1], steps) if step])
        has_strips = rows >= _FEWEST_STRIPS * _BANDS_PER_STRIP * self.rules[0].reach
        return has_strips and min(steps) >= 0 and _STRIPS not in _reduced(ending)

    @memoised
    def alone(self, feeds: tuple[Aligned, ...], ending: Aligned) -> Plan | None:
        (feed,), size = feeds, self.dtype.itemsize
        strides = [axis.target for axis in ending.axes]
        if (
            ending.fold
            or ending.node.name != "item"
            or strides != list(in_bytes(self.layout, size))
            or any(ending.starts)
        ):
            return None
        source = strided(feed.shape, [axis.source // size for axis in feed.axes])
        return self._planned(self.layout, source, self._windows(0))

    def scheduled(self, feeds: Sequence[Feed], ending: Aligned) -> tuple[Schedule, Box]:
        (feed,), size = feeds, self.dtype.itemsize
        schedule = Schedule(self.shape, extents := self._extents(feed.map, ending))
        block = dense_like(strided(extents, self.layout.strides), None)
        whole = self._windows(1)
        strips = [self.rules[0].windows(range(at, at + extents[_STRIPS])) for at in schedule.starts[_STRIPS].tolist()]
        tops = np.array([strip.first[0] for strip in strips])
        (source,) = feed.boxes([*schedule.corner[:_STRIPS], {_STRIPS: tops}])
        read = strided([*extents[:_STRIPS], *feed.map.shape[_STRIPS:]], [stride // size for stride in source.strides])
        plans = [
            self._planned(block, read, [strip._replace(first=strip.first - top), *whole])
            for strip, top in zip(strips, tops)
        ]
        schedule.follow(plans, [values := schedule.buffer(block.numel * size), source.place], _STRIPS)
        return schedule, Box(values, [stride * size for stride in block.strides])

    def _windows(self, first: int) -> list[Windows]:
        """Of whole axes, from the rule of this number on."""
        return [rule.windows(range(size)) for rule, size in list(zip(self.rules, self.shape[_STRIPS:]))[first:]]

    def _planned(self, target: Layout, source: Layout, windows: list[Windows]) -> Plan:
        plan = Planner(target, source, self.formats, windows).plan
        _budget.spend(plan.tables.nbytes)
        return plan

    def _extents(self, feed: Aligned, ending: Aligned) -> list[int]:
        operands = [axis.strides[SOURCE] for axis in feed.axes], [axis.strides[TARGET] for axis in ending.axes]
        rows, whole = self.shape[_STRIPS], {*_reduced(ending), *range(_STRIPS + 1, len(self.shape))}
        planes = math.prod([self.shape[axis] for axis in whole]) // self.shape[-1]  # a band runs on through them
        restart = (self.rules[0].reach + band_rows(self.dtype.itemsize) / planes) * min(rows / feed.shape[_STRIPS], 1)
        strip = max(_BANDS_PER_STRIP * restart, rows / _MOST_STRIPS) / 2
        costs = [*overheads_in([*operands, self.layout.strides])[:_STRIPS], strip]
        overheads = [math.inf if axis in whole else costs[axis] for axis in range(len(self.shape))]
        item_bytes = self.dtype.itemsize * (1 + math.prod(feed.shape) / self.layout.numel)
        return fitted(self.shape, overheads, lambda extents: math.prod(extents) * item_bytes)


def _reduced(ending: Aligned) -> list[int]:
    """The axes along which a reduction's results stay in place."""
    return [
        at for at, axis in enumerate(ending.axes) if ending.fold and axis.size > 1 and not axis.strides[FIRST_RESULT]
    ]


_budget = TableBudget(plan_around, Resizing.alone)
