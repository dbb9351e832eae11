"""NumPy's functions on tensors.

Left alone, NumPy calls a tensor's methods, and `nonzero`, `size` and others mean something else there. So a function
gets arrays over the tensors' memory and gives what it gives for those, unless a table below says more.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

import numpy as np

from .. import dtypes, engine
from ..base import TensorBase
from .array_likes import is_masked
from .numpy_protocols import array_wrap
from .numpy_views import lent_array

_Function = Callable[..., Any]

_TAKE_TENSORS: set[_Function] = {
    np.ndim, np.shape, np.real, np.flip, np.swapaxes, np.trim_zeros,
    np.split, np.array_split, np.hsplit, np.vsplit, np.dsplit,
    np.apply_along_axis, np.delete, np.insert, np.diagflat, np.ediff1d, np.linspace, np.logspace,
    np.fix, np.isneginf, np.isposinf, np.ptp, np.diff, np.histogramdd,
    np.linalg.cholesky, np.linalg.eig, np.linalg.eigh, np.linalg.inv, np.linalg.lstsq, np.linalg.matmul,
    np.linalg.pinv, np.linalg.qr, np.linalg.solve, np.linalg.svd, np.linalg.vecdot,
}  # fmt: skip
"""These only index their arguments, or go through the protocols in `numpy_protocols`."""

_EVERY = frozenset(dtypes.BY_NAME.values())
_FLOATS = frozenset(of for of in _EVERY if of._format.is_inexact)
_UNSIGNED = frozenset(of for of in _EVERY if of._format.kind == "uint")
_PREFER_METHOD: dict[_Function, frozenset[dtypes.dtype]] = {
    **dict.fromkeys([np.sum, np.prod, np.cumsum], _EVERY - _UNSIGNED),  # the methods give int64
    **dict.fromkeys([np.all, np.any], _EVERY - {dtypes.uint8}),  # the methods give uint8
    **dict.fromkeys([np.mean, np.var, np.std, np.clip, np.round, np.around], _FLOATS),
    **dict.fromkeys([np.max, np.min, np.amax, np.amin, np.argmax, np.argmin], _EVERY),
}
"""The dtypes for which a tensor's method means the same. It is the better one: NumPy's bfloat16 sum stalls at 256."""

_GIVE_TENSORS: set[_Function] = {
    *_PREFER_METHOD, np.cumprod, np.argsort, np.argpartition, np.searchsorted,
    np.reshape, np.squeeze, np.transpose, np.moveaxis, np.rollaxis, np.imag,
    np.take, np.take_along_axis, np.choose, np.compress, np.repeat,
}  # fmt: skip
"""The result is a tensor if the array that they work on is one."""
_SUBJECTS = "a", "arr", "val"  # NumPy's names for that array


class ArrayFunction:
    """`array_function`, shown on the class alone, which is where NumPy looks.

    xarray looks on the instance, and would then keep a tensor as if it had all of an `ndarray`'s methods.
    """

    def __get__(self, instance: object, owner: type) -> _Function:
        if instance is not None:
            raise AttributeError("__array_function__")
        return array_function


def array_function(
    self: TensorBase, function: _Function, types: Collection[type], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """NumPy's `__array_function__` protocol."""
    is_ours = all(issubclass(cls, TensorBase) or _is_plain(cls) for cls in types)
    implementation = getattr(function, "_implementation", function)  # the function without this dispatch
    if is_ours and function in _TAKE_TENSORS:
        return implementation(*arguments, **keywords)
    subject = self if function is np.clip else _argument(arguments, keywords, int(function is np.compress), *_SUBJECTS)
    if is_ours and _suits_method(function, subject, arguments, keywords):
        with suppress(TypeError, RuntimeError, IndexError):  # a refusal has written nothing, and NumPy may know how
            return implementation(*arguments, **keywords)
    if isinstance(out := keywords.get("out"), TensorBase):
        engine.check_writable(out)
    found: list[TensorBase] = []
    arrays, named = _unwrapped(arguments, found), {name: _unwrapped(value, found) for name, value in keywords.items()}
    # Another library's array gets its turn, now that it meets only arrays.
    result = (function if found and not is_ours else implementation)(*arrays, **named)
    for given, array in (out, named.get("out")), *zip(arguments[1:], arrays[1:]):
        if array is result and isinstance(array, np.ndarray):  # `out`, by name or by position
            return given
    return array_wrap(subject, result) if function in _GIVE_TENSORS and isinstance(subject, TensorBase) else result


def _is_plain(cls: Any) -> bool:
    return cls.__array_function__ is np.ndarray.__array_function__


def _argument(arguments: tuple[Any, ...], keywords: dict[str, Any], position: int, *names: str) -> Any:
    if position < len(arguments):
        return arguments[position]
    return next((keywords[name] for name in names if name in keywords), None)


def _suits_method(function: _Function, subject: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    """A method would drop a mask, read `axis=()` as all axes where NumPy means none, and promote bounds otherwise."""
    axis, given = _argument(arguments, keywords, 1, "axis"), (*arguments, *keywords.values())
    return (
        isinstance(subject, TensorBase)
        and subject._dtype in _PREFER_METHOD.get(function, ())
        and not (isinstance(axis, tuple) and not axis)
        and not any(map(is_masked, given))
        and (function is not np.clip or all(_keeps_dtype(value, subject) for value in given))
    )


def _keeps_dtype(value: Any, tensor: TensorBase) -> bool:
    is_alike = isinstance(value, TensorBase) and value._dtype is tensor._dtype
    return is_alike or value is None or type(value) in (int, float)


def _unwrapped(value: Any, found: list[TensorBase]) -> Any:
    """`value` with arrays for its tensors, which are added to `found`."""
    if isinstance(value, TensorBase):
        found.append(value)
        return lent_array(value)
    if type(value) in (list, tuple):
        return type(value)([_unwrapped(entry, found) for entry in value])
    return value
