"""Long signals, sample by sample. They have too few rows to fill a band, or to pay for a table of windows.

A place in the source is a whole number and a rest, which counts in `unit`s. So stepping along never rounds.
"""

from typing import Literal, NamedTuple

from ..addresses import move_piece
from ..flow import Variable, cases, loop
from ..native import emitted
from ..number_formats import Format
from ..simd import Integer, Lanes
from .blending import loaded, rounded

STRETCH = 4096  # samples of the target in a task

Taking = Literal["pick", "blend", "mean"]
"""The sample at a place, a blend of the two around it, or the mean of all from there to the next place."""


class Signals(NamedTuple):
    """A task is a stretch of one channel. Strides count bytes."""

    old: int
    new: int
    unit: int
    start: int
    start_rest: int
    step: int
    step_rest: int
    leap: int  # from one stretch to the next
    leap_rest: int
    channels: int
    source_batch_stride: int
    source_channel_stride: int
    source_stride: int
    target_batch_stride: int
    target_channel_stride: int
    target_stride: int


@emitted
def stepper(
    taking: Taking,
    format: Format,
    working: Format,
    *,
    address: Integer,
    frame: Integer,
    _scratch: Integer,
    first: Integer,
    last: Integer,
) -> None:
    """The frame holds the addresses of the target and the source."""
    signals, scalar = address.record(Signals), f"f{working.bits}"
    stride, unit, final, per_unit = signals.source_stride, signals.unit, signals.old - 1, _inverse(signals.unit)

    def sample(at: Integer) -> Lanes:
        return loaded(at, format, 1).to(scalar)

    def take(to: Integer, row: Integer, place: Integer, rest: Integer, taps: Integer) -> None:
        at = row + place * stride
        if taking == "pick":
            move_piece(to, row + place.at_most(final) * stride, format.itemsize)
        elif taking == "mean":
            weight = _inverse(taps).to(scalar)
            tap, mean = Variable(at), Variable(sample(at) * weight)
            for _ in loop(taps, start=1):
                tap.value += stride
                mean.value += sample(tap.value) * weight
            to.store(rounded(mean.value, format))
        else:
            for is_inside in cases((place >= 0) & (place < final), is_usual=True):
                if is_inside:
                    weight = (rest.as_lane().to("f64") * per_unit).to(scalar)
                    to.store(rounded(sample(at) * (weight.like(1) - weight) + sample(at + stride) * weight, format))
                else:
                    move_piece(to, row + (place >= 0) * final * stride, format.itemsize)

    for task in loop(last, start=first):
        stretch, channel = divmod(task, signals.channels)
        batch, stretch = divmod(stretch, (signals.new + STRETCH - 1) // STRETCH)
        row = frame.entry(1) + batch * signals.source_batch_stride + channel * signals.source_channel_stride
        to = frame.entry(0) + batch * signals.target_batch_stride + channel * signals.target_channel_stride
        carried, first_rest = divmod(signals.start_rest + stretch * signals.leap_rest, unit)
        place, rest = Variable(signals.start + stretch * signals.leap + carried), Variable(first_rest)
        cursor = Variable(to + stretch * STRETCH * signals.target_stride)
        for _ in loop((signals.new - stretch * STRETCH).at_most(STRETCH)):
            here, here_rest, carries = place.value, rest.value, rest.value >= unit - signals.step_rest
            place.value += signals.step + carries
            rest.value += signals.step_rest.replace(carries, signals.step_rest - unit)
            take(cursor.value, row, here, here_rest, place.value + (rest.value > 0) - here)
            cursor.value += signals.target_stride


def _inverse(count: Integer) -> Lanes:
    number = count.as_lane().to("f64")
    return number.like(1) / number
