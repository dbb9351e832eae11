"""PyTorch's legacy constructor, behind `Tensor(...)` and `LongTensor(...)`."""

from typing import Any

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, blank, checked_tensor
from ...interop.array_likes import is_array
from ...layout import Size, dense
from ...scope import DeviceLike, check_placement
from ...storage import TypedStorage, UntypedStorage
from ...support.errors import refusal
from ..views.shapes import as_subclass
from .construct import construct
from .factories import sized
from .nested import Data, is_sequence

Source = Data | TypedStorage | UntypedStorage
"""What the constructor takes: data, a storage, or sizes."""


def new(cls: type[T], *arguments: Any, data: Any = None, size: Any = None, device: DeviceLike | None = None) -> T:
    """`Tensor(...)`, which makes the default dtype unless it is given a tensor to alias."""
    is_alias = len(arguments) == 1 and isinstance(arguments[0], TensorBase)
    dtype = arguments[0]._dtype if is_alias else dtypes.get_default_dtype()
    return new_of_dtype(cls, dtype, arguments, data, size, device)


def new_of_dtype(
    cls: type[T], dtype: dtypes.dtype, arguments: tuple[Any, ...], data: Any, size: Any, device: DeviceLike | None
) -> T:
    check_placement(device)
    if bool(arguments) + (data is not None) + (size is not None) > 1:
        raise refusal(TypeError, "give data or sizes, and only once")
    if len(arguments) == 1 and not isinstance(arguments[0], Size | int | np.integer):
        data = arguments[0]
    elif data is None:
        return blank(cls, sized(arguments or ((0,) if size is None else ()), size), dtype)
    if isinstance(data, TypedStorage | UntypedStorage):
        return _over_storage(cls, dtype, data)
    if isinstance(data, TensorBase):
        if data._dtype is not dtype:
            raise refusal(TypeError, f"expected a tensor of {dtype}, got {data._dtype}; cast it with `to`")
        return as_subclass(data, cls)
    if not (is_sequence(data) or is_array(data)):
        raise refusal(TypeError, f"expected a sequence or sizes, got {type(data).__name__}; use restride.tensor")
    return construct(cls, data, dtype)


def _over_storage(cls: type[T], dtype: dtypes.dtype, storage: TypedStorage | UntypedStorage) -> T:
    if isinstance(storage, TypedStorage):
        if storage.dtype is not dtype:
            raise refusal(RuntimeError, f"expected an untyped storage or one of {dtype}, got {storage.dtype}")
        storage = storage.untyped()
    return checked_tensor(cls, storage, dense((storage.nbytes() // dtype.itemsize,)), 0, dtype)
