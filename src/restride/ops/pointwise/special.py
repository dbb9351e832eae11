"""The special functions of statistics and signal processing."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from ...base import T, TensorBase, expect_tensor
from ...kernels.expressions.nodes import Node, constant, operation, where
from ...kernels.number_formats import FLOAT64
from ..rules.scalars import as_number
from . import formulas
from .elementary import in_real_floats
from .operands import in_floats, of_inexact
from .recipes import apply, in_place

_BESSEL_SERIES = [1 / math.factorial(n) ** 2 for n in range(36)]
"""`i0` in powers of (x / 2)**2, up to `_BESSEL_LIMIT`."""
_BESSEL_ASYMPTOTE = [math.comb(2 * n, n) ** 2 * math.factorial(n) / 32**n for n in range(24)]
"""`i0(x) * sqrt(2 * pi * x) / exp(x)` in powers of 1 / x, beyond that."""
_BESSEL_LIMIT = 20
_WINITZKI = 0.147  # the constant of his closed form for `erfinv`, which is right to 0.2%


def erf(input: T, *, out: T | None = None) -> T:
    """The error function."""
    return apply(in_real_floats, _erf, out, input)


erf_ = in_place(erf)


def erfc(input: T, *, out: T | None = None) -> T:
    """`1 - erf(input)`, which stays precise where it is small."""
    return apply(in_real_floats, _erfc, out, input)


erfc_ = in_place(erfc)


def erfinv(input: T, *, out: T | None = None) -> T:
    """The inverse of `erf`."""
    return apply(in_real_floats, _erfinv, out, input)


erfinv_ = in_place(erfinv)


def i0(input: T, *, out: T | None = None) -> T:
    """The modified Bessel function of the first kind and order 0."""
    return apply(in_real_floats, _i0, out, input)


i0_ = in_place(i0)


def sinc(input: T, *, out: T | None = None) -> T:
    """`sin(pi * input) / (pi * input)`, and 1 at 0."""
    return apply(in_floats, _sinc, out, input)


sinc_ = in_place(sinc)


def logit(input: T, eps: float | None = None, *, out: T | None = None) -> T:
    """The inverse of `sigmoid`. With `eps`, `input` is first clamped to lie so far from 0 and 1."""
    if eps is None or (margin := float(as_number(eps).real)) < 0:
        return apply(in_real_floats, _logit, out, input)
    return apply(in_real_floats, _clamped_logit, out, expect_tensor(input), margin)


def logit_(input: T, eps: float | None = None) -> T:
    """`logit`, in place."""
    return logit(input, eps, out=input)


def logaddexp(input: T, other: TensorBase, *, out: T | None = None) -> T:
    """`log(exp(input) + exp(other))`, which never overflows."""
    return apply(of_inexact, _logaddexp, out, expect_tensor(input), expect_tensor(other))


def _erf(x: Node) -> Node:
    return operation("erf", x)


def _erfc(x: Node) -> Node:
    return operation("erfc", x)


def _erfinv(given: Node) -> Any:
    """A guess, and two steps of Halley's method."""
    y = np.absolute(given).to(FLOAT64)
    depth = -np.log((-y + 1) * (y + 1))
    middle = depth * -0.5 + 2 / (math.pi * _WINITZKI)
    x = np.sqrt(depth / _WINITZKI / (np.sqrt(middle * middle + depth / _WINITZKI) + middle))
    for _ in range(2):
        excess = _erf(x) - y
        if given.format == FLOAT64:  # whose last digits near 1 are lost in that difference
            excess = where(y < 0.5, excess, -y + 1 - _erfc(x))
        x = x - excess / (np.exp(-x * x) * (2 / math.sqrt(math.pi)) + x * excess)
    return operation("copysign", where(y.equals(1), math.inf, x).to(given.format), given)


def _i0(given: Node) -> Node:
    x = np.absolute(given).to(FLOAT64)
    far = np.exp(x) / np.sqrt(x * (2 * math.pi)) * _polynomial(formulas.reciprocal(x), _BESSEL_ASYMPTOTE)
    return where(x < _BESSEL_LIMIT, _polynomial(x * x / 4, _BESSEL_SERIES), far)


def _polynomial(x: Node, coefficients: Sequence[float]) -> Node:
    return reduce(lambda total, low: total * x + low, coefficients[-2::-1], constant(coefficients[-1], x.format))


def _sinc(x: Node) -> Node:
    angle = x * constant(math.pi, x.parts[0].format).to(x.format)
    return where(x.equals(0), 1, np.sin(angle) / angle)


def _logit(x: Node) -> Any:
    return np.log(x / (-x + 1))


def _clamped_logit(x: Node, margin: Node) -> Any:
    return _logit(where(x < margin, margin, formulas.at_most(x, -margin + 1)))


def _logaddexp(a: Node, b: Node) -> Node:
    is_first = a.parts[0] > b.parts[0]
    larger, smaller = where(is_first, a, b), where(is_first, b, a)
    return where(np.isinf(a.parts[0]) & a.equals(b), a, larger + np.log1p(np.exp(smaller - larger)))
