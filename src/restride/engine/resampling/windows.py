"""How one axis of a result draws on that of the source."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.int64]


class Windows(NamedTuple):
    """For each position of the result, the consecutive positions of the source that it blends, called taps.

    Kernels trust that each window has a tap, lies inside the source, and neither starts nor ends before the last did.
    """

    first: Positions
    taps: Positions
    weights: NDArray[Any] | None = None  # a row for each window, 0 past its taps; `None` copies a single tap
    fraction_bits: int = 0  # of int16 weights, whose rows have an even length

    @classmethod
    def picking(cls, positions: Positions) -> "Windows":
        return cls(positions, np.ones(len(positions), np.int64))

    @property
    def end(self) -> Positions:
        return self.first + self.taps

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


class Rule(Protocol):
    """A hashable recipe for an axis's windows, under which they are memoised."""

    def windows(self) -> Windows: ...

    def __hash__(self) -> int: ...
