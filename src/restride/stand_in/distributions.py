"""The two distributions that transforms and samplers use, drawing the numbers that PyTorch's draw."""

import math
from collections.abc import Sequence

import numpy as np

from ..dtypes import finfo, float64
from ..ops.creation.constants import empty
from ..ops.creation.data import as_tensor, tensor
from ..ops.movement.joins import stack
from ..ops.views.shapes import broadcast_tensors
from ..tensor_class import Tensor

_THIRD = float(np.float32(1 / 3))  # as PyTorch rounds it


def _uniform() -> float:
    return float(empty((), dtype=float64).uniform_())


def _gamma(shape: float) -> float:
    """By the rejection method of Marsaglia and Tsang, which needs a shape of at least 1."""
    if shape < 1:
        return math.pow(1 - _uniform(), 1 / shape) * _gamma(shape + 1) if shape else 0.0
    mode = shape - _THIRD
    while True:
        normal = float(empty((), dtype=float64).normal_())
        if (root := 1 + normal / math.sqrt(9 * mode)) <= 0:
            continue
        cube, square, chance = root**3, normal**2, 1 - _uniform()
        if chance < 1 - 0.0331 * square**2 or math.log(chance) < square / 2 + mode * (1 - cube + math.log(cube)):
            return mode * cube


def sample_dirichlet(concentration: Tensor) -> Tensor:
    """Shares that sum to 1 along the last axis."""
    if not ((concentration >= 0) & concentration.isfinite()).all():
        raise ValueError(f"a concentration must be finite and not negative, got {concentration}")
    draws = tensor([_gamma(each) for each in concentration.flatten().tolist()], dtype=float64)
    draws = draws.view(concentration.shape).clamp_min(finfo(float64).tiny)
    limits = finfo(concentration.dtype)
    return (draws / draws.sum(-1, keepdim=True)).to(concentration.dtype).clamp(limits.tiny, 1 - limits.eps / 2)


class Beta:
    def __init__(self, concentration1: Tensor | float, concentration0: Tensor | float) -> None:
        pair = (
            each if isinstance(each, Tensor) else as_tensor(float(each)) for each in (concentration1, concentration0)
        )
        self._concentration = stack(broadcast_tensors(*pair), -1)
        if not (self._concentration > 0).all():
            raise ValueError(f"Beta: expected positive concentrations, got {concentration1} and {concentration0}")

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return sample_dirichlet(self._concentration.expand(*sample_shape, *self._concentration.shape))[..., 0]


class Categorical:
    def __init__(self, probs: Tensor | None = None, logits: Tensor | None = None) -> None:
        if probs is not None and logits is None:
            self.probs = probs / probs.sum(-1, keepdim=True)
            least = finfo(probs.dtype).eps
            self.logits = self.probs.clamp(least, 1 - least).log()
        elif logits is not None and probs is None:
            self.logits = logits - logits.logsumexp(-1, keepdim=True)
            self.probs = self.logits.softmax(-1)
        else:
            raise ValueError("Categorical: expected either probs or logits")
        if not (self.probs >= 0).all():
            raise ValueError("Categorical: a probability is negative or NaN")

    def entropy(self) -> Tensor:
        return -(self.logits.clamp_min(finfo(self.logits.dtype).min) * self.probs).sum(-1)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        draws = self.probs.reshape(-1, self.probs.size(-1)).multinomial(math.prod(sample_shape), True)
        return draws.T.reshape((*sample_shape, *self.probs.shape[:-1]))
