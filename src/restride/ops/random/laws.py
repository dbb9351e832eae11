"""What each distribution makes of a variate, with PyTorch's roundings."""

import numpy as np

from ... import dtypes, engine
from ...kernels.expressions.nodes import Node, constant, item, number, operation, where
from ...kernels.number_formats import FLOAT32, FLOAT64, INT32, INT64, Format
from ...kernels.random.draws import FIRST_NUMBER, GIVEN, VARIATE
from ...kernels.random.variates import Kind, Variate
from ...layout import memoised
from ...support.errors import refusal
from ..values.numpy_arithmetic import NARROW_FLOATS, compute_dtype


def _variate(kind: Kind, is_wide: bool) -> tuple[Variate, Node]:
    return (variate := Variate(kind, 64 if is_wide else 32)), item(VARIATE, variate.format)


def _number(index: int, format: Format = FLOAT64) -> Node:
    return number(FIRST_NUMBER + index, format)


def _rounded(value: Node, dtype: dtypes.dtype) -> Node:
    """PyTorch reaches a narrow float by way of float32."""
    return value.to(compute_dtype(dtype)._format).to(dtype._format)


def _check_floating(dtype: dtypes.dtype, error: type[Exception] = NotImplementedError) -> None:
    dtypes.check_unpacked(dtype)
    if not dtype.is_floating_point:
        raise refusal(error, f"expected a floating-point dtype, got {dtype}")


def _check_real(dtype: dtypes.dtype, error: type[Exception]) -> None:
    dtypes.check_unpacked(dtype)
    if dtype.is_complex:
        raise refusal(error, f"expected a real dtype, got {dtype}")


@memoised
def uniform(dtype: dtypes.dtype) -> engine.Draw:
    """From its first number up to its second. What rounds to the second becomes the first."""
    _check_floating(dtype)
    variate, unit = _variate("uniform", dtype is dtypes.float64)
    if dtype in dtypes.BYTE_FLOATS:  # a large share would round to the end
        unit = np.floor(unit * (levels := 2 << dtype._format.mantissa)) / levels
    low, high = (_number(index).to(unit.format) for index in range(2))
    value = _rounded(operation("multiply_add", unit, high - low, low), dtype)
    is_end = value.to(unit.format).equals(_rounded(high, dtype).to(unit.format))
    return engine.Draw(variate, where(is_end, _rounded(low, dtype), value))


@memoised
def normal(dtype: dtypes.dtype, is_paired: bool) -> engine.Draw:
    """Its numbers are the mean and the standard deviation."""
    _check_floating(dtype)
    variate, standard = _variate("paired normal" if is_paired else "normal", is_paired or dtype is dtypes.float64)
    mean, deviation = (_number(index).to(standard.format) for index in range(2))
    return engine.Draw(variate, _rounded(operation("multiply_add", standard, deviation, mean), dtype))


@memoised
def exponential(dtype: dtypes.dtype) -> engine.Draw:
    """Its number is the mean."""
    _check_floating(dtype, RuntimeError)
    variate, standard = _variate("exponential", True)
    return engine.Draw(variate, _rounded(standard * _number(0), dtype))


@memoised
def race(dtype: dtypes.dtype) -> engine.Draw:
    """Each given weight over an exponential time. A weight of 0 loses even to one whose quotient underflows."""
    variate, time = _variate("exponential", True)
    working = compute_dtype(dtype)._format
    weight = item(GIVEN, dtype._format).to(working)
    speed = (weight / _rounded(time, dtype).to(working)).to(dtype._format).to(working)
    return engine.Draw(variate, where(weight.equals(0), -1, speed))


@memoised
def integers(dtype: dtypes.dtype, *, is_wide: bool, fits_int32: bool) -> engine.Draw:
    """Its numbers are the least, and how many there are modulo 2**64."""
    _check_real(dtype, RuntimeError)
    variate, word = _variate("word", is_wide)
    working = INT32 if fits_int32 else INT64  # narrower lanes are faster
    value = operation("remainder", word, _number(1, INT64).to(word.format)).to(working) + _number(0, INT64).to(working)
    return engine.Draw(variate, _rounded(value, dtype))


@memoised
def bernoulli(dtype: dtypes.dtype, chances: dtypes.dtype | None) -> engine.Draw:
    """1 with the probability that a tensor of `chances` gives, or else its number."""
    _check_real(dtype, NotImplementedError)
    variate, unit = _variate("uniform", chances in (None, dtypes.float64))
    chance = _number(0) if chances is None else item(GIVEN, chances._format).to(unit.format)
    return engine.Draw(variate, where(unit < chance, constant(1, INT32), constant(0, INT32)).to(dtype._format))


@memoised
def dropout(dtype: dtypes.dtype) -> engine.Draw:
    """Its number is the probability of keeping a given item, which is then divided by that. The others become 0."""
    _check_floating(dtype, NotImplementedError if dtype.is_complex else RuntimeError)
    variate, unit = _variate("uniform", True)
    working = FLOAT32 if dtype in NARROW_FLOATS else dtype._format
    scale = (constant(1, working) / _number(0).to(working)).to(dtype._format).to(working)
    factor = where(unit < _number(0), scale, constant(0, working))
    return engine.Draw(variate, (item(GIVEN, dtype._format).to(working) * factor).to(dtype._format))
