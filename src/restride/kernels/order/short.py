"""Lines that fit in a few vectors. An item's rank is the number of items before it, which takes no branch to count."""

from ..addresses import move
from ..flow import Variable, loop, when
from ..native import emitted
from ..number_formats import Format
from ..simd import Integer
from .keys import key_type
from .lines import Line, Ranking

WIDTHS = 4, 8, 16, 32, 64


@emitted
def short_ranker(
    format: Format, width: int, *, _program: Integer, frame: Integer, _scratch: Integer, first: Integer, last: Integer
) -> None:
    """For lines of at most `width` items. A unit is a line."""
    key, key_bytes, job = key_type(format), max(format.itemsize, 4), frame.record(Ranking)
    padded, keys_at, ranks_at, positions = (frame.reserve(8 * width) for _ in range(4))
    lanes, line_bytes = frame.constants(key, range(width)), job.length * format.itemsize
    end = job.source + last * line_bytes
    for index in loop(last, start=first):
        line = Line(format, frame, index)
        start = Variable(line.items.address)
        with when(start.value + width * format.itemsize > end):
            move(padded, start.value, line_bytes, frame.like(0))
            start.value = padded
        keys_at.store(keys := line.items._replace(address=start.value).keys(frame.like(0), width))
        ranks, places = Variable(keys.like(0)), Variable(lanes)
        for at in loop(job.length):
            other = (keys_at + at * key_bytes).load(key, 1).repeated(width)
            precedes = (other < keys) | other.equals(keys) & (places.value > 0)
            ranks.value, places.value = ranks.value + precedes.to(key), places.value - 1
        ranks_at.store(ranks.value)
        for at in loop(job.length):
            positions.set_entry((ranks_at + at * key_bytes).load(key, 1).lane(0), at)
        wanted, values = positions + line.first_rank() * 8, line.items._replace(address=job.values)
        for at in loop(job.count):
            position = wanted.entry(at)
            with when(job.indices):
                job.indices.set_entry(index * job.count + at, position)
            with when(job.values):
                values.place(index * job.count + at).store(line.items.codes(position))
