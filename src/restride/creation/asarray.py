"""The Array API's way to make a tensor."""

from typing import Any

from .. import dtypes
from ..base import pointer
from ..errors import refusal
from ..scope import check_placement
from ..tensor_class import Tensor
from .data import as_tensor, frombuffer


def asarray(
    obj: Any, *, dtype: Any = None, device: Any = None, copy: bool | None = None, requires_grad: bool | None = None
) -> Tensor:
    """`as_tensor`, where `copy` can insist on a copy or on none. As in PyTorch, a bare buffer is read as `dtype`."""
    check_placement(None, bool(requires_grad))
    is_array = hasattr(obj, "__array__") or hasattr(obj, "__dlpack__")
    if not is_array and _is_buffer(obj):
        obj, is_array = frombuffer(obj, dtype=dtypes.get_default_dtype() if dtype is None else dtype), True
    result = as_tensor(obj, dtype, device)
    if copy is False and not (is_array and _shares(result, as_tensor(obj))):
        raise refusal(ValueError, f"copy=False, but {type(obj).__name__} cannot be shared as {result.dtype}")
    return result.clone() if copy else result


def _shares(first: Tensor, second: Tensor) -> bool:
    """Two imports of one array lie at one address only if neither is a copy."""
    return first.dtype is second.dtype and (pointer(first) == pointer(second) or not first.numel())


def _is_buffer(obj: Any) -> bool:
    try:
        memoryview(obj).release()
    except TypeError:
        return False
    return True
