"""Random numbers written into a tensor, or drawn by the parameters in one."""

from types import EllipsisType
from typing import Any, SupportsIndex, TypedDict, Unpack

from numpy.random import Generator

from ... import engine
from ...base import T, TensorBase, broadcast, expect_tensor, is_alias, layout_of
from ...layout import dense, dense_like
from ...support.arguments import as_int
from ...support.errors import refusal
from ..creation.factories import number_of
from ..pointwise.arithmetic import mul, mul_
from ..reduce.extrema import aminmax
from ..rules.out import check_out
from ..rules.scalars import Scalar, range_of
from ..values.python_values import item
from . import laws
from .filling import fill, fill_any_integers, fill_integers, fill_normal, fill_uniform

From = TypedDict("From", {"from": Scalar}, total=False)
"""Python cannot spell a parameter named `from`."""


def real_of(name: str, value: Scalar) -> float:
    if isinstance(number := value if type(value) is float else number_of(value), complex):
        raise refusal(TypeError, f"{name} must be a real number, got {number}")
    return float(number)


def extremes_of(tensor: TensorBase) -> tuple[Any, Any]:
    """The least and the greatest element, which are NaN if any is, and 0 if there is none."""
    least, greatest = map(item, aminmax(engine.unexpanded(tensor))) if tensor._layout.numel else (0, 0)
    return least, greatest


def _writable(tensor: T) -> T:
    engine.check_writable(tensor)
    return tensor


def _from(low: Any, keywords: From) -> Any:
    if unknown := keywords.keys() - {"from"}:
        raise refusal(TypeError, f"got an unexpected keyword argument {min(unknown)!r}")
    return keywords.get("from", low)


def uniform_(
    self: T, low: Scalar = 0, to: Scalar = 1, *, generator: Generator | None = None, **keywords: Unpack[From]
) -> T:
    """Write numbers drawn uniformly from [low, to). `low` may be passed as PyTorch's keyword `from`."""
    low, high = real_of("from", _from(low, keywords) if keywords else low), real_of("to", to)
    lowest, largest = range_of(self._dtype)
    if not low <= high:
        raise refusal(RuntimeError, f"from must not exceed to, got {low} and {high}")
    if not (lowest <= low and high <= largest and high - low <= largest) and self._dtype._format.is_inexact:
        raise refusal(RuntimeError, f"expected a range that fits {self._dtype}, got one from {low} to {high}")
    return fill_uniform(_writable(self), low, high, generator)


def normal_(self: T, mean: Scalar = 0, std: Scalar = 1, *, generator: Generator | None = None) -> T:
    """Write numbers drawn from the normal distribution with this mean and standard deviation."""
    if not (deviation := real_of("std", std)) >= 0:
        raise refusal(RuntimeError, f"std cannot be negative, got {std}")
    return fill_normal(_writable(self), real_of("mean", mean), deviation, generator)


def exponential_(self: T, lambd: Scalar = 1, *, generator: Generator | None = None) -> T:
    """Write numbers drawn from the exponential distribution with the mean `1 / lambd`."""
    if not (rate := real_of("lambd", lambd)) > 0:
        raise refusal(RuntimeError, f"lambd must be positive, got {lambd}")
    return fill(_writable(self), laws.exponential(self._dtype), (1 / rate,), generator)


def random_(
    self: T,
    low: SupportsIndex | None = None,
    to: SupportsIndex | EllipsisType | None = ...,
    *,
    generator: Generator | None = None,
    **keywords: Unpack[From],
) -> T:
    """Write integers drawn uniformly from [low, to). One bound alone is `to`, and without an end all that fit."""
    if to is ...:
        low, to = (low, None) if keywords else (None, low)
    low = _from(low, keywords)
    if to is None:
        return fill_any_integers(_writable(self), None if low is None else as_int("low", low), generator)
    return fill_integers(_writable(self), 0 if low is None else low, to, generator)


def bernoulli(input: T, p: float | None = None, *, generator: Generator | None = None, out: T | None = None) -> T:
    """1 with the probability in each element, or with the probability `p`, and otherwise 0."""
    shape = layout_of(input).shape
    if out is None:
        out = engine.blank_beside(input, dense(shape), input._dtype)
    check_out(out, shape)
    return bernoulli_(out, input if p is None else p, generator=generator)


def bernoulli_(self: T, p: float | TensorBase = 0.5, *, generator: Generator | None = None) -> T:
    """Write 1 with the probability `p`, which broadcasts, and otherwise 0."""
    if not isinstance(p, TensorBase):
        _check_chances(chance := real_of("p", p), chance)
        return fill(_writable(self), laws.bernoulli(self._dtype, None), (chance,), generator)
    if not p._dtype.is_floating_point:
        raise refusal(NotImplementedError, f"expected floating-point probabilities, got {p._dtype}")
    chances = broadcast(p if is_alias(p, self) else engine.apart_from(self, p), self._layout.shape)
    _check_chances(*extremes_of(chances))
    return fill(_writable(self), laws.bernoulli(self._dtype, p._dtype), (), generator, chances)


def _check_chances(least: float, greatest: float) -> None:
    if not 0 <= least <= greatest <= 1:
        raise refusal(RuntimeError, f"a probability lies in [0, 1], got {greatest if least >= 0 else least}")


def dropout(input: T, p: float = 0.5, training: bool = True, inplace: bool = False) -> T:
    """Each element is 0 with the probability `p`, and else divided by `1 - p`. Unless `training`, it is `input`."""
    if not 0 <= (chance := real_of("p", p)) <= 1:
        raise refusal(ValueError, f"a probability lies in [0, 1], got {p}")
    if not (expect_tensor(input)._layout.numel and chance and training):
        return input
    if chance == 1:
        return (mul_ if inplace else mul)(input, False)
    result = _writable(input) if inplace else engine.blank_beside(input, dense_like(input._layout, None), input._dtype)
    return fill(result, laws.dropout(input._dtype), (1 - chance,), None, input)
