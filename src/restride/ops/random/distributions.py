"""Random numbers written into a tensor, or drawn by the probabilities in one."""

import math
from typing import Any, SupportsIndex, TypedDict, Unpack

import numpy as np
from numpy.random import Generator

from ... import dtypes, engine
from ...base import T, TensorBase, blank, broadcast, expect_tensor, layout_of
from ...interop.numpy_views import Array
from ...layout import MAX_INDEX, dense
from ...support.arguments import as_int
from ...support.errors import refusal
from ..creation.factories import number_of
from ..indexing.masks import masked_fill_
from ..movement.copies import cast
from ..pointwise.arithmetic import add_, mul_
from ..pointwise.comparisons import ge
from ..rules.out import deliver, deliver_exactly
from ..rules.scalars import Scalar, scalar
from ..values.numpy_arithmetic import as_result, computable, compute_dtype, quietly
from ..views.reinterpret import view_as_real
from .draws import draw_integers, draw_normal, draw_uniform, source_of, write_drawn

From = TypedDict("From", {"from": Scalar}, total=False)
"""Python cannot spell a parameter named `from`."""


def uniform_(
    self: T, low: Scalar = 0, to: Scalar = 1, *, generator: Generator | None = None, **keywords: Unpack[From]
) -> T:
    """Write numbers drawn uniformly from [low, to). `low` may be passed as PyTorch's keyword `from`."""
    low, high = float(number_of(_from(low, keywords)).real), float(number_of(to).real)
    parts = view_as_real(self) if self._dtype.is_complex else self
    values, format = draw_uniform(_scratch(parts), generator), parts._dtype._format
    if not (format.lowest <= low <= high <= format.largest and high - low <= format.largest):
        raise refusal(RuntimeError, f"expected a range that fits {self._dtype}, got one from {low} to {high}")
    values = cast(add_(mul_(values, high - low), low), parts._dtype)
    masked_fill_(values, ge(values, scalar(TensorBase, high, parts._dtype)), low)  # what rounding took to the end
    engine.transfer(parts, values)
    return self


def normal_(self: T, mean: Scalar = 0, std: Scalar = 1, *, generator: Generator | None = None) -> T:
    """Write numbers drawn from the normal distribution with this mean and standard deviation."""
    mean, std = number_of(mean).real, number_of(std).real
    if not std >= 0:
        raise refusal(RuntimeError, f"std cannot be negative, got {std}")
    values = mul_(draw_normal(_scratch(self), generator), std)
    engine.transfer(self, add_(values, complex(mean, mean) if self._dtype.is_complex else mean))
    return self


def random_(
    self: T,
    low: SupportsIndex | None = None,
    to: SupportsIndex | None = None,
    *,
    generator: Generator | None = None,
    **keywords: Unpack[From],
) -> T:
    """Write integers drawn uniformly from [low, to). One bound alone is `to`; none means all that fit, from 0."""
    if to is None and not keywords:
        low, to = None, low
    low, format = _from(low, keywords), self._dtype._format
    if to is None:
        to = 1 + (2 << format.mantissa if format.is_inexact else min(int(format.largest), MAX_INDEX))
    return draw_integers(self, 0 if low is None else low, to, generator)


def _from(low: Any, keywords: From) -> Any:
    if unknown := keywords.keys() - {"from"}:
        raise refusal(TypeError, f"got an unexpected keyword argument {min(unknown)!r}")
    return keywords.get("from", low)


def _scratch(target: T) -> T:
    engine.check_writable(target)
    return blank(type(target), dense(target._layout.shape), compute_dtype(target._dtype))


def bernoulli(input: T, p: float | None = None, *, generator: Generator | None = None, out: T | None = None) -> T:
    """1 with the probability in each element, or with the probability `p`, and otherwise 0."""
    result = engine.blank_beside(input, dense(layout_of(input).shape), input._dtype)
    return deliver(bernoulli_(result, input if p is None else p, generator=generator), out)


def bernoulli_(self: T, p: float | TensorBase = 0.5, *, generator: Generator | None = None) -> T:
    """Write 1 with the probability `p`, which broadcasts, and otherwise 0."""
    shape = self._layout.shape
    chances = (
        _probabilities(broadcast(p, shape), NotImplementedError)
        if isinstance(p, TensorBase)
        else np.array(number_of(p))
    )
    if not ((chances >= 0) & (chances <= 1)).all():
        raise refusal(RuntimeError, f"a probability lies in [0, 1], got some from {chances.min()} to {chances.max()}")
    return write_drawn(self, np.asarray(source_of(generator).random(shape) < chances))


@quietly()
def multinomial(
    input: T,
    num_samples: SupportsIndex,
    replacement: bool = False,
    *,
    generator: Generator | None = None,
    out: T | None = None,
) -> T:
    """Positions in a vector, or in each row of a matrix, drawn in proportion to the weights there."""
    weights, count = _probabilities(input, RuntimeError).astype(np.float64), as_int("num_samples", num_samples)
    if weights.ndim not in (1, 2) or not 0 < count <= (math.inf if replacement else weights.shape[-1]):
        raise refusal(RuntimeError, f"cannot draw {count} from shape {weights.shape} with replacement={replacement}")
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any(-1).all()):
        raise refusal(RuntimeError, "weights must be finite and not negative, and each row needs a positive one")
    source = source_of(generator)
    if replacement:
        weights /= weights.max(-1, keepdims=True, initial=0)
        drawn = np.empty((*weights.shape[:-1], count), np.int64)
        for row in np.ndindex(weights.shape[:-1]):
            drawn[row] = source.choice(weights.shape[-1], count, p=weights[row] / weights[row].sum())
    else:  # a race of exponential clocks, each as fast as its weight; in logarithms, no time overflows
        drawn = np.argsort(np.log(source.exponential(size=weights.shape)) - np.log(weights))[..., :count].copy()
    return deliver_exactly(as_result(type(input), drawn, dtypes.int64), out)


def _probabilities(tensor: TensorBase, error: type[Exception]) -> Array:
    if not expect_tensor(tensor)._dtype.is_floating_point:
        raise refusal(error, f"expected floating-point probabilities, got {tensor._dtype}")
    return computable(tensor)
