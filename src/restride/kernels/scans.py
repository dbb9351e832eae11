"""Running totals of dense items of shape (outer, length, inner), along the middle axis.

A total is a few vectors. `Scan` says how an item becomes one, how two join, and what is written for one.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from .expressions import casts, functions
from .flow import Variable, cases, loop
from .native import emitted
from .number_formats import FLOAT64, INT64, Format
from .order.keys import counting_from, in_vectors
from .simd import Integer, Lanes, concatenate

Total = Sequence[Lanes]

LANES = 4  # on every CPU, because the number of lanes decides the order of a sum
COLUMNS = 512  # whose totals stay in scratch memory together
TOTAL_BYTES = 16


class Scanning(NamedTuple):
    source: int
    target: int
    indices: int
    length: int
    inner: int
    piece: int = 0  # items of a line in a unit of work
    pieces: int = 1  # in a line
    totals: int = 0  # of each piece


class Scan(NamedTuple):
    """As in PyTorch, items are cast to the `result`'s format. If it `widens`, they then add and multiply in 64 bits."""

    name: Literal["sum", "product", "max", "min", "logsumexp"]
    source: Format
    result: Format
    widens: bool = True

    @property
    def has_indices(self) -> bool:
        return self.name in ("max", "min")

    @property
    def may_regroup(self) -> bool:
        """Whether the order of joining changes nothing. Among floats, a term could be lost beside two that cancel."""
        return self.has_indices or not self.result.is_inexact

    @property
    def _has_peak(self) -> bool:
        return self.name == "logsumexp" and self.result.kind != "complex"

    @property
    def _wide(self) -> Format:
        if not self.widens:
            return self.result
        if self.result.is_inexact:
            return FLOAT64._replace(kind=self.result.kind)
        return self.result if self.result.bits == 64 else INT64

    def read(self, job: Scanning, at: Integer, position: Lanes) -> Total:
        values = casts.load(at * self.source.itemsize + job.source, self.source, len(position))
        if self.source.kind == "bool":
            values = casts.as_mask(values)
        if self.source != self.result:
            values = casts.cast(values, self.source, self.result, False)
        values = casts.cast(values, self.result, self._wide, False)
        if self._has_peak:
            return values, values.like(0)
        return (values, position) if self.has_indices else (values,)

    def write(self, job: Scanning, at: Integer, total: Total) -> None:
        values = total[0] + _log_of_one_plus(total[1]) if self._has_peak else total[0]
        values = casts.as_stored(casts.cast(values, self._wide, self.result, False))
        (at * self.result.itemsize + job.target).store(values)
        if self.has_indices:
            (at * 8 + job.indices).store(total[1])

    def nothing(self, anchor: Integer, lanes: int) -> Total:
        """The total of no items."""
        wide = self._wide
        low, high = (-math.inf, math.inf) if wide.is_inexact else (wide.lowest, wide.largest)
        value = {"sum": 0, "product": 1, "max": low, "min": high, "logsumexp": low}[self.name]
        values = anchor.constants(casts.scalar_of(wide), [value, 0][: casts.lanes_per_item(wide)] * lanes)
        if self._has_peak:
            return values, values.like(0)
        return (values, anchor.constants("i64", [0] * lanes)) if self.has_indices else (values,)

    def join(self, earlier: Total, later: Total) -> Total:
        a, b = earlier[0], later[0]
        if self.has_indices:  # the last of equals wins, and so does a NaN
            wins = b >= a if self.name == "max" else b <= a
            wins = wins | b.isnan() if self.result.is_inexact else wins
            return [old.replace(wins, new) for old, new in zip(earlier, later)]
        if self._has_peak:  # the peak, and the other terms in multiples of its own
            share = (-(a - b).call("fabs")).replace(a.equals(b), 0).call("exp")  # equal infinities have no difference
            rises = b > a
            kept, joining = earlier[1].replace(rises, later[1]), later[1].replace(rises, earlier[1])
            return a.replace(rises, b), kept + (joining + 1) * share
        if self.name == "logsumexp":
            return (_log_of_complex_sum(a, b),)
        if self.name == "sum":
            return (a + b,)
        if self.result.kind == "complex":
            p, q, r, s = (casts.part(pairs, which) for pairs in (a, b) for which in range(2))
            return (casts.paired(p * r - q * s, p * s + q * r),)
        return (a * b,)


def _log_of_one_plus(x: Lanes) -> Lanes:
    rounded = x + 1
    return rounded.call("log") + (x - (rounded - 1)) / rounded


def _log_of_complex_sum(earlier: Lanes, later: Lanes) -> Lanes:
    """`log(exp(earlier) + exp(later))`, on the branch of the one with the larger real part, as in PyTorch."""
    p, q, r, s = (casts.part(pairs, which) for pairs in (earlier, later) for which in range(2))
    falls = (r < p) | r.equals(-math.inf)
    peak, phase, turn = r.replace(falls, p), s.replace(falls, q), (q - s).replace(falls, s - q)
    share = (-(p - r).call("fabs")).replace(p.equals(r), 0).call("exp").replace(peak.equals(-math.inf) & p.equals(r), 0)
    u, y = share * turn.call("cos"), share * turn.call("sin")
    x, growth = u + 1, u * (u + 2) + y * y
    doubled = _log_of_one_plus(growth).replace(growth < -0.5, (x * x + y * y).call("log"))
    rough = functions.angle(y.to("f32"), x.to("f32")).to("f64")  # one step of Newton's gives it all digits
    cosine, sine = rough.call("cos"), rough.call("sin")
    return casts.paired(peak + doubled * 0.5, phase + (rough + (y * cosine - x * sine) / (x * cosine + y * sine)))


def _within_vector(scan: Scan, anchor: Integer, total: Total) -> Total:
    """Each lane joined with those before it, in doubling steps."""
    nothing = scan.nothing(anchor, LANES)
    for step in 1, 2:
        shifted = [LANES] * step + list(range(LANES - step))
        total = scan.join([field.pick(shifted, empty) for field, empty in zip(total, nothing)], total)
    return total


def _set(variables: Sequence[Variable[Lanes]], total: Total) -> None:
    for variable, field in zip(variables, total):
        variable.value = field


def _along(scan: Scan, job: Scanning, line: Integer, piece: Integer, before: Total, writes: bool) -> Total:
    """The total after a piece of a line. Unless it `writes`, there is nothing `before`."""
    start, stop = piece * job.piece, ((piece + 1) * job.piece).at_most(job.length)
    origin, whole = line * job.length, stop - (stop - start) % LANES if scan.may_regroup else start
    if scan.may_regroup:
        by_lane = not writes and not scan.has_indices  # a sum alone needs no order
        running = [Variable(field.repeated(LANES)) for field in before]
        for at in loop(whole, LANES, start=start):
            earlier, own = [field.value for field in running], scan.read(job, origin + at, counting_from(at, LANES))
            if not by_lane:
                own = _within_vector(scan, at, own)
            if writes:
                scan.write(job, origin + at, scan.join(earlier, own))
            _set(running, scan.join(earlier, own if by_lane else [field.pick([LANES - 1] * LANES) for field in own]))
        before = [field.value for field in running]
        before = [field.pick([LANES - 1]) for field in (_within_vector(scan, start, before) if by_lane else before)]
    running = [Variable(field) for field in before]
    for at in loop(stop, start=whole):
        _set(running, total := scan.join([field.value for field in running], scan.read(job, origin + at, at.as_lane())))
        if writes:
            scan.write(job, origin + at, total)
    return [field.value for field in running]


def _places(start: Integer, like: Total, apart: int) -> Iterator[tuple[Integer, Lanes]]:
    return ((start + index * apart, field) for index, field in enumerate(like))


def _load(start: Integer, like: Total, apart: int = 8) -> Total:
    return [place.load(field.scalar, len(field)) for place, field in _places(start, like, apart)]


def _store(start: Integer, total: Total, apart: int = 8) -> None:
    for place, field in _places(start, total, apart):
        place.store(field)


@emitted
def piece_totaller(
    scan: Scan, *, _program: Integer, frame: Integer, _scratch: Integer, first: Integer, last: Integer
) -> None:
    job = frame.record(Scanning)
    for unit in loop(last, start=first):
        line, piece = divmod(unit, job.pieces)
        _store(job.totals + unit * TOTAL_BYTES, _along(scan, job, line, piece, scan.nothing(unit, 1), writes=False))


@emitted
def line_scanner(
    scan: Scan, *, _program: Integer, frame: Integer, _scratch: Integer, first: Integer, last: Integer
) -> None:
    """For an `inner` of 1. A piece starts from the totals of those before it."""
    job, nothing = frame.record(Scanning), scan.nothing(frame, 1)
    for is_whole in cases(job.pieces.equals(1)):
        for unit in loop(last, start=first):
            line, piece = (unit, unit.like(0)) if is_whole else divmod(unit, job.pieces)
            before = [Variable(field) for field in nothing]
            for earlier in () if is_whole else loop(unit, start=unit - piece):
                total = _load(job.totals + earlier * TOTAL_BYTES, nothing)
                _set(before, scan.join([field.value for field in before], total))
            _along(scan, job, line, piece, [field.value for field in before], writes=True)


def _transposed(rows: Sequence[Lanes]) -> list[Lanes]:
    whole, width = concatenate(rows), len(rows[0])
    return [whole.pick(range(column, len(rows) * width, width)) for column in range(width)]


@emitted
def abreast_scanner(
    scan: Scan, *, _program: Integer, frame: Integer, _scratch: Integer, first: Integer, last: Integer
) -> None:
    """For real sums and products, which wait for each step. A unit has one of the `pieces` lines in each lane."""
    job = frame.record(Scanning)
    for unit in loop(last, start=first):
        origins = [((unit * LANES).at_most(job.pieces - LANES) + lane) * job.length for lane in range(LANES)]
        running = Variable(*scan.nothing(unit, LANES))
        for at, lanes in in_vectors(job.length, 0, LANES):
            totals = []
            for items in _transposed([scan.read(job, origin + at, counting_from(at, lanes))[0] for origin in origins]):
                (running.value,) = scan.join([running.value], [items])
                totals.append(running.value)
            for origin, line in zip(origins, _transposed(totals)):
                scan.write(job, origin + at, [line])


@emitted
def column_scanner(
    scan: Scan, *, _program: Integer, frame: Integer, scratch: Integer, first: Integer, last: Integer
) -> None:
    """A unit takes `piece` neighbouring lines, of which there are at most `COLUMNS`, a step at a time."""
    job, size = frame.record(Scanning), 8 * casts.lanes_per_item(scan.result)
    for unit in loop(last, start=first):
        outer, piece = divmod(unit, job.pieces)
        left = piece * job.piece
        width = (job.inner - left).at_most(job.piece)
        for column in loop(width):
            _store(scratch + column * size, scan.nothing(unit, 1), 8 * COLUMNS)
        for step in loop(job.length):
            row = (outer * job.length + step) * job.inner + left
            for column, lanes in in_vectors(width, 0, LANES):
                own, kept = scan.read(job, row + column, step.as_lane().repeated(lanes)), scratch + column * size
                _store(kept, total := scan.join(_load(kept, own, 8 * COLUMNS), own), 8 * COLUMNS)
                scan.write(job, row + column, total)
