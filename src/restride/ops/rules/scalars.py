"""Python numbers as 0-d tensors, with PyTorch's checks that they fit."""

import math
from functools import cache
from typing import Any

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, blank
from ...interop.numpy_views import from_array
from ...layout import dense
from ...support.errors import refusal

Number = bool | int | float | complex
Scalar = Number | np.generic | TensorBase
"""One value: a number of Python's or NumPy's, or a 0-d tensor."""

_NUMPY_VALUES = np.generic, np.ndarray


def as_number(value: Any) -> Number:
    """A Python number, from one or from a NumPy scalar."""
    if type(value) is float:
        return value
    if isinstance(value, _NUMPY_VALUES) and not value.ndim and dtypes.from_numpy_dtype(value.dtype):
        value = value.item()
    if not isinstance(value, Number):
        raise refusal(TypeError, f"expected a number, got {type(value).__name__} {value!r:.60}")
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise refusal(OverflowError, f"an integer must fit 64 bits, got one of {value.bit_length()} bits")
    return value


def as_int64(number: int) -> int:
    """The int64 with the same low 64 bits."""
    return (number + 2**63) % 2**64 - 2**63


def as_word(number: Number) -> int | float | None:
    """A number from `as_number` as a plain `bool`, `int` or `float` that the engine takes, if it can be one."""
    if isinstance(number, float):
        return float(number)
    if isinstance(number, int) and number < 2**63:
        return number if isinstance(number, bool) else int(number)
    return None


def default_dtype(number: Number) -> dtypes.dtype:
    """The dtype that PyTorch infers for a Python number."""
    if isinstance(number, int):
        return dtypes.bool if isinstance(number, bool) else dtypes.int64
    real = dtypes.get_default_dtype()
    return real if isinstance(number, float) else dtypes.COMPLEX_OF.get(real, dtypes.complex64)


def check_fits(number: Number, dtype: dtypes.dtype, *, may_overflow: bool = False) -> None:
    """Refuse a number that `dtype` cannot hold. With `may_overflow`, a narrow float takes any real number."""
    lowest, largest = range_of(dtype)
    if (not isinstance(number, complex) and lowest <= number <= largest) or dtype is dtypes.bool:
        return
    dtypes.check_unpacked(dtype)
    format = dtype._format
    if format.is_inexact:
        limit = math.inf if may_overflow and format.bits < 32 else format.largest
        fits = not any(math.inf > abs(part) > limit for part in (number.real, number.imag))
    else:
        wraps = format.kind == "uint" and isinstance(number, int)  # -1 is a usual way to write all ones
        fits = (-format.largest if wraps else format.lowest) <= number.real <= format.largest
    if not fits or (number.imag and not dtype.is_complex):
        raise refusal(RuntimeError, f"{number!r} cannot be converted to {dtype} without overflow")


@cache
def range_of(dtype: dtypes.dtype) -> tuple[float, float]:
    return dtype._format.lowest, dtype._format.largest


def side_of(number: int, dtype: dtypes.dtype) -> int:
    """-1 if an integer lies below the range of `dtype`, 1 if above, and 0 if within."""
    lowest, largest = range_of(dtype)
    return (number > largest) - (number < lowest)


def scalar(cls: type[T], number: Number, dtype: dtypes.dtype) -> T:
    """A 0-d tensor of a number from `as_number`, by the rules of a cast."""
    tensor = blank(cls, dense(()), dtype)
    if (word := as_word(number)) is not None:
        engine.copy(tensor, word)
    else:
        exact = np.array(number, np.uint64 if isinstance(number, int) else np.complex128)
        engine.copy(tensor, from_array(TensorBase, exact))
    return tensor


def check_zero_dimensional(value: TensorBase) -> None:
    if value._layout.shape:
        raise refusal(RuntimeError, f"expected a number or a 0-d tensor, got shape {value._layout.shape}")


def fill_value(value: Any, target: TensorBase, *, may_overflow: bool = False) -> engine.Input:
    """What to broadcast into `target` for a number or a 0-d tensor."""
    if isinstance(value, TensorBase):
        check_zero_dimensional(value)
        dtypes.warn_if_discarding(value._dtype, target._dtype)
        return value
    number = as_number(value)
    check_fits(number, target._dtype, may_overflow=may_overflow or target._layout.numel == 1)
    word = as_word(number)
    return scalar(TensorBase, number, target._dtype) if word is None else word
