"""From a grid's coordinate to the taps that it blends along one axis, with PyTorch's arithmetic."""

import math
from typing import Literal, NamedTuple

from ..expressions.functions import multiply_add
from ..simd import Lanes

Mode = Literal["nearest", "bilinear", "bicubic"]
Outside = Literal["zeros", "border", "reflection"]

TAPS = {"nearest": 1, "bilinear": 2, "bicubic": 4}
_SHARPNESS = -0.75  # of Keys's cubic


class Lookup(NamedTuple):
    """PyTorch has other code for volumes than for images, which differs where a coordinate is not finite."""

    mode: Mode
    padding: Outside
    aligns_corners: bool
    rank: int

    def located(self, coordinate: Lanes, size: Lanes) -> Lanes:
        """A position that counts pixels. A cubic's is not padded, because each of its taps is."""
        if self.aligns_corners:
            place = (coordinate + 1) * ((size - 1) * 0.5)
        elif self.rank == 2:
            place = multiply_add(coordinate + 1, size * 0.5, -0.5)
        else:
            place = (coordinate + 1) * (size * 0.5) - 0.5
        if self.rank == 3 and self.padding == "zeros":
            return place.replace(~(place.call("fabs") < math.inf), -2)
        return place if self.mode == "bicubic" else self._padded(place, size)

    def taps_at(self, place: Lanes) -> tuple[Lanes, list[Lanes]]:
        """The position of the first tap, and each tap's weight unless there is only one."""
        if self.mode == "nearest":
            return place.call("rint"), []
        past = place - (whole := place.call("floor"))
        before = past.like(1) - past
        if self.mode == "bilinear":
            return whole, [before, past]
        return whole - 1, [_far(past + 1), _near(past), _near(before), _far(before + 1)]

    def position_of(self, tap: Lanes, size: Lanes) -> Lanes:
        """What a tap reads. It may lie outside, or be NaN."""
        return self._padded(tap, size) if self.mode == "bicubic" else tap

    def _padded(self, place: Lanes, size: Lanes) -> Lanes:
        if self.padding == "zeros":
            return place
        last = size - 1
        if self.padding == "reflection":
            edge, period = (0, last * 2) if self.aligns_corners else (-0.5, size * 2)
            distance = (place - edge).call("fabs")
            rest = distance - (distance / period).call("trunc") * period
            place = rest.replace(period - rest < rest, period - rest) + edge
        if self.rank == 3:
            place = last.replace(place < last, place)
        place = place.like(0).replace(place > 0, place)
        return last.replace(place < last, place)


def _near(distance: Lanes) -> Lanes:
    return multiply_add(multiply_add(distance, _SHARPNESS + 2, -_SHARPNESS - 3) * distance, distance, 1)


def _far(distance: Lanes) -> Lanes:
    square = multiply_add(multiply_add(distance, _SHARPNESS, -5 * _SHARPNESS), distance, 8 * _SHARPNESS)
    return multiply_add(square, distance, -4 * _SHARPNESS)
