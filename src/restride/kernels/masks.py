"""The elements that a mask chooses. It is read once, into bits, so another thread cannot change what was counted.

Each piece of the mask is counted, the counts are summed, and then each piece knows where its elements belong.
"""

from collections.abc import Iterator
from typing import NamedTuple

from .addresses import move_piece
from .expressions import casts
from .flow import Variable, cases, loop
from .native import emitted
from .number_formats import BOOL, Format
from .order.keys import as_bits, count_of, set_bits_of
from .simd import CACHE_LINE, Integer

WORD = 64  # bits
_LANES = 32


class Choice(NamedTuple):
    """`total` truths. The frame goes on with an `Axis` for each axis over which they are spread, the last one first."""

    total: int
    piece: int  # words in a unit of work
    words: int
    counts: int  # for each piece, the bits that are set; then those before it
    elements: int = 0  # one for each truth
    chosen: int = 0  # one for each bit that is set
    step: int = 0  # from one of `chosen` to the next, or for positions from one axis to the next


class Axis(NamedTuple):
    """`n // size` is `2 * n * reciprocal >> 64 + shift`, for any `n` under 2**63."""

    size: int
    stride: int
    reciprocal: int
    shift: int


def axis_of(size: int, stride: int) -> Axis:
    shift = (size - 1).bit_length()
    return Axis(size, stride, -(-(1 << 63 + shift) // size) - (1 << 64), shift)


def _axes_in(frame: Integer, rank: int) -> list[Axis]:
    return [(frame + 8 * len(Choice._fields)).record(Axis, axis) for axis in range(rank)]


def _coordinates(place: Integer, axes: list[Axis]) -> Iterator[Integer]:
    for axis in axes[:-1]:
        twice, reciprocal = (place.like(each).as_lane().view("u64").to("u128") for each in (place * 2, axis.reciprocal))
        rest = (twice * reciprocal >> 64).to("i64").lane(0) >> axis.shift
        yield place - rest * axis.size
        place = rest
    yield place


def _words_of(job: Choice, first: Integer, last: Integer) -> Iterator[Integer]:
    return loop((last * job.piece).at_most((last.like(job.total) + WORD - 1) // WORD), start=first * job.piece)


@emitted
def truth_packer(
    format: Format, *, _program: Integer, frame: Integer, _scratch: Integer, first: Integer, last: Integer
) -> None:
    job = frame.record(Choice)

    def truths(at: Integer, lanes: int) -> Integer:
        values = casts.load(job.elements + at * format.itemsize, format, lanes)
        return as_bits(casts.cast(values, format, BOOL, False))

    for piece in loop(last, start=first):
        count = Variable(piece.like(0))
        for word in _words_of(job, piece, piece + 1):
            start, bits = word * WORD, Variable(word.like(0))
            for is_whole in cases(start + WORD <= job.total, is_usual=True):
                if is_whole:
                    bits.value = truths(start, _LANES) | truths(start + _LANES, _LANES) << _LANES
                else:
                    for bit in loop(job.total - start):
                        bits.value |= truths(start + bit, 1) << bit
            job.words.set_entry(word, bits.value)
            count.value += count_of(bits.value)
        job.counts.set_entry(piece, count.value)


@emitted
def chosen_mover(
    itemsize: int,
    rank: int,
    is_dense: bool,
    is_reading: bool,
    *,
    _program: Integer,
    frame: Integer,
    _scratch: Integer,
    first: Integer,
    last: Integer,
) -> None:
    """From the elements to the chosen, or back. With `is_dense`, neither has gaps."""
    job, axes = frame.record(Choice), _axes_in(frame, rank)
    chosen = Variable(job.chosen + job.counts.entry(first) * job.step)

    def move(element: Integer, other: Integer, nbytes: int) -> None:
        move_piece(*((other, element) if is_reading else (element, other)), nbytes)

    for word in _words_of(job, first, last):
        bits, start = job.words.entry(word), word * WORD
        for is_full in cases(bits.equals(-1)) if is_dense else [False]:
            if is_full:
                for at in range(0, WORD * itemsize, CACHE_LINE):
                    move(job.elements + start * itemsize + at, chosen.value + at, CACHE_LINE)
                chosen.value += WORD * itemsize
                continue
            for bit in set_bits_of(bits):
                element = job.elements
                for coordinate, axis in zip(_coordinates(start + bit, axes), axes):
                    element += coordinate * (itemsize if is_dense else axis.stride)
                move(element, chosen.value, itemsize)
                chosen.value += job.step


@emitted
def position_lister(
    rank: int, *, _program: Integer, frame: Integer, _scratch: Integer, first: Integer, last: Integer
) -> None:
    job, axes = frame.record(Choice), _axes_in(frame, rank)
    column = Variable(job.chosen + job.counts.entry(first) * 8)
    for word in _words_of(job, first, last):
        for bit in set_bits_of(job.words.entry(word)):
            for row, coordinate in zip(reversed(range(rank)), _coordinates(word * WORD + bit, axes)):
                (column.value + job.step * row).set_entry(0, coordinate)
            column.value += 8
