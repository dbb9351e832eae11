"""Sizes and strides that a plan does not know exactly.

The planner works with them as with any integer. Each remembers how it was made, so that a program can make it again
from the true geometry. Its value as an `int` is the least that it can be, or for a stride a likely one:

    a product, a sum, `-` and `abs`    give another measure
    `==`                               holds only if it does for every geometry
    all else                           sees just that value, and may decide nothing but speed or a lower bound
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...kernels import program


@dataclass(frozen=True, eq=False)
class GeometryWord:
    """A word of the geometry."""

    index: int


@dataclass(frozen=True, eq=False)
class Extent:
    """The current tile's, along an axis that is cut."""

    axis: int


@dataclass(frozen=True, eq=False)
class Sum:
    left: int
    right: int


@dataclass(frozen=True, eq=False)
class Padded:
    nbytes: int


Unknown = GeometryWord | Extent | Sum | Padded


class Measure(int):
    """A `scale` times some `factors`. If it is a size, it is `most` at the most."""

    most: int
    scale: int
    factors: tuple[Unknown, ...]

    def __new__(cls, least: int, most: int, *factors: Unknown, scale: int = 1) -> Measure:
        measure = int.__new__(cls, least)
        measure.most, measure.scale, measure.factors = most, scale, factors
        return measure

    def __mul__(self, other: Any) -> Any:
        if type(other) is Measure:
            factors = sorted(self.factors + other.factors, key=id)
            return Measure(int(self) * int(other), self.most * other.most, *factors, scale=self.scale * other.scale)
        if not isinstance(other, int):
            return NotImplemented
        if other in (0, 1):
            return other and self
        return Measure(int(self) * other, self.most * other, *self.factors, scale=self.scale * other)

    def __add__(self, other: int) -> int:
        return Measure(int(self) + int(other), self.most + most(other), Sum(self, other)) if other else self

    __rmul__, __radd__ = __mul__, __add__

    def __sub__(self, other: int) -> int:
        return self + -other

    def __neg__(self) -> int:
        return self * -1  # type: ignore[no-any-return]

    def __abs__(self) -> int:
        return -self if self < 0 else self

    def __eq__(self, other: object) -> bool:
        return type(other) is Measure and self.scale == other.scale and self.factors == other.factors

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self.scale, self.factors))


def are_exact(*numbers: int) -> bool:
    return Measure not in map(type, numbers)


def most(size: int) -> int:
    return size.most if type(size) is Measure else size


def typical(size: int) -> int:
    return (int(size) + most(size)) // 2


def padded(nbytes: int) -> int:
    """An odd number of cache lines, so that rows of this pitch do not share cache sets."""
    least = program.padded(int(nbytes))
    return least if are_exact(nbytes) else Measure(least, program.padded(most(nbytes)), Padded(nbytes))
