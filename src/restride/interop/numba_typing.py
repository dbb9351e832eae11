"""A tensor as an argument of a user's own `numba.njit` function, where it is an array over the same memory."""

from typing import Any

from numba import types
from numba.extending import lower_cast, models, register_model, typeof_impl, unbox

from ..base import TensorBase
from .numpy_views import lent_array


class TensorAsArray(types.Array):  # type: ignore[misc]
    """An array in all but how it is unboxed."""

    def __init__(self, array: Any) -> None:
        super().__init__(array.dtype, array.ndim, array.layout, readonly=not array.mutable, name=f"tensor as {array}")


def _type_of(tensor: TensorBase, context: Any) -> TensorAsArray:
    return TensorAsArray(typeof_impl(lent_array(tensor), context))


def _unbox(array_type: TensorAsArray, tensor: Any, context: Any) -> Any:
    """Emit `tensor.__array__()`, and unbox that. The native array holds on to it."""
    python = context.pyapi
    array = python.call_method(tensor, "__array__")
    with context.builder.if_then(python.c_api_error(), likely=False):
        context.builder.ret(python.get_null_object())
    native = context.unbox(array_type.copy(), array)
    python.decref(array)
    return native


def teach_numba() -> None:
    """This only fills Numba's tables, and compiles nothing."""
    typeof_impl.register(TensorBase)(_type_of)
    register_model(TensorAsArray)(models.ArrayModel)
    unbox(TensorAsArray)(_unbox)
    lower_cast(TensorAsArray, types.Array)(lambda _context, _builder, _source, _target, array: array)
