"""NumPy's generator with the methods of PyTorch's."""

from typing import Any, Self, SupportsInt

import numpy as np

from ...scope import CPU, DeviceLike, check_placement
from ...support.errors import refusal

_FIRST_SEED = 67280421310721  # PyTorch's too


def fresh_seed() -> int:
    return int(np.random.SeedSequence().generate_state(1, np.uint64)[0])


class Generator(np.random.Generator):
    """A stream of random numbers for `generator=`. It is a `numpy.random.Generator` too.

    >>> first, second = (restride.Generator().manual_seed(7) for _ in range(2))
    >>> restride.equal(restride.rand(3, generator=first), restride.rand(3, generator=second))
    True
    """

    device = CPU
    _seed = _FIRST_SEED
    _children = 0  # the forks since it was seeded, which a `Stream` counts

    def __init__(self, device: DeviceLike | np.random.BitGenerator | None = None) -> None:
        if isinstance(device, np.random.BitGenerator):  # how NumPy's `spawn` calls it
            super().__init__(device)
        else:
            check_placement(device)
            super().__init__(np.random.PCG64(_FIRST_SEED))

    def manual_seed(self, seed: SupportsInt) -> Self:
        """Start the stream anew from `seed`."""
        if not -(2**63) <= (seed := int(seed)) < 2**64:
            raise refusal(ValueError, f"a seed must fit 64 bits, got {seed}")
        self._seed, self._children = seed % 2**64, 0
        self.bit_generator.state = np.random.PCG64(self._seed).state
        return self

    def seed(self) -> int:
        """Start anew from a seed that the system chooses, and return it."""
        return self.manual_seed(fresh_seed()).initial_seed()

    def initial_seed(self) -> int:
        """The last seed."""
        return self._seed

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.bit_generator,), vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:  # type: ignore[override]
        vars(self).update(state)
