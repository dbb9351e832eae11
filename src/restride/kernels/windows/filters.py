"""Sums of weighted neighbours.

A spot is where a vector of results has its first neighbour, and a tap is how far from there another lies. Both are
listed, so the kernel knows nothing of axes, channels, strides or dilation. Each result adds its taps in their order.
"""

from typing import NamedTuple

from ..cpu import vector_bytes
from ..expressions.functions import multiply_add
from ..flow import Variable, loop
from ..native import emitted
from ..simd import Integer

SPOTS_FOR_OUTPUTS = {1: 8, 2: 4, 3: 3, 4: 3}
"""How many spots to take at once for so many outputs: enough sums to hide an addition, and all in registers."""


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
    scalar: str, outputs: int, *, _program: Integer, frame: Integer, _scratch: Integer, _first: Integer, _last: Integer
) -> None:
    """It takes so many `outputs` at once, and pulls the last of them back."""
    job, size, at_once = frame.record(Filtering), int(scalar[1:]) // 8, SPOTS_FOR_OUTPUTS[outputs]
    lanes = vector_bytes() // size
    for group in loop(job.groups):
        source = job.source + group * job.source_pitch
        for index in loop(job.outputs, outputs):
            first = index.at_most(job.outputs - outputs)
            rows = [
                job.weights + group * job.weights_group_pitch + (first + k) * job.weights_pitch for k in range(outputs)
            ]
            target = job.target + (group * job.outputs + first) * job.target_pitch
            for spot in loop(job.spot_count, at_once):
                spots = [
                    source + (job.spots + spot * 4 + 4 * k).load("u32", 1).to("i64").lane(0) * size
                    for k in range(at_once)
                ]
                sums = [[Variable(frame.constants(scalar, [0] * lanes)) for _ in spots] for _ in rows]
                for tap in loop(job.tap_count):
                    offset = job.taps.entry(tap)
                    items = [(each + offset).load(scalar, lanes) for each in spots]
                    for row, totals in zip(rows, sums):
                        weight = (row + tap * size).load(scalar, 1).repeated(lanes)
                        for item, total in zip(items, totals):
                            total.value = (
                                multiply_add(item, weight, total.value)
                                if scalar[0] == "f"
                                else item * weight + total.value
                            )
                for output, totals in enumerate(sums):
                    for k, total in enumerate(totals):
                        (target + job.target_pitch * output + (spot + k) * vector_bytes()).store(total.value)
