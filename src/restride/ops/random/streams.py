"""Streams of random numbers that part ways when the process forks.

A child's stream depends on its parent's and on how many children came before it, so a seed repeats them all.
"""

import os

import numpy as np

from .generator import Generator, fresh_seed


class Stream:
    """A generator that lives as long as the process."""

    def __init__(self, seed: int | None = None) -> None:
        self.generator = Generator()
        self.generator.manual_seed(fresh_seed() if seed is None else seed)
        self._bits = self.generator.bit_generator
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=self._count_child, after_in_parent=self._bits.lock.release, after_in_child=self._branch
            )

    def seed(self, entropy: int | list[int]) -> None:
        self._bits.state = np.random.PCG64(entropy).state
        self.generator._children = 0

    def _count_child(self) -> None:
        self._bits.lock.acquire()  # or the child could inherit it from a thread that is drawing
        self.generator._children += 1

    def _branch(self) -> None:
        self._bits.lock.release()
        self.seed([*self._bits.state["state"].values(), self.generator._children])
