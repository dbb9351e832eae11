"""Planning a reduction.

Each tile is folded into accumulators in scratch memory, one for each of its kept positions, in one of two ways:

    along    the reduced axes come first, and each line is folded in vector lanes to one value
    across   the kept axes come first, and each line is merged, item by item, into a line of accumulators

A short inner axis, such as three channels, is moved outward first. Where few tiles have accumulators of their own,
the reduced tiles are cut into pieces, whose partial results a second launch folds.

The order of a sum follows from the sizes and the guide's strides alone. The guide is the tensor that the user
reduces, also when it is only an expression over other inputs, and it is never read.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...kernels.expressions.nodes import Node, in_order, item, state
from ...kernels.program import ALWAYS, SCRATCH, Box, Rounds
from ...kernels.stages.compute import FOLDED_LANES, MOST_LANES
from ...kernels.walk import walk, walk_in_rounds
from .axes import Axis, dense_prefix, order_of, volume
from .plan import Launch, Plan, Task, arithmetic_bytes, tile_count
from .route import SMALL_PASS, Place, Route
from .tiles import SMALLEST_TILE, Region, Sweep, deciding_inputs, tile_extents

GUIDE, FIRST_RESULT = range(2)
MOST_UNITS = 64  # enough for a large machine's threads to share
SMALLEST_TILE_ALONG = 4 * SMALLEST_TILE  # it has few accumulators to keep cached, and a unit costs three walks
SMALL_FOLD = 8192  # items; so few are one tile, folded as they lie, which a sketch can do in the same order
SMALLEST_PIECE = 512 * 1024  # bytes of the guide
_BYTES_READ_PER_PARTIAL_BYTE = 64

Totals = tuple[Node, ...]


class Fold(NamedTuple):
    """How accumulators begin, and how two sets of them merge. It `is_ordered` if the order of merging shows."""

    start: Totals
    merge: Callable[[Totals, Totals], Totals]
    is_ordered: bool

    @property
    def totals(self) -> Totals:
        return self._states(0)

    @property
    def merged(self) -> Totals:
        return self.merge(self.totals, self._states(len(self.start)))

    def _states(self, first: int) -> Totals:
        return tuple(state(field, start.format) for field, start in enumerate(self.start, first))


@dataclass(frozen=True, eq=False)
class FoldTask(Task):
    """Its nodes are a term for each accumulator, and then its results, as expressions of the `fold.totals`.

    Its outputs are the guide, the results, and partial results for each accumulator. The results stay in place along
    the axes that are reduced.
    """

    fold: Fold
    guide_itemsize: int

    @property
    def keeps_axes(self) -> bool:
        return self.fold.is_ordered

    @property
    def partials(self) -> range:
        return range(self.outputs - len(self.fold.start), self.outputs)

    def planned(self, in_place: bool) -> Plan:
        plan, fields = Plan(self.outputs, self.codes), len(self.fold.start)
        terms, results = self.nodes[:fields], self.nodes[fields:]
        axes = [axis for axis in self.axes if axis.size != 1]
        pieces = _Rounds(self, plan, [axes[index] for index in order_of(axes, GUIDE)], terms, self.guide_itemsize)
        if pieces.count == 1:
            pieces.launch(results, range(FIRST_RESULT, self.partials.start))
            return plan
        across_pieces = pieces.make_room_for_partials()
        pieces.launch(self.fold.totals, self.partials, across_pieces)
        # The second launch reads the partial results as inputs, which are numbered from `outputs` on.
        partials = tuple(item(slot - self.outputs, start.format) for slot, start in zip(self.partials, self.fold.start))
        axes = [
            Axis(axis.size, axis.strides[self.partials.start], *axis.strides[1:])
            for axis in (*pieces.kept, across_pieces)
        ]
        _Rounds(self, plan, axes, partials, partials[0].format.itemsize, may_split=False).launch(
            results, range(FIRST_RESULT, self.partials.start)
        )
        return plan


def _is_kept(axis: Axis) -> bool:
    return axis.strides[FIRST_RESULT] != 0


class _Rounds:
    """One launch of `walk_in_rounds`, over axes that are in the guide's order. It has `count` pieces."""

    def __init__(
        self, task: FoldTask, plan: Plan, axes: list[Axis], terms: Totals, itemsize: int, may_split: bool = True
    ) -> None:
        self._task, self._plan, self._axes, self._terms, self._itemsize = task, plan, axes, terms, itemsize
        self._state_sizes = [start.format.itemsize for start in task.fold.start]
        self._starts = [0] * (task.outputs + len(task.codes))
        sides, widest = {GUIDE: itemsize}, itemsize
        if not task.fold.is_ordered and volume(axes) > SMALL_PASS:
            sides |= deciding_inputs(axes, task.itemsizes(terms))
        if axes and _is_kept(axes[0]):  # accumulators may then be as many as the items of a tile
            widest = max(itemsize, sum(self._state_sizes) // 2)
        is_along = bool(axes) and not _is_kept(axes[0]) and axes[0].size >= MOST_LANES
        smallest = SMALLEST_TILE_ALONG if is_along else SMALLEST_TILE
        if volume(axes) <= SMALL_FOLD:
            smallest = SMALL_FOLD * widest
        if volume(axes):
            self._extents = tile_extents(axes, sides, widest, smallest, keeps_room=False)
        else:
            self._extents = self._extents_without_terms()
        self.count = 1
        if may_split and volume(axes):
            units, nbytes = tile_count(self._kept_sweeps()), volume(axes) * itemsize
            affordable = nbytes // (volume(self.kept) * sum(self._state_sizes) * _BYTES_READ_PER_PARTIAL_BYTE)
            self.count = max(min(MOST_UNITS // units, nbytes // (units * SMALLEST_PIECE), affordable), 1)

    def _extents_without_terms(self) -> list[int]:
        """Only the results need covering, if a reduced axis is empty."""
        axes = [axis if _is_kept(axis) else axis.resized(1) for axis in self._axes]
        return tile_extents(axes, {GUIDE: self._itemsize}, sum(self._state_sizes))

    @property
    def kept(self) -> list[Axis]:
        return list(filter(_is_kept, self._axes))

    def make_room_for_partials(self) -> Axis:
        """Lay out the partial results, piece after piece. Returns the axis that steps from one piece to the next."""

        def with_partials(axis: Axis, items: int) -> Axis:
            strides, slots = list(axis.strides), self._task.partials
            strides[slots.start : slots.stop] = [items * size for size in self._state_sizes]
            return Axis(axis.size, *strides)

        items = 1
        for index, axis in enumerate(self._axes):
            if _is_kept(axis):
                self._axes[index], items = with_partials(axis, items), items * axis.size
        self._plan.partial_bytes = {
            slot: self.count * items * size for slot, size in zip(self._task.partials, self._state_sizes)
        }
        return with_partials(Axis(self.count, *self._starts), items)

    def launch(self, results: Totals, slots: range, across_pieces: Axis | None = None) -> None:
        plan, whole = self._plan, Region(self._axes, self._starts, self._extents)
        kept_tile, kept_sweeps = list(filter(_is_kept, whole.tile)), self._kept_sweeps()
        nbytes = int(volume(self._axes) * (self._itemsize + arithmetic_bytes(self._terms)))

        results_region = whole._replace(axes=self.kept)
        start = Route(kept_tile, results_region)
        totals = start.buffered(self._task.fold.start)
        boxes = []
        reduced = [index for index, axis in enumerate(self._axes) if not _is_kept(axis)]
        for region in whole.exact_parts(reduced) if volume(self._axes) else []:
            sweeps = [Sweep(region.axes[index], region.extents[index]) for index in reduced]
            sweeps = [sweep for sweep in sweeps if sweep.tiles > 1]
            route = self._accumulation(region, totals, start.scratch_end)
            boxes.append(Box(plan.program(route, [*sweeps, *kept_sweeps], nbytes), tile_count(sweeps)))

        finish = Route(kept_tile, results_region, 0, start.scratch_end)
        finish.bind(results, self._task.outputs, [total._replace(depends_on=ALWAYS) for total in totals])
        finish.compute(results, [finish.operand(slot, is_written=True) for slot in slots])
        last = plan.program(finish, [Sweep(across_pieces, 1), *kept_sweeps] if across_pieces else kept_sweeps, 0)

        rounds = Rounds(
            walk.address, self.count, plan.program(start, [], 0), len(boxes), plan.keep_records(boxes), last
        )
        plan.launches.append(Launch(walk_in_rounds, plan.keep(rounds), self.count * tile_count(kept_sweeps), nbytes))

    def _kept_sweeps(self) -> list[Sweep]:
        return [
            Sweep(axis, extent)
            for axis, extent in zip(self._axes, self._extents)
            if _is_kept(axis) and extent < axis.size
        ]

    def _accumulation(self, region: Region, totals: Sequence[Place], scratch_end: int) -> Route:
        """The route that folds one of a region's tiles into `totals`, which have strides for its kept axes."""
        fold, tile = self._task.fold, region.tile
        kept, reduced = list(filter(_is_kept, tile)), list(itertools.filterfalse(_is_kept, tile))
        is_across, line = self._line(tile, kept, reduced, is_small=volume(self._axes) <= SMALL_FOLD)
        route = Route([*kept, *reduced] if is_across else [*reduced, *kept], region, volume(line), scratch_end)
        still = [0] * len(reduced)
        totals = [
            Place(SCRATCH, total.start, [*total.strides, *still] if is_across else [*still, *total.strides], ALWAYS)
            for total in totals
        ]
        if is_across:
            merged = fold.merge(fold.totals, self._terms)
            route.bind(merged, self._task.outputs, totals)
            route.compute(merged, totals)
        else:
            route.bind(self._terms, self._task.outputs)
            lanes = self._lanes(volume(line))
            route.fold(self._terms, fold.start, fold.merged, totals, len(line or reduced[:1]), lanes)
        return route

    def _lanes(self, width: int) -> int:
        """`FOLDED_LANES` of bytes would fill half a register, and the order in which bytes merge does not show."""
        nodes = in_order((*self._terms, *self._task.fold.merged))
        if width >= MOST_LANES and all(node.format.itemsize == 1 for node in nodes):
            return MOST_LANES
        return FOLDED_LANES if width >= FOLDED_LANES else 1

    def _line(self, tile: list[Axis], kept: list[Axis], reduced: list[Axis], is_small: bool) -> tuple[bool, list[Axis]]:
        """Whether to fold across, and the axes of a line: those that the guide has innermost, if they fill vectors."""
        starts_kept = bool(tile) and _is_kept(tile[0])
        dense = dense_prefix(tile, GUIDE, self._itemsize)
        innermost = list(itertools.takewhile(lambda axis: _is_kept(axis) == starts_kept, dense))
        if is_small or volume(innermost) >= MOST_LANES:
            return starts_kept, innermost
        return (True, kept) if volume(kept) > volume(reduced) else (False, reduced)
