"""Keys: signed integers that order as the items do, with both zeros equal, and all NaNs equal and last."""

from collections.abc import Iterator
from typing import NamedTuple

from ..flow import Variable, loop, loop_while
from ..number_formats import Format
from ..simd import Integer, Lanes

LANES = 8


def key_type(format: Format) -> str:
    return "i64" if format.bits == 64 else "i32"


def last_key(format: Format) -> int:
    return (1 << max(format.bits, 32) - 1) - 1


def nan_key(format: Format) -> int:
    """Next to the largest number's, so that a NaN does not widen the range of keys."""
    return format.largest_code + 1 + format.has_infinity


def keys_of(codes: Lanes, format: Format) -> Lanes:
    """`codes` are the items' bits, as unsigned integers."""
    key, sign = key_type(format), 1 << format.bits - 1
    signed = codes.view(f"i{format.bits}").to(key)
    if format.kind == "bool":
        return codes.differs(0).to(key)
    if format.kind == "int":
        return signed
    if format.kind == "uint" or format.is_power_of_two:
        return codes.to(key) if format.bits < 32 else signed ^ -sign
    magnitude, negative = signed & sign - 1, signed.signed_shift(signed.bits - 1)
    is_nan = magnitude >= nan_key(format) if format.has_negative_zero else signed.equals(-sign)
    return ((magnitude ^ negative) - negative).replace(is_nan, nan_key(format))


def spread(number: Integer, scalar: str, count: int) -> Lanes:
    return number.as_lane().to(scalar).repeated(count)


def counting_from(first: Integer, count: int) -> Lanes:
    return spread(first, "i64", count) + first.constants("i64", range(count))


def as_bits(mask: Lanes) -> Integer:
    """A bit for each lane, the first one lowest."""
    return mask.view(f"u{len(mask)}").to("i64").lane(0)


def count_of(bits: Integer) -> Integer:
    return bits.as_lane().call("ctpop").lane(0)


def set_bits_of(bits: Integer) -> Iterator[Integer]:
    """A loop over the places of the bits that are set, from the lowest."""
    left = Variable(bits)
    for _ in loop_while(lambda: left.value.differs(0), bits):
        yield (left.value & -left.value).bit_length() - 1
        left.value &= left.value - 1


def in_vectors(stop: Integer, start: Integer | int = 0, lanes: int = LANES) -> Iterator[tuple[Integer, int]]:
    """Loops that cover a range, as positions and counts: whole vectors, and then single items."""
    whole = stop - ((stop - start).at_least(0) & lanes - 1)
    for at in loop(whole, lanes, start=start):
        yield at, lanes
    for at in loop(stop, start=whole):
        yield at, 1


class Extremes:
    """The least and the greatest of the lanes that it has seen."""

    def __init__(self, first: Lanes) -> None:
        self._least, self._greatest = Variable(first.repeated(LANES)), Variable(first.repeated(LANES))

    def see(self, lanes: Lanes) -> None:
        self._least.value = self._least.value.call("smin", lanes.repeated(LANES))
        self._greatest.value = self._greatest.value.call("smax", lanes.repeated(LANES))

    def both(self) -> tuple[Integer, Integer]:
        return _folded(self._least.value, "smin"), _folded(self._greatest.value, "smax")


def _folded(lanes: Lanes, intrinsic: str) -> Integer:
    while half := len(lanes) // 2:
        lanes = lanes.pick(range(half)).call(intrinsic, lanes.pick(range(half, 2 * half)))
    return lanes.lane(0)


class Items(NamedTuple):
    """Dense items at an address. A `flip` of -1 reverses the order of their keys, and one of 0 keeps it."""

    format: Format
    address: Integer
    flip: Integer

    def place(self, at: Integer) -> Integer:
        return self.address + at * self.format.itemsize

    def codes(self, at: Integer, count: int = 1) -> Lanes:
        return self.place(at).load(f"u{self.format.bits}", count)

    def keys(self, at: Integer, count: int = 1) -> Lanes:
        return keys_of(self.codes(at, count), self.format) ^ spread(self.flip, key_type(self.format), count)

    def key_range(self, start: Integer, stop: Integer) -> tuple[Integer, Integer]:
        extremes = Extremes(self.keys(start))
        for at, count in in_vectors(stop, start):
            extremes.see(self.keys(at, count))
        return extremes.both()
