"""The protocols through which NumPy, its ufuncs and other libraries take a tensor."""

import dis
import sys
from types import FrameType
from typing import Any

import numpy as np

from .. import dtypes, engine
from ..base import TensorBase
from ..errors import refusal
from ..numpy_views import Array, adopt, lent_array
from .array_likes import is_masked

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
_OPERATORS = dis.opmap["BINARY_OP"], dis.opmap["COMPARE_OP"]


def array_interface(self: TensorBase) -> dict[str, Any]:
    """NumPy's array interface. It always gives strides, or Pillow would ask for a buffer, which needs Python 3.12."""
    array = _in_numpy_dtype(self, AttributeError)
    self._storage._lend()
    return array.__array_interface__ | {"strides": array.strides}


def buffer(self: TensorBase, flags: int, /) -> memoryview:
    """The buffer protocol, from Python 3.12 on. Python checks `flags` against the result."""
    return _in_numpy_dtype(self, BufferError).data


def _in_numpy_dtype(tensor: TensorBase, error: type[Exception]) -> Array:
    """These protocols outrank `__array__`, and would turn the dtypes of ml_dtypes into bytes without a meaning."""
    if tensor._dtype in dtypes.BITS_OF:
        raise refusal(error, f"this protocol cannot describe {tensor._dtype}; use numpy(), or cast the tensor")
    return lent_array(tensor)


def array_wrap(self: TensorBase, array: Any, context: object = None, return_scalar: bool = False) -> Any:
    """NumPy's `__array_wrap__` protocol: what it computes from a tensor is a tensor, if a tensor can hold it."""
    is_plain = type(array) is np.ndarray or isinstance(array, np.generic)
    return adopt(type(self), np.asarray(array)) if is_plain and dtypes.from_numpy_dtype(array.dtype) else array


def array_ufunc(self: TensorBase, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
    """NumPy's `__array_ufunc__` protocol. An operator follows PyTorch's rules, and a ufunc NumPy's.

    NumPy turns `array * tensor` into `np.multiply(array, tensor)`, so only the caller's instruction tells them apart.
    `__array_priority__` would be simpler, but with it `array += tensor` leaves the array unchanged.
    """
    is_operator = (
        method == "__call__" and not keywords and ufunc in _REFLECTED and _is_at_operator(sys._getframe().f_back)
    )
    if is_operator and isinstance(inputs[0], np.ndarray | np.generic) and not is_masked(inputs[0]):
        return getattr(self, _REFLECTED[ufunc])(inputs[0])
    outs = keywords.get("out", (None,) * ufunc.nout)
    for target in inputs[:1] if method == "at" else outs:
        if isinstance(target, TensorBase):
            engine.check_writable(target)
    results = getattr(ufunc, method)(*_unwrap(inputs), **{name: _unwrap(value) for name, value in keywords.items()})
    pairs = zip(results if ufunc.nout > 1 else [results], outs)
    wrapped = tuple(array_wrap(self, result) if out is None else out for result, out in pairs)
    return wrapped if ufunc.nout > 1 else wrapped[0]


def _is_at_operator(frame: FrameType | None) -> bool:
    return frame is not None and frame.f_code.co_code[frame.f_lasti] in _OPERATORS


def _unwrap(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_unwrap, value))
    return lent_array(value) if isinstance(value, TensorBase) else value
