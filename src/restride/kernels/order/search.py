"""Binary search without branches. Several items take each step together, so that their loads overlap."""

from typing import Literal, NamedTuple

from ..expressions.casts import as_stored, cast, is_narrow, load, scalar_of
from ..flow import Variable, loop_while
from ..native import emitted
from ..number_formats import Format
from ..simd import Integer, Lanes, bytes_of, concatenate
from .keys import in_vectors, keys_of, nan_key, spread

STRETCH = 1024  # items in a unit of work

Question = Literal["left", "right", "among", "not among"]


class Search(NamedTuple):
    """`total` dense items. Each `width` of them are sought in the next sorted line of `length`, which is not 0."""

    lines: int
    length: int
    items: int
    width: int
    total: int
    answers: int


def load_as(address: Integer, source: Format, target: Format, count: int) -> Lanes:
    """The codes of some items, after a cast."""
    values = load(address, source, count)
    return as_stored(values if source == target else cast(values, source, target, False)).view(f"u{target.bits}")


def _comparable(codes: Lanes, format: Format) -> Lanes:
    """What the CPU compares by itself needs no key: no comparison with NaN holds, so a line's NaNs count as last."""
    return keys_of(codes, format) if is_narrow(format) or format.kind == "bool" else codes.view(scalar_of(format))


def _is_nan(values: Lanes, format: Format) -> Lanes:
    return values.equals(nan_key(format)) if is_narrow(format) else values.isnan()


@emitted
def searcher(
    format: Format,
    line_format: Format,
    item_format: Format,
    question: Question,
    answer: str,
    *,
    _program: Integer,
    frame: Integer,
    _scratch: Integer,
    first: Integer,
    last: Integer,
) -> None:
    """Entries and items are cast to `format` as they are read. `answer` names the lanes of the results."""
    job, size = frame.record(Search), line_format.itemsize

    def entry(place: Integer) -> Lanes:
        return _comparable(load_as(place, line_format, format, 1), format)

    def passes(place: Integer, sought: Lanes) -> Integer:
        """-1 if the answer lies beyond this place, else 0."""
        return -(entry(place) <= sought if question == "right" else entry(place) < sought).to("i64").lane(0)

    start, end = Variable(first * STRETCH), (last * STRETCH).at_most(job.total)
    row = Variable(start.value // job.width)
    for _ in loop_while(lambda: start.value < end, end):
        line, stop = job.lines + row.value * job.length * size, ((row.value + 1) * job.width).at_most(end)
        for at, lanes in in_vectors(stop, start.value):
            values = _comparable(load_as(job.items + at * item_format.itemsize, item_format, format, lanes), format)
            sought = [values.pick([lane]) for lane in range(lanes)]
            places, left = [Variable(line) for _ in sought], Variable(job.length)
            for _ in loop_while(lambda: left.value > 1, end):  # noqa: B023
                step = (half := left.value >> 1) * size
                for place, each in zip(places, sought):
                    place.value += step & passes(place.value + (step - size), each)
                left.value -= half
            if question in ("left", "right"):
                found = [
                    (place.value - line) // size - passes(place.value, each) for place, each in zip(places, sought)
                ]
                answers = concatenate([each.as_lane() for each in found])
                answers = answers.replace(_is_nan(values, format), spread(job.length, "i64", lanes))
            else:
                is_among = concatenate([entry(place.value) for place in places]).equals(values)
                is_among &= ~_is_nan(values, format)
                answers = is_among if question == "among" else ~is_among
            (job.answers + at * bytes_of(answer)).store(answers.to(answer))
        start.value, row.value = stop, row.value + 1
