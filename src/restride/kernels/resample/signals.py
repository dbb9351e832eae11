"""Long signals, sample by sample. They have too few rows to fill a band, or to pay for a table of windows.

A place in the source is a whole number and a rest, which counts in `unit`s. So stepping along never rounds.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, Literal, NamedTuple

from ..addresses import mover, reader
from ..jit import Kernel, kernel
from ..number_formats import Format
from ..simd import Integer, Lanes, emitter
from .blending import Blend, loaded, rounded
from .records import read_frame
from .vectors import summed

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


_read_signals = reader(Signals)


def _emitters(blend: Blend) -> tuple[Callable[..., Any], Callable[..., Any]]:
    scalar = f"f{blend.working.bits}"

    def sample(at: Integer) -> Lanes:
        return loaded(at, blend.source, 1).to(scalar)

    def share(part: Integer, whole: Integer) -> Lanes:
        top, bottom = (count.as_lane().view("i64").to("f64") for count in (part, whole))
        return (top * (bottom.like(1) / bottom)).to(scalar)  # a division that does not change leaves the loop

    @emitter
    def blend_pair(to: Integer, left: Integer, right: Integer, rest: Integer, unit: Integer) -> None:
        weight = share(rest, unit)
        to.store(rounded(sample(left) * (weight.like(1) - weight) + sample(right) * weight, blend.target))

    @emitter
    def average(to: Integer, at: Integer, stride: Integer, taps: Integer) -> None:
        weight = share(taps.like(1), taps)
        (mean,) = summed(lambda tap: [sample(at + tap * stride) * weight], taps, 1)
        to.store(rounded(mean, blend.target))

    return blend_pair, average


@cache
def stepper(taking: Taking, format: Format, working: Format | None) -> Kernel:
    picks, blends, move = taking == "pick", taking == "blend", mover(format.itemsize)
    blend_pair, average = _emitters(Blend(format, working or format, format))

    @kernel(nogil=True, variant=(taking, format, working))
    def step_along(address: int, frame: int, _scratch: int, first: int, last: int) -> None:
        target, source = read_frame(frame, 0)
        signals = _read_signals(address, 0)
        stride, unit, final = signals.source_stride, signals.unit, signals.old - 1
        for task in range(first, last):
            stretch, channel = divmod(task, signals.channels)
            batch, stretch = divmod(stretch, -(-signals.new // STRETCH))
            row = source + batch * signals.source_batch_stride + channel * signals.source_channel_stride
            to = target + batch * signals.target_batch_stride + channel * signals.target_channel_stride
            to += stretch * STRETCH * signals.target_stride
            place, rest = divmod(signals.start_rest + stretch * signals.leap_rest, unit)
            place += signals.start + stretch * signals.leap
            for _ in range(min(signals.new - stretch * STRETCH, STRETCH)):
                carries = rest >= unit - signals.step_rest
                next_place, next_rest = place + signals.step + carries, rest + signals.step_rest - unit * carries
                if picks:
                    move(to, row + min(place, final) * stride)
                elif not blends:
                    average(to, row + place * stride, stride, next_place + (next_rest > 0) - place)
                elif 0 <= place < final:
                    blend_pair(to, row + place * stride, row + (place + 1) * stride, rest, unit)
                else:
                    move(to, row + (place >= 0) * final * stride)
                place, rest, to = next_place, next_rest, to + signals.target_stride

    return step_along
