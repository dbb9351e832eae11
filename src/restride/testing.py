"""Assertions for tests of code that uses tensors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from . import dtypes
from .base import TensorBase
from .ops.creation.data import as_tensor
from .ops.rules.promotion import promote_types
from .ops.rules.scalars import Number
from .support.errors import refusal
from .tensor_class import Tensor

__all__ = ["assert_close"]

_TOLERANCES = {
    dtypes.float16: (1e-3, 1e-5), dtypes.bfloat16: (1.6e-2, 1e-5), dtypes.float32: (1.3e-6, 1e-5),
    dtypes.complex64: (1.3e-6, 1e-5), dtypes.float64: (1e-7, 1e-7), dtypes.complex128: (1e-7, 1e-7),
}  # fmt: skip
"""PyTorch's `rtol` and `atol`. Other dtypes must be equal."""


def assert_close(
    actual: object,
    expected: object,
    *,
    allow_subclasses: bool = True,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_layout: bool = True,
    check_stride: bool = False,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Raise `AssertionError` unless tensors, arrays, numbers, or sequences or mappings of them, are `isclose`.

    Without `rtol` and `atol`, the tolerances are PyTorch's for the dtype.
    """
    if (rtol is None) != (atol is None):
        raise refusal(ValueError, f"give both rtol and atol, or neither; got {rtol} and {atol}")
    tolerances = None if rtol is None or atol is None else (rtol, atol)
    for place, ours, wanted in _pairs(actual, expected, ""):
        first, second = _as_tensors(ours, wanted, allow_subclasses)
        for name, is_checked, own, other in [
            ("shapes", True, first.shape, second.shape),
            ("devices", check_device, first.device, second.device),
            ("dtypes", check_dtype, first.dtype, second.dtype),
            ("strides", check_stride, first.stride(), second.stride()),
        ]:
            if is_checked and own != other:
                raise _failure(f"the {name}{place} differ: {own} and {other}", msg)
        if complaint := _mismatch(first.cpu(), second.cpu(), tolerances, equal_nan):
            raise _failure(f"the values{place} differ: {complaint}", msg)


def _pairs(actual: Any, expected: Any, place: str) -> Iterator[tuple[str, Any, Any]]:
    both = actual, expected
    if all(isinstance(side, Sequence) and not isinstance(side, str) for side in both):
        actual, expected = (dict(enumerate(side)) for side in both)
    elif not all(isinstance(side, Mapping) for side in both):
        yield place, actual, expected
        return
    if actual.keys() != expected.keys():
        raise refusal(AssertionError, f"only one side{place} has the entries {actual.keys() ^ expected.keys()}")
    for key in actual:
        if actual[key] is not None or expected[key] is not None:
            yield from _pairs(actual[key], expected[key], f"{place or ' at '}[{key!r}]")


def _as_tensors(actual: Any, expected: Any, allow_subclasses: bool) -> list[Tensor]:
    both = actual, expected
    if all(isinstance(side, Number | np.number | np.bool_) for side in both):
        return [as_tensor(np.asarray(side)) for side in both]
    is_related = isinstance(actual, type(expected)) or isinstance(expected, type(actual))
    if not (
        isinstance(actual, TensorBase | np.ndarray)
        and (is_related if allow_subclasses else type(actual) is type(expected))
    ):
        raise refusal(TypeError, f"cannot compare {type(actual).__name__} with {type(expected).__name__}")
    return [as_tensor(side) for side in both]


def _mismatch(first: Tensor, second: Tensor, tolerances: Sequence[float] | None, equal_nan: bool) -> str | None:
    rtol, atol = tolerances or map(max, *(_TOLERANCES.get(side.dtype, (0, 0)) for side in (first, second)))
    dtype = promote_types(first.dtype, second.dtype)
    if not len(wrong := (~first.to(dtype).isclose(second.to(dtype), rtol, atol, equal_nan)).nonzero()):
        return None
    index = tuple(wrong[0].tolist())
    return (
        f"{len(wrong)} of {first.numel()} lie beyond rtol={rtol} and atol={atol}; "
        f"the first, at {index}, is {first[index].item()} and should be {second[index].item()}"
    )


def _failure(complaint: str, msg: str | Callable[[str], str] | None) -> AssertionError:
    if msg is None:
        return refusal(AssertionError, complaint)
    return AssertionError(msg(complaint) if callable(msg) else msg)
