"""The way of one tile from its inputs to its target: moves into one order, arithmetic, and a move out again."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import takewhile
from operator import itemgetter, or_
from typing import NamedTuple

from ...kernels.expressions.nodes import Node, in_order, leaves, state, substituted
from ...kernels.expressions.primitives import primitive_for
from ...kernels.program import ALWAYS, LAST_WATCHED_SLOT, RESHAPED, SCRATCH, TARGET
from ...kernels.simd import CACHE_LINE
from ...kernels.stages import compute
from ...kernels.stages.borrowed import loop_runner, numpy_loop
from ...kernels.stages.compute import MOST_LANES, Pace
from ...layout import memoised
from .axes import Axis, Offsets, coalesce, dense_prefix, leading, simplify, steady_step, volume
from .measures import most, padded
from .moves import SHORTEST_STREAMED_RUN, Work, choose_move, fold_run, rows_to_pack
from .plan import Tables
from .tasks import arithmetic_bytes

SMALL_PASS = 1024  # items; so few are computed one by one where they lie, which needs no kernel for their layout
_LONG_LINE, _LONG_CHAIN = 4 * MOST_LANES, 8  # such a chain waits on its own steps, unless more vectors go side by side
SHORTEST_PADDED_ROW = 4 * CACHE_LINE  # padding a shorter row would waste over a quarter of the buffer


class Place(NamedTuple):
    """Where a tile lies, in an operand or in a buffer."""

    slot: int
    start: int
    strides: Sequence[int]
    depends_on: int  # a bit for each operand whose position decides what lies here


class Step(NamedTuple):
    work: Work
    places: Sequence[Place]  # what it writes, then what it reads
    depends_on: int


class Route:
    """Collects the `steps` for a tile, whose axes are given in the order to work in.

    Buffers are padded after every `row` items. The tile of a pass that `is_small` needs none.
    """

    def __init__(self, tables: Tables, tile: list[Axis], is_small: bool, row: int = 0) -> None:
        self.steps: list[Step] = []
        self.places: dict[Node, Place] = {}
        self._tables, self._tile, self._is_small, self._row = tables, tile, is_small, row
        self._sizes = [axis.size for axis in tile]

    def operand(self, slot: int, is_written: bool = False) -> Place:
        depends_on = ALWAYS if is_written else 1 << min(slot, LAST_WATCHED_SLOT)
        return Place(slot, 0, [axis.strides[slot] for axis in self._tile], depends_on)

    def bind(self, nodes: Iterable[Node], first_input: int, totals: Sequence[Place] = ()) -> None:
        """Let the leaves find their inputs in the slots from `first_input` on, and the accumulators in `totals`."""
        for leaf in leaves(nodes):
            self.places[leaf] = totals[leaf.detail] if leaf.name == "state" else self.operand(first_input + leaf.detail)

    def copy(self, target: Place, source: Place, itemsize: int, streams: bool = False) -> None:
        order = sorted(range(len(self._tile)), key=target.strides.__getitem__)
        run = volume(
            dense_prefix([Axis(self._sizes[index], target.strides[index]) for index in order], TARGET, itemsize)
        )
        streams = streams and run * itemsize >= SHORTEST_STREAMED_RUN
        if streams and fold_run(self._axes(target, source), itemsize)[1] < SHORTEST_STREAMED_RUN:
            buffer = self._buffer(itemsize, source.depends_on, order, run)
            self._move(buffer, source, itemsize, streams=False)
            source = buffer
        self._move(target, source, itemsize, streams)

    def compute(self, results: Sequence[Node], targets: Sequence[Place], streams: bool = False) -> None:
        """Write each result to its target: at once if vectors can, and else by way of a buffer."""
        results, line_axes = self._after_numpy(results), self._line_axes(targets[0])
        for leaf in leaves(results) if not self._is_small and results[0].name != "position" else ():
            if leaf.name == "position" and self._step(self.places[leaf], line_axes) is None:  # it would cut lines short
                results = self._reading(self.buffered([leaf])[0], leaf, results)
        inputs = leaves(results)
        takes_vectors = [
            not streams and self._step(target, line_axes) in (0, result.format.itemsize)
            for result, target in zip(results, targets)
        ]
        gives_vectors = (self._lies_in_vectors(self.places[leaf], leaf, line_axes) for leaf in inputs)
        is_scalar = self._is_small and not (all(takes_vectors) and all(gives_vectors))
        written = list(targets)
        if not is_scalar:
            self._bring_into_order(inputs, line_axes)
            for index, result in enumerate(results):
                if not takes_vectors[index]:
                    written[index] = self._staging(result, self._depends_on(results))
        places = [*written, *map(self.places.__getitem__, inputs)]
        lines = coalesce(self.axes_of(places))
        line = lines.pop(0) if lines and lines[0].target else Axis(1, *[0] * len(places))
        lanes = compute.lanes_for(tuple(results))
        if line.size >= _LONG_LINE and results[0].format.is_inexact and arithmetic_bytes(tuple(results)) >= _LONG_CHAIN:
            lanes = min(2 * lanes, MOST_LANES)
        lanes = 1 if is_scalar or line.size < lanes else lanes
        kernel = compute.mapper(tuple(results), _paces_of(inputs, line.strides[len(results) :], lanes), lanes)
        self._add(Work("compute", kernel, lines, line.size, steps=line.strides), places)
        for result, target, place in zip(results, targets, written):
            if place is not target:
                self.copy(target, place, result.format.itemsize, streams)

    def fold(
        self,
        terms: Sequence[Node],
        start: tuple[Node, ...],
        merged: tuple[Node, ...],
        totals: Sequence[Place],
        line_axes: int,
        lanes: int,
    ) -> None:
        """Reduce lines that span the first `line_axes` axes. How the inputs lie must not change a sum's order."""
        terms = self._after_numpy(terms)
        inputs = leaves(terms)
        self._bring_into_order(
            [leaf for leaf in inputs if lanes > 1 or self._step(self.places[leaf], line_axes) is None], line_axes
        )
        places = [*totals, *map(self.places.__getitem__, inputs)]
        axes = self.axes_of(places)
        line, *lines = coalesce(axes[:line_axes]) or [Axis(1, *[0] * len(places))]
        lanes = 1 if line.size < lanes else lanes  # only positions can cut a line short
        kernel = compute.folder(terms, start, merged, _paces_of(inputs, line.strides[len(terms) :], lanes), lanes)
        self._add(Work("fold", kernel, [*lines, *axes[line_axes:]], line.size, steps=line.strides), places)

    def buffered(self, results: Sequence[Node]) -> list[Place]:
        """Compute results into new buffers that have no padding."""
        buffers = [
            self._buffer(result.format.itemsize, self._depends_on(results), range(len(self._tile)), 0)
            for result in results
        ]
        self.compute(results, buffers)
        return buffers

    def axes_of(self, places: Sequence[Place]) -> list[Axis]:
        """The tile's, with the strides of these places."""
        return list(map(Axis, self._sizes, *[place.strides for place in places]))

    def _line_axes(self, target: Place) -> int:
        """How many axes a line must span to fill vectors. It stops short of any along which accumulators stay."""
        return len(leading([axis for axis, _ in takewhile(itemgetter(1), zip(self._tile, target.strides))], MOST_LANES))

    def _staging(self, values: Node, depends_on: int) -> Place:
        return self._buffer(values.format.itemsize, depends_on, range(len(self._tile)), self._row)

    def _after_numpy(self, results: Sequence[Node]) -> tuple[Node, ...]:
        """Run the operations that only NumPy has, first to last, and let the results read what they gave.

        Its loops get buffers of their own, because they round differently for other strides or overlapping operands.
        """
        while node := _first_for_numpy(*results):
            given = self.buffered(node.arguments)
            buffer = self._buffer(node.format.itemsize, self._depends_on([node]), range(len(self._tile)), 0)
            loop, data = numpy_loop(node.name, tuple(each.format for each in (*node.arguments, node)))
            steps = [each.format.itemsize for each in (node, *node.arguments)]
            cells = Offsets(start=loop), Offsets(start=data)
            self._add(
                Work("numpy", loop_runner(len(given)), [], volume(self._tile), 0, *cells, steps), [buffer, *given]
            )
            results = self._reading(buffer, node, results)
        return tuple(results)

    def _reading(self, buffer: Place, node: Node, results: Sequence[Node]) -> tuple[Node, ...]:
        """The results, with a node's value taken from a buffer."""
        self.places[stand_in := state(-1 - len(self.places), node.format)] = buffer
        return substituted(results, {node: stand_in})

    def _depends_on(self, results: Sequence[Node]) -> int:
        return reduce(or_, [self.places[leaf].depends_on for leaf in leaves(results)], 0)

    def _step(self, place: Place, line_axes: int) -> int | None:
        return steady_step(self._sizes[:line_axes], place.strides)

    def _lies_in_vectors(self, place: Place, node: Node, line_axes: int) -> bool:
        return node.name in ("number", "position") or self._step(place, line_axes) in (0, node.format.itemsize)

    def _bring_into_order(self, inputs: Iterable[Node], line_axes: int) -> None:
        for leaf in inputs:
            if not self._lies_in_vectors(source := self.places[leaf], leaf, line_axes):
                self.places[leaf] = self._staging(leaf, source.depends_on)
                self._move(self.places[leaf], source, leaf.format.itemsize, streams=False)

    def _move(self, target: Place, source: Place, itemsize: int, streams: bool) -> None:
        work = choose_move(self._axes(target, source), itemsize, streams)
        unordered = self.axes_of([target, source])
        tile = sorted(unordered, key=lambda axis: axis.target)
        if source.slot != SCRATCH and (rows := rows_to_pack(tile, itemsize, work)):
            order = [*rows, *(axis for axis in tile if axis not in rows)]
            packed = self._buffer(itemsize, source.depends_on, list(map(unordered.index, order)), volume(rows))
            self._add(choose_move(self._axes(packed, source), itemsize, False), (packed, source))
            source, work = packed, choose_move(self._axes(target, packed), itemsize, streams)
        self._add(work, (target, source))

    def _add(self, work: Work, places: Sequence[Place]) -> None:
        self.steps.append(Step(work, places, places[TARGET].depends_on | RESHAPED))

    def _buffer(self, itemsize: int, depends_on: int, order: Sequence[int], row: int) -> Place:
        """Room for the tile with its axes in `order`, padded after every `row` items."""
        strides, items, nbytes = [0] * len(order), 1, itemsize
        for index in order:
            if items == row and items >= MOST_LANES and nbytes >= SHORTEST_PADDED_ROW:
                nbytes = padded(nbytes)
            strides[index] = nbytes
            items, nbytes = items * self._sizes[index], nbytes * self._sizes[index]
        return Place(SCRATCH, self._tables.reserve(most(nbytes)), strides, depends_on)

    def _axes(self, *places: Place) -> list[Axis]:
        return simplify(self.axes_of(places))


def _paces_of(inputs: Sequence[Node], steps: Sequence[int], lanes: int) -> tuple[Pace, ...]:
    return tuple(
        "any" if lanes == 1 else "uniform" if not step else "any" if leaf.name == "position" else "dense"
        for leaf, step in zip(inputs, steps)
    )


@memoised
def _first_for_numpy(*results: Node) -> Node | None:
    return next((node for node in in_order(results) if node.arguments and not primitive_for(node)), None)
