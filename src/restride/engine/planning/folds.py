"""Planning a reduction.

Each tile is folded into accumulators in scratch memory, one for each of its kept positions, in one of two ways:

    along    the reduced axes come first, and each line is folded in vector lanes to one value
    across   the kept axes come first, and each line is merged, item by item, into a line of accumulators

A short inner axis, such as three channels, is moved outward first. Where few tiles have accumulators of their own,
the reduced tiles are cut into pieces, whose partial results a second launch folds.

The order of a sum follows from the sizes and the guide's strides alone. The guide is the tensor that the user
reduces, also when it is only an expression over other inputs, and it is never read. A block of a pass is
given the `Order` of the whole.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from ...kernels.expressions.nodes import Node, in_order, item, state
from ...kernels.program import ALWAYS, BEGINS, ENDS
from ...kernels.stages.compute import FOLDED_LANES, MOST_LANES
from .axes import Axis, dense_prefix, volume
from .measures import most, typical
from .plan import Launch, Plan, Tables
from .programs import ProgramWriter
from .route import SMALL_PASS, Place, Route, Step
from .tasks import Task, arithmetic_bytes
from .tiles import SMALLEST_TILE, Sweep, cut, deciding_inputs, tile_count, tile_extents

GUIDE, FIRST_RESULT = range(2)
MOST_UNITS = 64  # enough for a large machine's threads to share
SMALLEST_TILE_ALONG = 4 * SMALLEST_TILE  # it has few accumulators to keep cached
SMALL_FOLD = 8192  # items; so few are one tile, and are folded as they lie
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


class Order(NamedTuple):
    """All that decides the order of a sum that has one piece."""

    extents: tuple[int, ...]  # of a tile along each reduced axis, or 0 for all of it
    is_across: bool
    line_axes: int
    lanes: int


@dataclass(frozen=True, eq=False)
class FoldTask(Task):
    """Its nodes are a term for each accumulator, and then its results, as expressions of the `fold.totals`.

    Its outputs are the guide, the results, and partial results for each accumulator. The results stay in place along
    the axes that are reduced.
    """

    fold: Fold
    order: Order | None = None

    writes_first = False

    @property
    def keeps_axes(self) -> bool:
        return self.fold.is_ordered

    @property
    def frame_codes(self) -> str:
        """The words of the guide and of the partial results are left blank."""
        fields = len(self.fold.start)
        return f"n8x{self.outputs - 1 - fields}n{8 * fields}x{self.codes}"

    @cached_property
    def results(self) -> Sequence[int]:
        return range(FIRST_RESULT, self.outputs - len(self.fold.start))

    def planned(self, axes: list[Axis], in_place: bool) -> Plan:
        return _Planner(self, axes).plan()

    def in_block(self, axes: list[Axis], streams: bool) -> Task | None:
        if not self.fold.is_ordered:
            return self.varied(is_in_block=True)
        whole = _Planner(self, axes)
        return self.varied(is_in_block=True, order=whole.order()) if whole.pieces() == 1 else None


def _is_kept(axis: Axis) -> bool:
    return axis.strides[FIRST_RESULT] != 0


def _parted(axes: list[Axis]) -> tuple[list[Axis], list[Axis]]:
    """The kept axes, and the reduced ones."""
    return list(filter(_is_kept, axes)), list(itertools.filterfalse(_is_kept, axes))


def _only_when(moment: int, route: Route) -> list[Step]:
    return [step._replace(depends_on=moment) for step in route.steps]


class _Planner:
    def __init__(self, task: FoldTask, axes: list[Axis]) -> None:
        fields = len(task.fold.start)
        self._task, self._axes, self._tables = task, axes, Tables()
        self._terms, self._results = task.nodes[:fields], task.nodes[fields:]
        self._partials = range(task.outputs - fields, task.outputs)
        self._itemsize, self._state_bytes = task.output_sizes[GUIDE], sum(task.output_sizes[-fields:])
        self._kept_items = volume(_parted(axes)[0])
        self._reduced = [number for number, axis in enumerate(axes) if not _is_kept(axis)]
        fixed = dict(zip(self._reduced, task.order.extents)) if task.order else None
        self._tile, sweeps = cut(axes, self._extents(), _is_kept, fixed=fixed)
        self._kept_tile = _parted(self._tile)[0]
        self._kept_sweeps = [sweep for sweep in sweeps if _is_kept(sweep.axis)]
        self._reduced_sweeps = [sweep for sweep in sweeps if volume(axes) and not _is_kept(sweep.axis)]

    def plan(self) -> Plan:
        task, pieces, results = self._task, 1 if self._task.is_in_block else self.pieces(), self._task.results
        nbytes = int(typical(volume(self._axes)) * (self._itemsize + arithmetic_bytes(self._terms)))
        sweeps, strides = [*self._reduced_sweeps, *self._kept_sweeps], [0] * len(task.units)
        if pieces == 1:
            steps = self._steps(self._accumulation, self._results, results)
            return Plan(task.frame_codes, self._tables, [self._launch(sweeps, steps, nbytes)])
        for slot in self._partials:
            strides[slot] = most(self._kept_items) * task.units[slot]
        in_pieces = self._steps(self._accumulation, task.fold.totals, self._partials)
        together = self._steps(partial(self._merging, Axis(pieces, *strides)), self._results, results)
        launches = [
            self._launch(sweeps, in_pieces, nbytes, pieces, strides),
            self._launch(self._kept_sweeps, together, pieces * sum(strides)),
        ]
        partial_bytes = [(1 + slot, pieces * strides[slot]) for slot in self._partials]
        return Plan(task.frame_codes, self._tables, launches, partial_bytes=partial_bytes)

    def _extents(self) -> list[int]:
        axes, sides, widest = self._axes, {GUIDE: self._itemsize}, self._itemsize
        if not volume(axes):  # only the results need covering
            return tile_extents(
                [axis if _is_kept(axis) else axis.resized(1) for axis in axes], sides, self._state_bytes
            )
        if not self._task.fold.is_ordered and volume(axes) > SMALL_PASS:
            sides |= deciding_inputs(axes, self._task.itemsizes(self._terms))
        if axes and _is_kept(axes[0]):  # accumulators may then be as many as the items of a tile
            widest = max(widest, self._state_bytes // 2)
        is_along = bool(axes) and not _is_kept(axes[0]) and axes[0].size >= MOST_LANES
        smallest = SMALLEST_TILE_ALONG if is_along else SMALLEST_TILE
        if volume(axes) <= SMALL_FOLD:
            smallest = SMALL_FOLD * widest
        return tile_extents(axes, sides, widest, smallest, keeps_room=False)

    def order(self) -> Order:
        kept, reduced = _parted(self._tile)
        is_across, line = self._line(self._tile, kept, reduced, is_small=volume(self._axes) <= SMALL_FOLD)
        extents = {sweep.number: sweep.extent for sweep in self._reduced_sweeps}
        return Order(
            tuple([extents.get(number, 0) for number in self._reduced]), is_across, len(line), self._lanes(volume(line))
        )

    def pieces(self) -> int:
        units, nbytes = tile_count(self._kept_sweeps), volume(self._axes) * self._itemsize
        affordable = nbytes // (self._kept_items * self._state_bytes * _BYTES_READ_PER_PARTIAL_BYTE)
        wanted = min(MOST_UNITS // units, nbytes // (units * SMALLEST_PIECE))
        return max(min(wanted, affordable, tile_count(self._reduced_sweeps)), 1)

    def _launch(
        self, sweeps: list[Sweep], steps: list[Step], nbytes: int, pieces: int = 1, strides: Sequence[int] = ()
    ) -> Launch:
        program = ProgramWriter(self._tables, len(self._axes), self._task, sweeps)
        return program.launch(steps, nbytes, 0, len(sweeps) - len(self._kept_sweeps), pieces, strides)

    def _steps(self, accumulation: Callable[[list[Place]], Route], results: Totals, slots: Sequence[int]) -> list[Step]:
        """A unit clears its accumulators, folds its tiles into them, and writes out its results."""
        start, finish = (Route(self._tables, self._kept_tile, self._kept_items <= SMALL_PASS) for _ in range(2))
        totals = [total._replace(depends_on=ALWAYS) for total in start.buffered(self._task.fold.start)]
        folding = accumulation(totals).steps if volume(self._axes) else []
        finish.bind(results, self._task.outputs, totals)
        finish.compute(results, [finish.operand(slot, is_written=True) for slot in slots])
        return [*_only_when(BEGINS, start), *folding, *_only_when(ENDS, finish)]

    def _accumulation(self, totals: list[Place]) -> Route:
        """The route that folds a tile into `totals`, which have strides for its kept axes."""
        fold, items, (kept, reduced) = self._task.fold, volume(self._axes), _parted(self._tile)
        _, is_across, line_axes, lanes = self._task.order or self.order()
        tile = [*kept, *reduced] if is_across else [*reduced, *kept]
        route = Route(self._tables, tile, items <= SMALL_PASS, volume(tile[:line_axes]))
        if is_across:
            return self._across(route, self._terms, totals, len(reduced))
        totals = [total._replace(strides=[*[0] * len(reduced), *total.strides]) for total in totals]
        route.bind(self._terms, self._task.outputs)
        route.fold(self._terms, fold.start, fold.merged, totals, line_axes or len(reduced[:1]), lanes)
        return route

    def _merging(self, pieces: Axis, totals: list[Place]) -> Route:
        """The route that folds the partial results where they lie. As inputs, they have numbers below 0."""
        task = self._task
        partials = tuple(
            item(slot - task.outputs, start.format) for slot, start in zip(self._partials, task.fold.start)
        )
        return self._across(Route(self._tables, [*self._kept_tile, pieces], is_small=True), partials, totals, 1)

    def _across(self, route: Route, terms: Totals, totals: list[Place], reduced_axes: int) -> Route:
        merged = self._task.fold.merge(self._task.fold.totals, terms)
        totals = [total._replace(strides=[*total.strides, *[0] * reduced_axes]) for total in totals]
        route.bind(merged, self._task.outputs, totals)
        route.compute(merged, totals)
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
