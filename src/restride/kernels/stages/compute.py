"""The stages that evaluate expressions: `mapper` writes their values, and `folder` reduces each line to one.

Each line has `width` items. A stage's places are its targets, and then the leaves of its expressions. What is the
same for a whole line, or for the whole stage, is computed once, in one lane.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from ..expressions import casts
from ..expressions.nodes import Node, in_order, leaves, spelled
from ..expressions.primitives import constants_in, emit, number_in, spread
from ..jit import vector_bytes
from ..native import Emit, generated
from ..program import Cursor, line_width, stage_field
from ..simd import Integer, Lanes, repeat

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

    def __init__(
        self, stage: Integer, slots: Integer, roots: Sequence[Node], first_place: int, paces: Sequence[Pace]
    ) -> None:
        self._nodes = in_order(roots)
        self._inputs = [
            (leaf, pace, Cursor(stage, slots, place))
            for place, (leaf, pace) in enumerate(zip(leaves(roots), paces), first_place)
        ]
        known = constants_in(stage, self._nodes)
        for leaf, _, cursor in self._inputs:
            if leaf.name == "number":
                known[leaf] = number_in(cursor.word, leaf.format)
        self._for_stage = self._for_line = emit(self._nodes, known)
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


def map_lines(results: Sequence[Node], paces: Sequence[Pace], lanes: int) -> Emit:
    """The last vector of a line overlaps its neighbour. A target may be an input too, so each vector is stored only
    after the next one has been loaded.
    """

    def emit_stage(stage: Integer, slots: Integer) -> None:
        width = line_width(stage, slots)
        nowhere = stage.reserve(lanes * max(result.format.itemsize for result in results))
        targets = [Cursor(stage, slots, place) for place in range(len(results))]
        steps = [result.format.itemsize if lanes > 1 else target.step for result, target in zip(results, targets)]
        reader = _Reader(stage, slots, results, len(results), paces)
        blanks = [
            casts.as_stored(
                stage.constants(casts.scalar_of(result.format), [0] * lanes * casts.lanes_per_item(result.format))
            )
            for result in results
        ]

        def each_line(line: Integer) -> tuple[()]:
            reader.begin(line)
            starts, last = [target.line(line) for target in targets], width - lanes

            def each_vector(index: Integer, *held: Integer | Lanes) -> list[Integer | Lanes]:
                item = index.at_most(last)
                known = reader.at(item, lanes)
                values = [casts.as_stored(spread(result, known, lanes)) for result in results]
                _store(held)
                return [*(start + item * step for start, step in zip(starts, steps)), *values]

            _store(repeat(width, lanes, each_vector, *[nowhere] * len(results), *blanks))
            return ()

        repeat(stage_field(stage, "lines"), 1, each_line)

    return emit_stage


def _store(addresses_then_values: Sequence[Integer | Lanes]) -> None:
    count = len(addresses_then_values) // 2
    for address, values in zip(addresses_then_values[:count], addresses_then_values[count:]):
        address.store(values)  # type: ignore[union-attr, arg-type]


def fold_lines(
    terms: Sequence[Node], start: Sequence[Node], merged: Sequence[Node], paces: Sequence[Pace], lanes: int
) -> Emit:
    """Each lane folds its share of a line's `terms`, from `start`. Then the lanes fold by halves, and into the targets.

    `merged` is two sets of accumulators as one: its state `k` is field `k` of the first, or field `k - len(terms)`
    of the second.
    """

    def emit_stage(stage: Integer, slots: Integer) -> None:
        width, ordered = line_width(stage, slots), in_order(merged)
        targets = [Cursor(stage, slots, place) for place in range(len(terms))]
        reader = _Reader(stage, slots, terms, len(terms), paces)
        constants = constants_in(stage, (*start, *ordered))

        def merge(*both: Lanes) -> list[Lanes]:
            known = emit(ordered, constants | {leaf: both[leaf.detail] for leaf in leaves(merged)})
            return [known[field] for field in merged]

        def with_vector(item: Integer, *totals: Lanes) -> list[Lanes]:
            known = reader.at(item, lanes)
            return merge(*totals, *(spread(term, known, lanes) for term in terms))

        def each_line(line: Integer) -> tuple[()]:
            reader.begin(line)
            whole = width.as_lane() & -lanes
            totals = repeat(
                width - (lanes - 1), lanes, with_vector, *(spread(field, constants, lanes) for field in start)
            )
            if lanes > 1:  # the last vector overlaps its neighbour, and only its new lanes count
                left = (width.as_lane() - whole).to("i8").repeated(lanes)
                is_new = stage.constants("i8", range(lanes, 0, -1)) <= left
                totals = [old.replace(is_new, new) for old, new in zip(totals, with_vector(width - lanes, *totals))]
            while (half := len(totals[0]) // 2) > 0:
                totals = merge(*(field.pick(range(first, first + half)) for first in (0, half) for field in totals))
            places = [target.line(line) for target in targets]
            earlier = [casts.load(place, term.format, 1) for place, term in zip(places, terms)]
            _store([*places, *map(casts.as_stored, merge(*earlier, *totals))])
            return ()

        repeat(stage_field(stage, "lines"), 1, each_line)

    return emit_stage


@lru_cache(maxsize=4096)
def mapper(results: tuple[Node, ...], paces: tuple[Pace, ...], lanes: int) -> int:
    return generated(("map", spelled(results), paces, lanes), map_lines(results, paces, lanes)).address


@lru_cache(maxsize=4096)
def folder(
    terms: tuple[Node, ...], start: tuple[Node, ...], merged: tuple[Node, ...], paces: tuple[Pace, ...], lanes: int
) -> int:
    fields = tuple(leaf.detail for leaf in leaves(merged))
    variant = "fold", spelled(terms), spelled(start), spelled(merged), fields, paces, lanes
    return generated(variant, fold_lines(terms, start, merged, paces, lanes)).address
