"""Sums of weighted neighbours.

A spot is where a vector of results has its first neighbour, and a tap is how far from there another lies. Both are
listed, so the kernel knows nothing of axes, channels, strides or dilation. Each result adds its taps in their order.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..cpu import vector_bytes
from ..expressions.functions import multiply_add
from ..flow import Variable, loop
from ..native import emitted
from ..simd import Integer, Lanes, bytes_of

MOST_OUTPUTS = 6  # that share each load
MOST_HELD_TAPS = 12  # whose weights stay in registers


def spots_at_once(outputs: int, held_taps: int) -> int:
    """Enough sums to hide an addition, and all in registers."""
    return 3 if held_taps else {1: 8, 2: 4, 3: 3, 4: 3, 5: 2, 6: 2}[outputs]


class Filtering(NamedTuple):
    """Each of the `groups` has a source, and for each of its `outputs` a row of weights and a vector for each spot."""

    target: int
    source: int
    weights: int
    groups: int
    source_pitch: int
    outputs: int
    target_pitch: int
    weights_group_pitch: int
    weights_pitch: int
    spot_count: int  # a multiple of those that are taken at once
    spots: int
    tap_count: int
    taps: int


@emitted
def filterer(
    scalar: str,
    outputs: int,
    held_taps: int,
    *,
    _program: Integer,
    frame: Integer,
    _scratch: Integer,
    _first: Integer,
    _last: Integer,
) -> None:
    """It takes so many `outputs` at once, and pulls the last of them back. `held_taps` is all of them, or else 0."""
    job, size, at_once = frame.record(Filtering), bytes_of(scalar), spots_at_once(outputs, held_taps)
    lanes = vector_bytes() // size

    def read_tap(tap: Integer | int, rows: Sequence[Integer]) -> tuple[Integer, list[Lanes]]:
        return job.taps.entry(tap), [(row + tap * size).load(scalar, 1).repeated(lanes) for row in rows]

    for group in loop(job.groups):
        source, weights = job.source + group * job.source_pitch, job.weights + group * job.weights_group_pitch
        for index in loop(job.outputs, outputs):
            first = index.at_most(job.outputs - outputs)
            rows = [weights + (first + output) * job.weights_pitch for output in range(outputs)]
            targets = [
                job.target + (group * job.outputs + first + output) * job.target_pitch for output in range(outputs)
            ]
            held = [read_tap(tap, rows) for tap in range(held_taps)]
            for spot in loop(job.spot_count, at_once):
                spots = [source + job.spots.entry(spot + each) for each in range(at_once)]
                sums = [[Variable(frame.constants(scalar, [0] * lanes)) for _ in spots] for _ in rows]
                for offset, factors in held or (read_tap(tap, rows) for tap in loop(job.tap_count)):
                    items = [(each + offset).load(scalar, lanes) for each in spots]
                    for factor, totals in zip(factors, sums):
                        for item, total in zip(items, totals):
                            total.value = _multiply_add(item, factor, total.value)
                for target, totals in zip(targets, sums):
                    for each, total in enumerate(totals):
                        (target + (spot + each) * vector_bytes()).store(total.value)


def _multiply_add(item: Lanes, factor: Lanes, total: Lanes) -> Lanes:
    return multiply_add(item, factor, total) if item.scalar[0] == "f" else item * factor + total
