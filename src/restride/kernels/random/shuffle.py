"""PyTorch's two forms of the shuffle of Fisher and Yates."""

from typing import NamedTuple

from ..flow import loop
from ..native import emitted
from ..simd import Integer
from .words import Bitgen, Words

_SWAPS = 128  # whose partners are found and prefetched before any is made


class Shuffling(NamedTuple):
    generator: int
    items: int
    step: int
    total: int


@emitted
def shuffler(
    itemsize: int,
    bits: int,
    is_twister: bool,
    *,
    _program: Integer,
    frame: Integer,
    _scratch: Integer,
    _first: Integer,
    _last: Integer,
) -> None:
    """With words of 32 `bits`, an item changes places with itself or a later one, and with 64 with an earlier one."""
    job, partners = frame.record(Shuffling), frame.reserve(8 * _SWAPS)
    words, swaps = (
        Words(job.generator, job.generator.record(Bitgen).state, bits, is_twister),
        job.total - (bits == 32),
    )
    for start in loop(swaps, _SWAPS):
        words.draw(count := (swaps - start).at_most(_SWAPS))
        for at in loop(count):
            word, own = words.read(at, 1).to("i64").lane(0), start + at
            partner = job.items + (own + word % (job.total - own) if bits == 32 else word % (own + 1)) * job.step
            partner.prefetch()
            partners.set_entry(at, partner)
        for at in loop(count):
            places = job.items + (start + at) * job.step, partners.entry(at)
            for place, item in zip(places, [place.load(f"u{8 * itemsize}", 1) for place in places[::-1]]):
                place.store(item)
