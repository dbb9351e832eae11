"""How one axis of a result draws on that of the source."""

from fractions import Fraction
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ...kernels.resize.signals import Taking

Positions = NDArray[np.int64]

PART_TAPS = 1 << 17  # more than a side of a photograph has, and few enough for their tables to stay in the cache


class Windows(NamedTuple):
    """For each position of the result, the consecutive positions of the source that it blends, called taps.

    Kernels trust that each window has a tap, lies inside the source, and neither starts nor ends before the last did.
    """

    first: Positions
    taps: Positions
    weights: NDArray[Any] | None = None  # a row for each window; `None` copies a single tap
    fraction_bits: int = 0  # of int16 weights, whose rows have an even length and are 0 past their taps

    @classmethod
    def picking(cls, positions: Positions) -> "Windows":
        return cls(positions, np.ones(len(positions), np.int64))

    @property
    def end(self) -> Positions:
        return self.first + self.taps

    @property
    def span(self) -> int:
        """The position past the last tap."""
        return int(self.first[-1] + self.taps[-1])

    @property
    def nbytes(self) -> int:
        return sum(table.nbytes for table in self[:3] if isinstance(table, np.ndarray))

    @property
    def most_taps(self) -> int:
        return 1 if self.weights is None else int(self.taps.max())

    @property
    def are_midpoints(self) -> bool:
        """Whether each window is two bytes of equal weight."""
        return (
            self.weights is not None
            and self.fraction_bits > 0
            and bool((self.weights == 1 << self.fraction_bits - 1).all())
        )

    @property
    def halve(self) -> bool:
        return self.are_midpoints and bool((self.first == 2 * np.arange(len(self.first))).all())

    def keeps(self, size: int) -> bool:
        """Whether an axis of this size stays as it is."""
        return self.weights is None and len(self.first) == size and bool((self.first == np.arange(size)).all())

    def compacted(self) -> tuple[Positions, Positions]:
        """The positions that any window uses, and where among them each window starts."""
        first, end = self.first, self.end
        skipped = np.maximum(first - np.concatenate(([0], end[:-1])), 0).cumsum()
        used_so_far = end - skipped
        added = used_so_far - np.concatenate(([0], used_so_far[:-1]))
        return np.arange(used_so_far[-1]) + skipped.repeat(added), first - skipped


class Ruler(NamedTuple):
    """Evenly spaced places in the source, one for each position of the result, and what is taken at each."""

    taking: Taking
    start: Fraction
    step: Fraction


class Rule(Protocol):
    """A hashable recipe for an axis's windows, under which they are memoised."""

    @property
    def reach(self) -> int:
        """About how many taps a window has."""

    @property
    def ruler(self) -> Ruler | None:
        """The same windows without a table, if the axis is long and has such a form."""

    def windows(self, part: range) -> Windows:
        """Those of these positions of the result."""

    def __hash__(self) -> int: ...


def parts_of(rule: Rule, size: int) -> list[range]:
    """An axis of the result, in parts whose tables are small however long it is."""
    count = -(-size // max(PART_TAPS // rule.reach, 1))
    return [range(size * index // count, size * (index + 1) // count) for index in range(count)]
