"""The default stream of random numbers, and others that part ways as it does when the process forks.

A child's stream depends on its parent's and on how many children came before it, so a seed repeats them all.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, SupportsInt

import numpy as np

from ... import engine
from ...base import TensorBase
from ...kernels.random.words import KEY_WORDS
from ...scope import DeviceLike
from ...support.errors import refusal
from .generator import Generator

if TYPE_CHECKING:
    from ...tensor_class import Tensor

_TELLING_WORDS = 4  # of a key; 128 bits are all that a `SeedSequence` keeps


class Stream:
    """A generator that lives as long as the process."""

    def __init__(self) -> None:
        self.generator = Generator()
        self.generator.seed()
        self._lock = self.generator.bit_generator.lock
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=self._count_child, after_in_parent=self._lock.release, after_in_child=self._branch
            )

    def seed(self, entropy: list[int]) -> None:
        """Unlike `manual_seed`, it uses every bit."""
        self.generator._restart(np.random.SeedSequence(entropy).generate_state(KEY_WORDS))

    def _count_child(self) -> None:
        self._lock.acquire()  # or the child could inherit it from a thread that is drawing
        self.generator._children += 1

    def _branch(self) -> None:
        self._lock.release()
        twister = self.generator.bit_generator.state["state"]
        self.seed([*twister["key"][:_TELLING_WORDS].tolist(), twister["pos"], self.generator._children])


default_generator = Stream().generator


def words_of(generator: object) -> engine.WordSource:
    """For the argument `generator=`."""
    if generator is None:
        return default_generator._words
    if isinstance(generator, Generator):
        return generator._words
    if not isinstance(generator, np.random.Generator):
        raise refusal(TypeError, f"generator must be a numpy.random.Generator, got {type(generator).__name__}")
    return engine.WordSource(generator.bit_generator)


def manual_seed(seed: SupportsInt) -> Generator:
    """Seed the default generator and return it. What is drawn next is what PyTorch draws after this seed.

    >>> _ = restride.manual_seed(0)
    >>> restride.randn(4)
    tensor([ 1.5410, -0.2934, -2.1788,  0.5684])
    """
    return default_generator.manual_seed(seed)


def seed() -> int:
    """Seed the default generator with a number that the system chooses, and return that."""
    return default_generator.seed()


def initial_seed() -> int:
    """The last seed of the default generator."""
    return default_generator.initial_seed()


def get_rng_state() -> Tensor:
    """The state of the default generator, as PyTorch's bytes."""
    return default_generator.get_state()


def set_rng_state(new_state: TensorBase) -> None:
    """Resume the default generator from a state, which may be PyTorch's."""
    default_generator.set_state(new_state)


@contextlib.contextmanager
def fork_rng(
    devices: Iterable[DeviceLike] | None = None, enabled: bool = True, *, device_type: str | None = None
) -> Iterator[None]:
    """A block after which the default generator is as it was before. No other device has one."""
    state, children = get_rng_state(), default_generator._children
    try:
        yield
    finally:
        if enabled:
            children = max(children, default_generator._children)
            set_rng_state(state)
            default_generator._children = children  # or the next child would repeat an earlier one
