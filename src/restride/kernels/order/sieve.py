"""Finding a few ranks without sorting the line.

A sorted sample gives two bounds that most likely enclose the ranks. One pass counts the items under the lower bound and
lists those between the two, and only they are sorted. If the counts show a miss, the bounds move further apart.
A bound is a key and a position, so that even a line of equal items has few between them.
"""

from typing import Any, NamedTuple

from ..flow import Variable, loop, loop_while, when
from ..native import emitted
from ..number_formats import Format
from ..simd import Integer, Lanes
from .keys import as_bits, count_of, in_vectors, key_type, last_key, set_bits_of, spread
from .lines import Line

FIRST_MARGIN = 2  # about so many standard deviations of a rank within the sample
MARGIN_GROWTH = 3
_BLOCK = 32  # items that are compared at once; a bound's position is that of its block
_SCRAMBLER = 0x9E3779B1


class Bounds(NamedTuple):
    """The items from one key and position on, up to but without another."""

    low_key: Any
    low_position: Any
    high_key: Any
    high_position: Any


def _root(number: Integer) -> Integer:
    return number.as_lane().to("f64").call("sqrt").to("i64").lane(0)


def _bounds(line: Line, margin: Integer, words: Integer, spare: Integer) -> Bounds:
    """The sample takes a word for every fourth item at most. It is larger where the ranks lie far from both ends."""
    first, length, top = line.first_rank(), line.length, last_key(line.items.format)
    depth = (first + line.job.count).at_most(length - first)
    step = (_root(length) // _root(_root(depth))).at_least(4)
    size = length // step
    for at in loop(size):  # uneven steps, lest they keep time with a pattern in the line
        words.set_entry(at, at * step + ((at * at * _SCRAMBLER & 0xFFFFFFFF) * step >> 32))
    line.order(words, size, spare)
    slack = margin * _root(depth // step + 1)
    low, high = first // step - slack, (first + line.job.count) // step + slack
    low_at, high_at = (line.position(words.entry(rank.at_least(0).at_most(size - 1))) for rank in (low, high))
    return Bounds(
        line.items.keys(low_at).lane(0).replace(low < 0, ~top),
        (low_at & -_BLOCK).replace(low < 0, 0),
        line.items.keys(high_at).lane(0).replace(high >= size, top),
        ((high_at | _BLOCK - 1) + 1).replace(high >= size, length),
    )


def _sift(line: Line, bounds: Bounds, start: Integer, stop: Integer, words: Integer, room: Integer) -> list[Integer]:
    """How many items lie under the bounds, and how many within. It lists the latter as far as there is `room`."""
    under, within = Variable(start.like(0)), Variable(start.like(0))
    scalar, top = key_type(line.items.format), last_key(line.items.format)

    def precede(keys: Lanes, at: Integer, key: Integer, position: Integer) -> Integer:
        takes_equals = at < position
        bits = as_bits(keys < spread(key + takes_equals, scalar, len(keys)))
        return bits.replace(takes_equals & key.equals(top), (1 << len(keys)) - 1)

    for at, lanes in in_vectors(stop, start, _BLOCK):
        keys = line.items.keys(at, lanes)
        below = precede(keys, at, bounds.low_key, bounds.low_position)
        between = precede(keys, at, bounds.high_key, bounds.high_position) & (below ^ -1)
        filled, found = Variable(within.value), count_of(between)
        under.value, within.value = under.value + count_of(below), within.value + found
        with when(between * (within.value <= room)):
            for lane in set_bits_of(between):
                words.set_entry(filled.value, at + lane)
                filled.value += 1
    return [under.value, within.value]


@emitted
def ranker(
    format: Format, sifts: bool, *, _program: Integer, frame: Integer, scratch: Integer, first: Integer, last: Integer
) -> None:
    """A unit is a line, and scratch memory holds two words for each of its items."""
    for index in loop(last, start=first):
        line = Line(format, frame, index)
        rank, count, spare = line.first_rank(), line.job.count, scratch + line.length * 8
        under = Variable(rank.like(0))
        if sifts:
            margin, within = Variable(rank.like(FIRST_MARGIN)), Variable(rank.like(0))
            for _ in loop_while(lambda: (under.value > rank) | (under.value + within.value < rank + count), rank):  # noqa: B023
                bounds = _bounds(line, margin.value, scratch, spare)
                under.value, within.value = _sift(line, bounds, rank.like(0), line.length, scratch, line.length)
                margin.value *= MARGIN_GROWTH
            line.order(scratch, within.value, spare)
        else:
            line.order_all(scratch, spare)
        line.write(scratch + (rank - under.value) * 8, count)


class Sifting(NamedTuple):
    """Follows the `Ranking` of one long line, which threads sift in pieces."""

    piece: int  # items, in whole blocks
    margin: int
    bounds: int
    counts: int  # for each piece, the items under the bounds and those within
    starts: int  # for each piece and one more, where its words go
    words: int
    under: int


@emitted
def bounder(
    format: Format, *, _program: Integer, frame: Integer, scratch: Integer, _first: Integer, _last: Integer
) -> None:
    """Scratch memory holds two words for each item of the sample."""
    line = Line(format, frame)
    job = line.record_after(Sifting)
    bounds = _bounds(line, job.margin, scratch, scratch + largest_sample(line.length, _root) * 8)
    for field, value in enumerate(bounds):
        job.bounds.set_entry(field, value)


def largest_sample(length: Any, root: Any) -> Any:
    """Of a long line. `root` is the integer square root."""
    return length // (root(length) // root(root(length)))


@emitted
def sifter(
    format: Format, *, _program: Integer, frame: Integer, _scratch: Integer, first: Integer, last: Integer
) -> None:
    """A unit is a piece. Without `words` it only counts."""
    line = Line(format, frame)
    job = line.record_after(Sifting)
    bounds = job.bounds.record(Bounds)
    for piece in loop(last, start=first):
        start, room = job.starts.entry(piece), job.starts.entry(piece + 1) - job.starts.entry(piece)
        with when(room | job.words.equals(0)):
            stop = ((piece + 1) * job.piece).at_most(line.length)
            for field, count in enumerate(_sift(line, bounds, piece * job.piece, stop, job.words + start * 8, room)):
                job.counts.set_entry(piece * 2 + field, count)


@emitted
def finisher(
    format: Format, *, _program: Integer, frame: Integer, scratch: Integer, _first: Integer, _last: Integer
) -> None:
    """Order what the pieces listed, for which scratch memory has room, and write the results."""
    line = Line(format, frame)
    job = line.record_after(Sifting)
    line.order(job.words, job.starts.entry((line.length + job.piece - 1) // job.piece), scratch)
    line.write(job.words + (line.first_rank() - job.under) * 8, line.job.count)
