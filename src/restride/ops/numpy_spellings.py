"""NumPy's names for things, and the protocols through which its functions take a tensor."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from .. import dtypes, engine
from ..arrays import Array, as_array, as_bits
from ..base import T, TensorBase
from .construct import construct
from .copies import cast, contiguous
from .pointwise import operators

_REFLECTED: dict[np.ufunc, Callable[[Any, Any], Any]] = {
    np.add: operators.add,
    np.subtract: operators.rsub,
    np.multiply: operators.mul,
    np.true_divide: operators.rtruediv,
    np.floor_divide: operators.rfloordiv,
    np.remainder: operators.rmod,
    np.power: operators.rpow,
    np.bitwise_and: operators.and_,
    np.bitwise_or: operators.or_,
    np.bitwise_xor: operators.xor,
    np.left_shift: operators.rlshift,
    np.right_shift: operators.rrshift,
    np.equal: operators.eq,
    np.not_equal: operators.ne,
    np.less: operators.gt,
    np.less_equal: operators.ge,
    np.greater: operators.lt,
    np.greater_equal: operators.le,
}
"""The ufuncs that NumPy calls for `array + tensor` and its kin, and the tensor's operators that answer them."""


def astype(self: T, dtype: Any) -> T:
    """A copy with this dtype. Unlike `to`, it copies even if the dtype stays the same."""
    return cast(self, dtypes.as_dtype("astype", dtype), copy=True)


def tobytes(self: TensorBase, order: Literal["C", "F", "A"] = "C") -> bytes:
    """The bytes of the elements, in row-major order unless `order` names another of NumPy's."""
    return as_bits(contiguous(self) if order == "C" else self).tobytes(order)


def may_share_memory(a: TensorBase | Array, b: TensorBase | Array) -> bool:
    """Whether the address ranges of two tensors or arrays overlap. It is quick, and errs only towards yes."""
    return np.may_share_memory(_memory("may_share_memory", a), _memory("may_share_memory", b))


def shares_memory(a: TensorBase | Array, b: TensorBase | Array) -> bool:
    """Whether two tensors or arrays have a byte in common. It is exact, so unusual strides can make it slow."""
    return np.shares_memory(_memory("shares_memory", a), _memory("shares_memory", b))


def _memory(operation: str, value: object) -> Array:
    if not isinstance(value, TensorBase | np.ndarray):
        raise TypeError(f"{operation}: expected a tensor or an array, got {type(value).__name__}")
    return as_bits(value) if isinstance(value, TensorBase) else value


def array_wrap(self: TensorBase, array: Any, context: object = None, return_scalar: bool = False) -> Any:
    """NumPy's `__array_wrap__` protocol: what it computes from a tensor is a tensor, if a tensor can hold it."""
    is_plain = type(array) is np.ndarray or isinstance(array, np.generic)
    return construct("numpy", type(self), array) if is_plain and dtypes.from_numpy_dtype(array.dtype) else array


def array_ufunc(self: TensorBase, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
    """NumPy's `__array_ufunc__` protocol. A ufunc follows NumPy's rules, and an operator follows PyTorch's.

    `__array_priority__` would be simpler, but with it `array += tensor` leaves the array unchanged.
    """
    if method == "__call__" and not keywords and ufunc in _REFLECTED and isinstance(inputs[0], np.ndarray | np.generic):
        return _REFLECTED[ufunc](self, inputs[0])
    outs = keywords.get("out", (None,) * ufunc.nout)
    for target in inputs[:1] if method == "at" else outs:
        if isinstance(target, TensorBase):
            engine.check_writable(ufunc.__name__, target)
    results = getattr(ufunc, method)(*_unwrap(inputs), **{name: _unwrap(value) for name, value in keywords.items()})
    pairs = zip(results if ufunc.nout > 1 else [results], outs)
    wrapped = tuple(array_wrap(self, result) if out is None else out for result, out in pairs)
    return wrapped if ufunc.nout > 1 else wrapped[0]


def _unwrap(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_unwrap, value))
    return as_array(value) if isinstance(value, TensorBase) else value
