"""A function whose chains never repeat, such as a random augmentation, would make a kernel on every call."""

from time import monotonic

FREE_CALLS = 12  # so many more calls may make kernels than make none, which is room for many dtypes and layouts
REST = 0.25  # seconds for each new kernel, before any doubling; making one takes about a fifteenth of that
MOST_DOUBLINGS = 7


class Restraint:
    """Tells a compiled function that keeps making kernels to run eagerly, for twice as long each time."""

    __slots__ = ("_excess", "_rests_until")

    def __init__(self) -> None:
        self._excess, self._rests_until = -FREE_CALLS, 0.0

    @property
    def is_resting(self) -> bool:
        return self._excess > 0 and monotonic() < self._rests_until

    def note_call(self, new_kernels: int) -> None:
        self._excess = min(self._excess + 1, MOST_DOUBLINGS) if new_kernels else max(self._excess - 1, -FREE_CALLS)
        if new_kernels and self._excess > 0:
            self._rests_until = monotonic() + new_kernels * REST * 2**self._excess
