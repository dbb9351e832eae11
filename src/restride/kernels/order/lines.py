"""What the kernels that order a line share: their frame, and the way from positions to sorted words to results."""

from typing import Any, NamedTuple

from ..flow import Variable, loop, loop_while, unrolled, when
from ..native import emitted
from ..number_formats import Format
from ..simd import Integer, Lanes
from .keys import Items, counting_from, in_vectors, spread


class Ranking(NamedTuple):
    """Lines of `length` items, and for each of them the `count` ranks that are wanted, from its first."""

    source: int
    length: int
    flip: int
    firsts: int  # a table
    firsts_step: int  # 0 if all lines share one entry
    count: int  # type: ignore[assignment]
    indices: int  # or 0
    values: int  # or 0
    word_sorter: int = 0
    orderer: int = 0


class Line:
    """One of the lines of the `Ranking` at `frame`."""

    def __init__(self, format: Format, frame: Integer, index: Integer | int = 0) -> None:
        self.job: Any = frame.record(Ranking)
        self._frame, self._index = frame, frame.like(index)
        self.length: Integer = self.job.length
        self.items = Items(format, self.job.source + self.length * index * format.itemsize, self.job.flip)
        self.position_bits: Integer = (self.length - 1).bit_length()
        self._position_mask: Integer = (frame.like(1) << self.position_bits) - 1

    def record_after(self, kind: Any) -> Any:
        """The record that follows in the frame."""
        return (self._frame + 8 * len(Ranking._fields)).record(kind)

    def first_rank(self) -> Integer:
        first: Integer = self.job.firsts.entry(self._index * self.job.firsts_step)
        return first.at_most(self.length - self.job.count).at_least(0)

    def position(self, word: Integer) -> Integer:
        """It lies within the line, even if another thread changed the items while they were dealt into buckets."""
        return (word & self._position_mask).at_most(self.length - 1)

    def words(self, keys: Lanes, positions: Lanes, least: Integer, dropped: Integer) -> Lanes:
        """Of keys that are counted from the `least`, without their lowest `dropped` bits."""
        base, right, left, mask = (
            spread(each, "i64", len(keys)) for each in (least, dropped, self.position_bits, self._position_mask)
        )
        return keys.to("i64") - base >> right << left | positions & mask

    def order_all(self, words: Integer, spare: Integer) -> None:
        for at, lanes in in_vectors(self.length):
            (words + at * 8).store(counting_from(at, lanes))
        self.job.orderer.call(self._frame, self._index, self.items.address, words, self.length, spare)

    def order(self, words: Integer, count: Integer, spare: Integer) -> None:
        """Put some words, whose positions rise, in the order of their items."""
        gathered = self.items._replace(address=spare)
        for at in loop(count):
            gathered.place(at).store(self.items.codes(self.position(words.entry(at))))
        self.job.orderer.call(self._frame, self._index, spare, words, count, spare)

    def sort(self, words: Integer, count: Integer, spare: Integer, dropped: Integer) -> None:
        """Sort words, and then order each run of them that only the `dropped` bits tell apart."""
        self.job.word_sorter.call(words, count, spare, self.position_bits)

        def is_tied(at: Integer) -> Integer:
            return ((words.entry(at) ^ words.entry(at - 1)) >> self.position_bits).equals(0)

        with when(dropped):
            end = Variable(count.like(1))
            for _ in loop_while(lambda: end.value < count, count):
                with when(is_tied(end.value)):
                    start = end.value - 1
                    for _ in loop_while(lambda: is_tied(end.value.at_most(count - 1)) & (end.value < count), count):
                        end.value += 1
                    self.order(words + start * 8, end.value - start, spare)
                end.value += 1

    def write(self, words: Integer, count: Integer, start: Integer | int = 0) -> None:
        """Write the results for these words, from this place among the line's. They may lie where the indices go."""
        first = self._index * self.job.count + start
        indices = words.replace(self.job.indices, self.job.indices + first * 8)
        values = self.items._replace(address=self.job.values)
        for at, lanes in in_vectors(count):
            positions = (words + at * 8).load("i64", lanes) & spread(self._position_mask, "i64", lanes)
            (indices + at * 8).store(positions.call("smin", spread(self.length - 1, "i64", lanes)))
        with when(self.job.values):
            for at in unrolled(count, 4):
                values.place(first + at).store(self.items.codes(indices.entry(at)))


@emitted
def orderer(
    format: Format, *, frame: Integer, index: Integer, items: Integer, words: Integer, count: Integer, spare: Integer
) -> None:
    """Order words by their dense `items`, which may lie in `spare`.

    It sorts on only so many leading bits that ties are rare. Each run of ties comes back here, with a narrower range.
    """
    line = Line(format, frame, index)
    dense = line.items._replace(address=items)
    least, greatest = dense.key_range(count.like(0), count)
    with when(least.differs(greatest)):
        kept = (count.bit_length() + (16 if format.bits == 64 else 12)).at_most(count.like(63) - line.position_bits)
        dropped = ((greatest - least).bit_length() - kept).at_least(0)
        for at, lanes in in_vectors(count):
            place = words + at * 8
            place.store(line.words(dense.keys(at, lanes), place.load("i64", lanes), least, dropped))
        line.sort(words, count, spare, dropped)
