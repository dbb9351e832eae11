"""The recursive half of a filter: each item of a dense line, less a weighted sum of the results just before it."""

from typing import NamedTuple

from .expressions import casts
from .flow import Variable, loop
from .native import emitted
from .number_formats import Format
from .simd import Integer


class Feeding(NamedTuple):
    source: int
    target: int
    length: int
    weights: int  # a row for each line, with the weight of the oldest result first
    order: int


@emitted
def feeder(
    format: Format, *, _program: Integer, frame: Integer, _scratch: Integer, first: Integer, last: Integer
) -> None:
    """The terms are taken from the oldest on, each rounded, because a filter near instability magnifies any change."""
    job, scalar, size = frame.record(Feeding), casts.scalar_of(format), format.itemsize
    for line in loop(last, start=first):
        source, target = (each + line * job.length * size for each in (job.source, job.target))
        weights = job.weights + line * job.order * size
        for at in loop(job.length):
            value = Variable((source + at * size).load(scalar, 1))
            for term in loop(job.order, start=(job.order - at).at_least(0)):
                earlier = (target + (at - job.order + term) * size).load(scalar, 1)
                value.value -= earlier * (weights + term * size).load(scalar, 1)
            (target + at * size).store(value.value)
