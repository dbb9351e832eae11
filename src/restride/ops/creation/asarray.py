"""The Array API's way to make a tensor."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ... import dtypes
from ...base import pointer
from ...dtypes import DTypeLike
from ...scope import DeviceLike, check_placement
from ...storage import Buffer
from ...support.errors import refusal
from .data import as_tensor, frombuffer
from .nested import Data

if TYPE_CHECKING:
    from ...tensor_class import Tensor


def asarray(
    obj: Data | Buffer,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    requires_grad: bool | None = None,
) -> Tensor:
    """`as_tensor`, where `copy` can insist on a copy or on none. As in PyTorch, a bare buffer is read as `dtype`."""
    check_placement(None, bool(requires_grad))
    is_array = hasattr(obj, "__array__") or hasattr(obj, "__dlpack__")
    data: Any = obj
    if not is_array and _is_buffer(data):
        data, is_array = frombuffer(data, dtype=dtypes.get_default_dtype() if dtype is None else dtype), True
    result = as_tensor(data, dtype, device)
    if copy is False and not (is_array and _shares(result, as_tensor(data))):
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
