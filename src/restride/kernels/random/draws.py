"""Writing an expression of each of the next variates into dense items."""

import math
from functools import partial
from typing import NamedTuple

from ..addresses import move
from ..expressions import casts
from ..expressions.nodes import Node, in_order, leaves, spelled
from ..expressions.primitives import emit, invariants, spread
from ..flow import Variable, loop, when
from ..native import Code, generated
from ..simd import Integer, Lanes
from .variates import GROUP, Variate
from .words import CHUNK, TWISTER_BYTES, Bitgen, Words

VARIATE, GIVEN, FIRST_NUMBER = range(3)
"""The inputs of an expression: its variate, the item of a dense tensor at the same position, and numbers."""


class Drawing(NamedTuple):
    """The expression's numbers come next. Each piece but the last starts from one of the twister's `copies`."""

    generator: int
    spare: int  # the address of the second normal of a pair, if the last draw left one, and else of a NaN
    target: int
    given: int
    total: int
    piece: int
    pieces: int
    copies: int


def drawer(variate: Variate, result: Node, is_twister: bool) -> Code:
    inputs = tuple(leaf.detail for leaf in leaves([result]))
    variant = "draw", variate, spelled([result]), inputs, is_twister
    return generated(variant, partial(_draw, variate, result, is_twister), arguments=5)


class _Writer:
    """Emits the results for a group of variates."""

    def __init__(self, result: Node, frame: Integer) -> None:
        self._result, self._nodes, self._job = result, in_order([result]), frame.record(Drawing)
        self._items = {leaf.detail: leaf for leaf in leaves([result]) if leaf.name == "item"}
        first = len(Drawing._fields) - FIRST_NUMBER
        self._known = invariants(frame, self._nodes, lambda leaf: frame.entry(first + leaf.detail))

    def write(self, variates: Lanes, at: Integer, count: Integer | None = None) -> None:
        """All of them, or else the first `count`, by way of the stack."""
        known, size, nowhere = self._known | {self._items[VARIATE]: variates}, self._result.format.itemsize, at.like(0)
        if given := self._items.get(GIVEN):
            source = self._job.given + at * given.format.itemsize
            if count is not None:
                move(padded := at.reserve(GROUP * 8), source, count * given.format.itemsize, nowhere)
                source = padded
            known[given] = casts.load(source, given.format, len(variates))
        values = casts.as_stored(spread(self._result, emit(self._nodes, known), len(variates)))
        if count is None:
            (self._job.target + at * size).store(values)
        else:
            (padded := at.reserve(GROUP * 8)).store(values)
            move(self._job.target + at * size, padded, count * size, nowhere)


def _draw(
    variate: Variate,
    result: Node,
    is_twister: bool,
    _program: Integer,
    frame: Integer,
    _scratch: Integer,
    first: Integer,
    last: Integer,
) -> None:
    """A pair of normals is never cut by a piece: there is one piece if the draw starts with a spare."""
    job, writer, is_paired = frame.record(Drawing), _Writer(result, frame), variate.kind == "paired normal"
    for unit in loop(last, start=first):
        own = job.generator.record(Bitgen).state
        words = Words(
            job.generator,
            own.replace(unit + 1 < job.pieces, job.copies + unit * TWISTER_BYTES),
            variate.bits,
            is_twister,
        )
        start, stop = Variable(unit * job.piece), ((unit + 1) * job.piece).at_most(job.total)
        if is_paired:
            spare = job.spare.load("f64", 1)
            with when(job.pieces.equals(1) & spare.equals(spare).to("i64").lane(0)):
                writer.write(spare, start.value)
                job.spare.store(spare.like(math.nan))
                start.value += 1
        for chunk in loop(stop, CHUNK, start=start.value):
            count = (stop - chunk).at_most(CHUNK)
            words.draw(count + (count & 1) if is_paired else count)
            for at in loop(whole := count & -GROUP, GROUP):
                writer.write(variate.of(words.read(at, GROUP)), chunk + at)
            with when(left := count - whole):
                writer.write(variates := variate.of(words.read(whole, GROUP)), chunk + whole, left)
                if is_paired:
                    (group := frame.reserve(GROUP * 8)).store(variates)
                    with when(left & 1):
                        job.spare.set_entry(0, group.entry(left))
