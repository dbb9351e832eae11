"""Streams of random numbers that part ways when the process forks.

A child's stream depends on its parent's and on how many children came before it, so a seed repeats them all.
"""

import os

import numpy as np


class Stream:
    """A generator that lives as long as the process."""

    def __init__(self, seed: int | None = None) -> None:
        self.generator = np.random.default_rng(seed)
        self._bits = self.generator.bit_generator
        self._children = 0
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=self._count_child, after_in_parent=self._bits.lock.release, after_in_child=self._branch
            )

    def seed(self, entropy: int | list[int]) -> None:
        self._bits.state = np.random.PCG64(entropy).state
        self._children = 0

    def _count_child(self) -> None:
        self._bits.lock.acquire()  # or the child could inherit it from a thread that is drawing
        self._children += 1

    def _branch(self) -> None:
        self._bits.lock.release()
        self.seed([*self._bits.state["state"].values(), self._children])
