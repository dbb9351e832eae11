"""The stages that evaluate expressions: `mapper` writes their values, and `folder` reduces each line to one.

Each line has `width` items. A stage's places are its targets, and then the leaves of its expressions. What is the
same for a whole line, or for the whole stage, is computed once, in one lane.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Literal

from ..cpu import vector_bytes
from ..expressions import casts
from ..expressions.nodes import Node, in_order, leaves, spelled
from ..expressions.primitives import constants_in, emit, invariants, spread
from ..flow import Variable, loop, when
from ..native import Code, generated
from ..number_formats import INT32, INT64
from ..program import Cursor, Visit
from ..simd import Integer, Lanes

MOST_LANES = 32
FOLDED_LANES = 16  # on every CPU, because the number of lanes decides the order of a sum

Pace = Literal["dense", "uniform", "any"]
"""How a leaf advances along a line. Only a stage of one lane, or a position, may have any step."""

Known = dict[Node, Lanes]


@lru_cache(maxsize=1024)
def lanes_for(results: tuple[Node, ...]) -> int:
    """Enough to fill two registers with the widest value, and half a register with bytes."""
    widest = max(node.format.itemsize for node in in_order(results) if node.name != "number" or node in results)
    return min(max(2 * vector_bytes() // widest, vector_bytes() // 2), MOST_LANES)


class _Reader:
    """Emits the values of `roots`, each at the outermost level at which it is known."""

    def __init__(self, visit: Visit, roots: Sequence[Node], paces: Sequence[Pace]) -> None:
        self._nodes = in_order(roots)
        self._inputs = [
            (leaf, pace, visit.place(place)) for place, (leaf, pace) in enumerate(zip(leaves(roots), paces), len(roots))
        ]
        words = {leaf: cursor.word for leaf, _, cursor in self._inputs}
        self._for_stage = self._for_line = invariants(visit.width, self._nodes, words.__getitem__)
        self._advancing: list[tuple[Node, Pace, Cursor, Integer]] = []

    def begin(self, line: Integer) -> None:
        known = dict(self._for_stage)
        for leaf, pace, cursor in self._inputs:
            if leaf.name == "number":
                continue
            start = cursor.line(line)
            if pace == "uniform":
                known[leaf] = start.as_lane() if leaf.name == "position" else casts.load(start, leaf.format, 1)
            else:
                self._advancing.append((leaf, pace, cursor, start))
        self._for_line = emit(self._nodes, known)

    def at(self, item: Integer, lanes: int) -> Known:
        known = dict(self._for_line)
        for leaf, pace, cursor, start in self._advancing:
            address = start + item * (leaf.format.itemsize if pace == "dense" else cursor.step)
            if leaf.name == "position":
                steps = cursor.step.as_lane().repeated(lanes) * item.constants("i64", range(lanes))
                known[leaf] = address.as_lane().repeated(lanes) + steps
            else:
                known[leaf] = casts.load(address, leaf.format, lanes)
                if pace == "dense":
                    (address + cursor.ahead).prefetch(lanes * leaf.format.itemsize)
        return emit(self._nodes, known)


def _map_lines(results: Sequence[Node], paces: Sequence[Pace], lanes: int, stage: Integer, slots: Integer) -> None:
    """The last vector of a line overlaps its neighbour. A target may be an input too, so each vector is stored only
    after the next one has been loaded.
    """
    visit = Visit(stage, slots)
    nowhere = stage.reserve(lanes * max(result.format.itemsize for result in results))
    targets, reader = [visit.place(place) for place in range(len(results))], _Reader(visit, results, paces)
    for line in loop(visit.lines):
        reader.begin(line)
        starts, last = [target.line(line) for target in targets], visit.width - lanes
        held = [(Variable(nowhere), Variable(_zeros(stage, result, lanes))) for result in results]
        for index in loop(visit.width, lanes):
            known = reader.at(item := index.at_most(last), lanes)
            for result, target, start, (address, values) in zip(results, targets, starts, held):
                address.value.store(values.value)
                address.value = start + item * (result.format.itemsize if lanes > 1 else target.step)
                values.value = casts.as_stored(spread(result, known, lanes))
        for address, values in held:
            address.value.store(values.value)


def _zeros(anchor: Integer, like: Node, lanes: int) -> Lanes:
    zeros = [0] * lanes * casts.lanes_per_item(like.format)
    return casts.as_stored(anchor.constants(casts.scalar_of(like.format), zeros))


def _fold_lines(
    terms: Sequence[Node],
    start: Sequence[Node],
    merged: Sequence[Node],
    paces: Sequence[Pace],
    lanes: int,
    stage: Integer,
    slots: Integer,
) -> None:
    """Each lane folds its share of a line's `terms`, from `start`. Then the lanes fold by halves, and into the targets.

    `merged` is two sets of accumulators as one: its state `k` is field `k` of the first, or field `k - len(terms)`
    of the second.
    """
    visit, ordered = Visit(stage, slots), in_order(merged)
    counted = _summed_bytes(terms, merged) if lanes > 1 else None
    targets, reader = [visit.place(place) for place in range(len(terms))], _Reader(visit, counted or terms, paces)
    constants = constants_in(stage, (*start, *ordered))

    def merge(*both: Lanes) -> list[Lanes]:
        known = emit(ordered, constants | {leaf: both[leaf.detail] for leaf in leaves(merged)})
        return [known[field] for field in merged]

    def with_vector(totals: Sequence[Lanes], item: Integer) -> list[Lanes]:
        known = reader.at(item, lanes)
        return merge(*totals, *(spread(term, known, lanes) for term in counted or terms))

    for line in loop(visit.lines):
        reader.begin(line)
        firsts = [spread(field, constants, lanes) for field in start]
        running = [Variable(first.to("i32") if counted else first) for first in firsts]
        for item in loop(visit.width & -lanes, lanes):
            for field, total in zip(running, with_vector([field.value for field in running], item)):
                field.value = total
        with when(left := visit.width & lanes - 1):  # the last vector overlaps its neighbour; only new lanes count
            is_new = stage.constants("i8", range(lanes, 0, -1)) <= left.as_lane().to("i8").repeated(lanes)
            for field, total in zip(running, with_vector([field.value for field in running], visit.width - lanes)):
                field.value = field.value.replace(is_new, total)
        totals = [field.value.to("i64") if counted else field.value for field in running]
        while (half := len(totals[0]) // 2) > 0:
            totals = merge(*(field.pick(range(first, first + half)) for first in (0, half) for field in totals))
        places = [target.line(line) for target in targets]
        earlier = [casts.load(place, term.format, 1) for place, term in zip(places, terms)]
        for place, total in zip(places, merge(*earlier, *totals)):
            place.store(casts.as_stored(total))


def _summed_bytes(terms: Sequence[Node], merged: Sequence[Node]) -> list[Node] | None:
    """The term as an int32, if it is a byte or a bool that is summed. A tile has too few to overflow that."""
    (term, *others), total = terms, merged[0]
    if others or total.name != "add" or term.format != INT64 or term.name != "cast":
        return None
    (source,) = term.arguments
    return [source.to(INT32)] if not source.format.is_inexact and source.format.bits == 8 else None


def mapper(results: tuple[Node, ...], paces: tuple[Pace, ...], lanes: int) -> Code:
    return generated(("map", spelled(results), paces, lanes), partial(_map_lines, results, paces, lanes))


def folder(
    terms: tuple[Node, ...], start: tuple[Node, ...], merged: tuple[Node, ...], paces: tuple[Pace, ...], lanes: int
) -> Code:
    fields = tuple(leaf.detail for leaf in leaves(merged))
    variant = "fold", spelled(terms), spelled(start), spelled(merged), fields, paces, lanes
    return generated(variant, partial(_fold_lines, terms, start, merged, paces, lanes))
