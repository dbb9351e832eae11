"""Writing a source's elements at the positions that an index lists, in row-major order.

A unit of work owns a part of the target and takes all that falls there in order, so threads change nothing.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from .addresses import move, move_piece
from .expressions import casts
from .expressions.nodes import Node, from_parts, in_order, item, operation
from .expressions.primitives import emit
from .flow import Variable, cases, loop, when
from .native import emitted
from .number_formats import FLOAT32, Format
from .order.keys import in_vectors
from .simd import Integer

How = Literal["copy", "fetch", "round", "add", "multiply", "maximum", "minimum"]
"""What becomes of an element of the target. "fetch" copies it the other way, and "round" takes it from the same place
in a source of wider items."""
Rows = Literal["dense", "uniform"] | None
"""How the source advances along the last axis, if the target is dense there and has one position."""

_BYTES_AT_ONCE = 32
_AHEAD = 48  # elements
_BYTES_AHEAD = 2048


class Scattering(NamedTuple):
    """The positions that are valid are `size` from the `least`. The frame goes on with a `Loop` for each axis."""

    target: int
    source: int
    positions: int
    least: int
    size: int
    stride: int
    units: int
    factor: int  # its address
    fault: int  # the address of a word that is set if a position is not valid


class Loop(NamedTuple):
    """A size, and each operand's stride in bytes."""

    size: int
    target: int
    source: int
    position: int


class Writing(NamedTuple):
    how: How
    target: Format
    source: Format
    position: Format
    from_end: bool
    is_scaled: bool  # by a factor of the target's format


def _combined(writing: Writing, old: Node, new: Node, factor: Node) -> Node:
    def product(a: Node, b: Node) -> Node:
        if a.format.kind != "complex":
            return a * b
        (p, q), (r, s) = a.parts, b.parts
        return from_parts(p * r - q * s, p * s + q * r)

    wide = FLOAT32 if casts.is_narrow(old.format) else old.format
    old, new = old.to(wide), product(new.to(wide), factor) if writing.is_scaled else new.to(wide)
    return (product(old, new) if writing.how == "multiply" else operation(writing.how, old, new)).to(writing.target)


def _update(writing: Writing, job: Scattering, target: Integer, source: Integer, lanes: int, source_lanes: int) -> None:
    size = writing.target.itemsize
    if writing.how == "fetch":
        return move_piece(source, target, size * lanes)
    if writing.how == "copy":
        return target.store(source.load("u8", size * source_lanes).repeated(size * lanes))
    old, new, factor = item(0, writing.target), item(1, writing.source), item(2, writing.target)
    known = {old: casts.load(target, old.format, lanes), new: casts.load(source, new.format, source_lanes)}
    if writing.is_scaled:
        known[factor] = casts.load(target.like(job.factor), factor.format, 1)
    result = new.to(old.format) if writing.how == "round" else _combined(writing, old, new, factor)
    return target.store(casts.as_stored(emit(in_order([result]), known)[result]))


@emitted
def scatterer(
    writing: Writing,
    rank: int,
    shared: int | None,
    rows: Rows,
    prefetches: bool,
    *,
    _program: Integer,
    frame: Integer,
    _scratch: Integer,
    first: Integer,
    last: Integer,
) -> None:
    """Units share the axis `shared`, or else the positions.

    A position is checked as it is used, since another thread may have changed it.
    """
    job = frame.record(Scattering)
    loops = [(frame + 8 * len(Scattering._fields)).record(Loop, axis) for axis in range(rank)]

    def share_of(size: Integer, is_shared: bool) -> tuple[Integer, Integer]:
        each = (size + job.units - 1) // job.units
        return ((each * first).at_most(size), (each * last).at_most(size)) if is_shared else (size.like(0), size)

    spans = [share_of(each.size, axis == shared) for axis, each in enumerate(loops)]
    low, high = share_of(job.size, shared is None)
    low, owned = low + job.least, high - low

    def visit(axis: int, *origins: Integer, left: Integer = first) -> Iterator[tuple[Integer, ...]]:
        """Each operand's address, and how many steps are left along the last axis that it has visited."""
        if axis == rank - bool(rows):
            yield *origins, left
            return
        (start, stop), (_, *steps) = spans[axis], loops[axis]
        cursors = [Variable(origin + start * step) for origin, step in zip(origins, steps)]
        for at in loop(stop, start=start):
            yield from visit(axis + 1, *(cursor.value for cursor in cursors), left=stop - at - 1)
            for cursor, step in zip(cursors, steps):
                cursor.value += step

    def position_at(index: Integer) -> Integer:
        position = casts.load(index, writing.position, 1).to("i64").lane(0)
        return position.replace(position < 0, position + job.size) if writing.from_end else position

    widening = writing.source.itemsize // writing.target.itemsize
    for origin, cursor, index, left in visit(0, job.target, job.source, job.positions):
        if prefetches:
            (origin + position_at(index + left.at_most(_AHEAD) * loops[-1].position) * job.stride).prefetch()
        elif rank > 1 and not rows:  # the next line of the target is read in order, before it is hit at random
            (origin + loops[-2].target.at_least(_BYTES_AHEAD) + left * job.stride).prefetch()
            (index + _BYTES_AHEAD).prefetch()
        for is_owned in cases(((position := position_at(index)) - low).is_below(owned), is_usual=shared is not None):
            if not is_owned:
                with when((position - job.least).is_below(job.size).equals(0)):
                    job.fault.set_entry(0, 1)
                continue
            target, (start, stop) = origin + position * job.stride, spans[-1]
            source = cursor + position * job.stride * widening if writing.how == "round" else cursor
            if not rows:
                _update(writing, job, target, source, 1, 1)
            elif writing.how == "copy" and rows == "dense":
                skipped, size = start * writing.target.itemsize, writing.target.itemsize
                move(target + skipped, source + skipped, (stop - start) * size, start.like(0))
            else:
                is_dense = rows == "dense"
                for at, lanes in in_vectors(stop, start, _BYTES_AT_ONCE // writing.target.itemsize):
                    places = target + at * writing.target.itemsize, source + at * (writing.source.itemsize * is_dense)
                    _update(writing, job, *places, lanes, lanes if is_dense else 1)
