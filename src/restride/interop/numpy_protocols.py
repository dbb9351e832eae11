"""The protocols through which NumPy's functions take a tensor."""

from typing import Any

import numpy as np

from .. import dtypes, engine
from ..base import TensorBase
from ..numpy_views import adopt, as_array

_REFLECTED: dict[np.ufunc, str] = {
    np.add: "__radd__",
    np.subtract: "__rsub__",
    np.multiply: "__rmul__",
    np.true_divide: "__rtruediv__",
    np.floor_divide: "__rfloordiv__",
    np.remainder: "__rmod__",
    np.power: "__rpow__",
    np.bitwise_and: "__rand__",
    np.bitwise_or: "__ror__",
    np.bitwise_xor: "__rxor__",
    np.left_shift: "__rlshift__",
    np.right_shift: "__rrshift__",
    np.equal: "__eq__",
    np.not_equal: "__ne__",
    np.less: "__gt__",
    np.less_equal: "__ge__",
    np.greater: "__lt__",
    np.greater_equal: "__le__",
}
"""The ufuncs that NumPy calls for `array + tensor` and its kin, and the tensor's operators that answer them."""


def array_wrap(self: TensorBase, array: Any, context: object = None, return_scalar: bool = False) -> Any:
    """NumPy's `__array_wrap__` protocol: what it computes from a tensor is a tensor, if a tensor can hold it."""
    is_plain = type(array) is np.ndarray or isinstance(array, np.generic)
    return adopt(type(self), np.asarray(array)) if is_plain and dtypes.from_numpy_dtype(array.dtype) else array


def array_ufunc(self: TensorBase, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
    """NumPy's `__array_ufunc__` protocol. A ufunc follows NumPy's rules, and an operator follows PyTorch's.

    `__array_priority__` would be simpler, but with it `array += tensor` leaves the array unchanged.
    """
    if method == "__call__" and not keywords and ufunc in _REFLECTED and isinstance(inputs[0], np.ndarray | np.generic):
        return getattr(self, _REFLECTED[ufunc])(inputs[0])
    outs = keywords.get("out", (None,) * ufunc.nout)
    for target in inputs[:1] if method == "at" else outs:
        if isinstance(target, TensorBase):
            engine.check_writable(target)
    results = getattr(ufunc, method)(*_unwrap(inputs), **{name: _unwrap(value) for name, value in keywords.items()})
    pairs = zip(results if ufunc.nout > 1 else [results], outs)
    wrapped = tuple(array_wrap(self, result) if out is None else out for result, out in pairs)
    return wrapped if ufunc.nout > 1 else wrapped[0]


def _unwrap(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_unwrap, value))
    return as_array(value) if isinstance(value, TensorBase) else value
