"""The copies that are timed, and their data.

`hptt57.json` holds the shapes of the benchmark in Springer, Su and Bientinesi, "HPTT: A High-Performance Tensor
Transposition C++ Library" (2017), in row-major order.
"""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import ml_dtypes  # noqa: F401  (lets NumPy look up bfloat16 and float8 by name)
import numpy as np


@dataclass(frozen=True)
class Workload:
    """`source[index].permute(perm)`, copied to a contiguous tensor of dtype `to`."""

    name: str
    shape: list[int]
    dtype: str
    perm: list[int]
    to: str
    index: str = "..."

    @property
    def slices(self):
        return tuple(
            ... if entry == "..." else slice(*(int(bound) if bound else None for bound in entry.split(":")))
            for entry in self.index.split(", ")
        )

    def data(self):
        """Values that every dtype holds, repeating with a prime period so that a misplaced item shows."""
        period = np.random.default_rng(0).integers(0, 120, 100_003).astype(self.dtype)
        return np.resize(period, self.shape)

    def view(self, array):
        return array[self.slices].transpose(self.perm)


def load(name):
    return [Workload(**case) for case in json.loads(Path(__file__).with_name(f"{name}.json").read_text())]


def random_workloads(count, seed):
    """Permutations of 2 to 6 axes and 32 to 64 MiB; a quarter have a cast, and a quarter a sliced axis."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        rank, dtype = rng.integers(2, 7), str(rng.choice(["uint8", "float16", "float32", "float32", "float64"]))
        to = str(rng.choice(["float32", "bfloat16"])) if rng.random() < 0.25 else dtype
        items = rng.uniform(32, 64) * 2**20 / max(np.dtype(dtype).itemsize, np.dtype(to).itemsize)
        shape = [max(round(items**share), 2) for share in rng.dirichlet([1.5] * rank)]
        longest = shape.index(max(shape))
        shape[longest] = max(round(items * shape[longest] / math.prod(shape)), 2)
        perm, entries = rng.permutation(rank).tolist(), [":"] * rank
        if rng.random() < 0.25:
            entries[rng.integers(rank)] = str(rng.choice(["::-1", "::2", "1:"]))
        index = ", ".join(entries)
        name = f"{dtype}{shape}{'' if set(entries) == {':'} else f'[{index}]'} {tuple(perm)} {to}".replace(", ", ",")
        yield Workload(name, shape, dtype, perm, to, index)
