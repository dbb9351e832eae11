"""Reading a source at the coordinates in a buffer, a vector at a time and for all channels.

Loading a lane is most of the work. So where all taps of a vector lie well inside, one load takes a run of bytes that
holds a row of taps, and the channels too if they are interleaved. Other vectors check and load each tap by itself.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from operator import add, and_, or_
from typing import NamedTuple

from ..expressions import casts
from ..expressions.functions import multiply_add
from ..expressions.nodes import Node, in_order, leaves, spelled
from ..expressions.primitives import emit, invariants, spread
from ..flow import cases, loop
from ..native import Code, generated
from ..order import keys
from ..order.keys import as_bits
from ..simd import Integer, Lanes, bytes_of, concatenate
from .coordinates import TAPS, Lookup

LANES = 8
LONGEST_RUN = 32  # bytes
_STRIP = 32  # vectors
_ALL = 2**LANES - 1


class Run(NamedTuple):
    """The `nbytes` that one load takes: `channels` at their offsets in bytes, of some `taps` that are `step` apart.

    It starts at the lowest of them, and needs `margin` more pixels of the row beyond the last tap.
    """

    nbytes: int
    channels: tuple[int, ...]
    taps: int
    step: int
    margin: int


class Sampler(NamedTuple):
    """The source is an expression, `value`, in which only the leaf `pixel` varies within a channel."""

    lookup: Lookup
    value: Node
    pixel: Node
    run: Run
    coordinate: str  # the lanes of coordinates and weights, and of offsets within a channel
    offset: str


class Warping(NamedTuple):
    """The frame goes on with a `Side` for each coordinate, innermost first, and a `Leaf` for each of the value's."""

    target: int
    target_pitch: int
    channels: int
    coordinates: int
    coordinates_pitch: int
    vector_count: int
    vectors: int  # the first point of each, in the order in which to take them


class Side(NamedTuple):
    size: int
    stride: int


class Leaf(NamedTuple):
    word: int
    channel_stride: int


def warper(sampler: Sampler) -> Code:
    lookup, value, pixel, *others = sampler
    variant = "warp", lookup, spelled([value]), leaves([value]).index(pixel), *others
    return generated(variant, lambda _program, frame, *_: _Warper(sampler, frame).emit(), arguments=5)


Tap = tuple[int, ...]
"""Its number along each axis."""
Value = Callable[[Lanes], Lanes]
"""What one channel makes of its pixels' bits."""
Read = Callable[[Tap], Sequence[Lanes]]
"""The value of each channel of a run."""


class _Warper:
    def __init__(self, sampler: Sampler, frame: Integer) -> None:
        self._sampler, self._lookup, self._job = sampler, sampler.lookup, frame.record(Warping)
        self._frame, sides = frame, frame + 8 * len(Warping._fields)
        self._sides = [sides.record(Side, axis) for axis in range(self._lookup.rank)]
        self._sizes = [keys.spread(side.size, sampler.coordinate, LANES) for side in self._sides]
        margins = [sampler.run.margin, *[0] * (self._lookup.rank - 1)]
        self._lasts = [size - (TAPS[self._lookup.mode] + margin) for size, margin in zip(self._sizes, margins)]
        self._strides = [keys.spread(side.stride, sampler.offset, LANES) for side in self._sides]
        inputs, self._nodes = sides + 8 * len(Side._fields) * len(self._sides), in_order([sampler.value])
        self._leaves = {leaf: inputs.record(Leaf, index) for index, leaf in enumerate(leaves([sampler.value]))}
        self._known = invariants(frame, self._nodes, lambda leaf: self._leaves[leaf].word)
        self._zeros = frame.constants(casts.stored_scalar(sampler.value.format), [0] * LANES)

    def emit(self) -> None:
        """A strip's offsets are all found before any is used. That shortens the chains of steps that wait in line."""
        job, taps, offset = self._job, TAPS[self._lookup.mode], self._sampler.offset
        width = bytes_of(offset)
        found, verdicts = self._frame.reserve(_STRIP * LANES * width), self._frame.reserve(_STRIP * 8)

        def offset_of(vector: Integer, lane: int) -> Integer:
            return (found + vector * (LANES * width) + lane * width).load(offset, 1).lane(0)

        for strip in loop(job.vector_count, _STRIP):
            count, vectors = (job.vector_count - strip).at_most(_STRIP), job.vectors + strip * 8
            for vector in loop(count):
                offsets, are_inside = self._locate(vectors.entry(vector))
                (found + vector * (LANES * width)).store(offsets)
                verdicts.set_entry(vector, as_bits(are_inside))
            for _, pixels, _ in self._runs_of_channels():
                last_row = sum((side.stride * (taps - 1) for side in self._sides[1:]), pixels)
                for vector in loop(count):
                    (last_row + offset_of(vector, 0)).prefetch()
            for vector in loop(count):
                for is_inside in cases(verdicts.entry(vector).equals(_ALL), is_usual=True):
                    self._sample(vectors.entry(vector), [offset_of(vector, lane) for lane in range(LANES * is_inside)])

    def _locate(self, at: Integer) -> tuple[Lanes, Lanes]:
        """Turn coordinates into positions. Returns the offsets of their first taps, and whether all lie well inside."""
        offsets, are_inside = [], []
        for axis, (place, size, stride) in enumerate(zip(self._places(at), self._sizes, self._strides)):
            place.store(position := self._lookup.located(place.load(size.scalar, LANES), size))
            first, _ = self._lookup.taps_at(position)
            offsets.append(first.to(stride.scalar) * stride)
            are_inside.append((first >= 0) & (first <= self._lasts[axis]))
        return reduce(add, offsets), reduce(and_, are_inside)

    def _sample(self, at: Integer, offsets: Sequence[Integer]) -> None:
        """Without `offsets`, some taps may lie outside."""
        firsts, weights = zip(
            *(self._lookup.taps_at(place.load(self._sampler.coordinate, LANES)) for place in self._places(at))
        )
        if offsets or self._lookup.padding != "zeros":
            return self._write(at, weights, self._in_runs(offsets) if offsets else self._tap_by_tap(firsts))
        outside = [(first <= -TAPS[self._lookup.mode]) | (first >= size) for first, size in zip(firsts, self._sizes)]
        for is_outside in cases(as_bits(reduce(or_, outside)).equals(_ALL)):
            self._write(at, weights, self._nothing() if is_outside else self._tap_by_tap(firsts))
        return None

    def _places(self, at: Integer) -> list[Integer]:
        """Of each coordinate of some points."""
        first = self._job.coordinates + at * bytes_of(self._sampler.coordinate)
        return [first + self._job.coordinates_pitch * axis for axis in range(self._lookup.rank)]

    def _write(self, at: Integer, weights: Sequence[Sequence[Lanes]], reads: Iterable[tuple[Integer, Read]]) -> None:
        for first, read in reads:
            for channel, values in enumerate(_blended(read, weights)):
                plane = self._job.target + (first + channel) * self._job.target_pitch
                (plane + at * self._sampler.value.format.itemsize).store(values)

    def _runs_of_channels(self) -> Iterator[tuple[Integer, Integer, list[Value]]]:
        """A loop over the first channel of each run, with its pixels' address and what makes a value of each pixel."""
        value, pixel, count = self._sampler.value, self._sampler.pixel, len(self._sampler.run.channels)

        def value_of(known: dict[Node, Lanes], codes: Lanes) -> Lanes:
            known = known | {pixel: codes.view(casts.stored_scalar(pixel.format))}
            return casts.as_stored(spread(value, emit(self._nodes, known), LANES))

        def known_in(channel: Integer) -> dict[Node, Lanes]:
            return self._known | {
                leaf: casts.load(channel * stride + word, leaf.format, 1)
                for leaf, (word, stride) in self._leaves.items()
                if leaf.name == "item" and leaf is not pixel
            }

        for first in loop(self._job.channels, count) if count == 1 else [self._job.channels.like(0)]:
            word, stride = self._leaves[pixel]
            yield first, first * stride + word, [partial(value_of, known_in(first + k)) for k in range(count)]

    def _nothing(self) -> Iterator[tuple[Integer, Read]]:
        return ((channel, lambda _: [self._zeros]) for channel in loop(self._job.channels))

    def _in_runs(self, offsets: Sequence[Integer]) -> Iterator[tuple[Integer, Read]]:
        run, size, lowest = self._sampler.run, self._sampler.pixel.format.itemsize, min(self._sampler.run.channels)

        def read(pixels: Integer, values: Sequence[Value], runs: dict[Tap, Lanes], tap: Tap) -> list[Lanes]:
            within = tap[0] % run.taps
            if (corner := (tap[0] - within, *tap[1:])) not in runs:
                start = sum((side.stride * steps for side, steps in zip(self._sides, corner)), pixels + lowest)
                runs[corner] = _gathered(start, offsets, run.nbytes)
            places = [within * run.step + channel - lowest for channel in run.channels]
            return [value(_field(runs[corner], place, size)) for value, place in zip(values, places)]

        return ((first, partial(read, pixels, values, {})) for first, pixels, values in self._runs_of_channels())

    def _tap_by_tap(self, firsts: Sequence[Lanes]) -> Iterator[tuple[Integer, Read]]:
        """A tap that lies outside reads position 0, and counts as 0."""
        run, size, masks, offsets = self._sampler.run, self._sampler.pixel.format.itemsize, [], []
        for first, length, stride in zip(firsts, self._sizes, self._strides):
            positions = [self._lookup.position_of(first + tap, length) for tap in range(TAPS[self._lookup.mode])]
            masks.append([(each >= 0) & (each < length) for each in positions])
            inside = [each.like(0).replace(mask, each) for each, mask in zip(positions, masks[-1])]
            offsets.append([each.to(self._sampler.offset) * stride for each in inside])

        def read(pixels: Integer, values: Sequence[Value], tap: Tap) -> list[Lanes]:
            is_inside = reduce(and_, [mask[step] for mask, step in zip(masks, tap)])
            lanes = _lanes_of(reduce(add, [offset[step] for offset, step in zip(offsets, tap)]))
            codes = [_gathered(pixels + place, lanes, size) for place in run.channels]
            return [self._zeros.replace(is_inside, value(each)) for value, each in zip(values, codes)]

        return ((first, partial(read, pixels, values)) for first, pixels, values in self._runs_of_channels())


def _blended(read: Read, weights: Sequence[Sequence[Lanes]], outer: Tap = ()) -> Sequence[Lanes]:
    """Along the last axis that has `weights`, of what is blended along the others."""
    if not weights:
        return read(outer)
    if not weights[-1]:
        return _blended(read, weights[:-1], (0, *outer))
    totals = [values * weights[-1][0] for values in _blended(read, weights[:-1], (0, *outer))]
    for tap, weight in enumerate(weights[-1][1:], 1):
        totals = [
            multiply_add(values, weight, total)
            for values, total in zip(_blended(read, weights[:-1], (tap, *outer)), totals)
        ]
    return totals


def _lanes_of(offsets: Lanes) -> list[Integer]:
    return list(map(offsets.lane, range(LANES)))


def _gathered(start: Integer, offsets: Sequence[Integer], nbytes: int) -> Lanes:
    width = min(nbytes, 8)
    return concatenate([(start + offset).load(f"u{8 * width}", nbytes // width) for offset in offsets])


def _field(runs: Lanes, place: int, size: int) -> Lanes:
    """The `size` bytes at this place of each run. Shifting within words is cheaper than shuffling bytes."""
    nbytes = len(runs) * runs.bits // (8 * LANES)
    width = min(max(size, 4), nbytes)
    words = runs.view(f"u{8 * width}").pick(range(place // width, LANES * nbytes // width, nbytes // width))
    return (words >> 8 * (place % width)).to(f"u{8 * size}")
