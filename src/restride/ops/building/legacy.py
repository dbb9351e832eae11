"""PyTorch's legacy constructor, behind `Tensor(...)` and `LongTensor(...)`."""

from typing import Any

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, blank, checked_tensor
from ...layout import Size, dense
from ...scope import check_placement
from ...storage import TypedStorage, UntypedStorage
from ..views.shapes import detach
from .construct import construct
from .factories import sized
from .nested import is_sequence


def new(cls: type[T], *arguments: Any, data: Any = None, size: Any = None, device: Any = None) -> T:
    """`Tensor(...)`, which makes float32 unless it is given a tensor to alias."""
    is_alias = len(arguments) == 1 and isinstance(arguments[0], TensorBase)
    dtype = arguments[0]._dtype if is_alias else dtypes.float32
    return new_of_dtype(cls.__name__, cls, dtype, arguments, data, size, device)


def new_of_dtype(
    operation: str, cls: type[T], dtype: dtypes.dtype, arguments: tuple[Any, ...], data: Any, size: Any, device: Any
) -> T:
    check_placement(operation, device)
    if bool(arguments) + (data is not None) + (size is not None) > 1:
        raise TypeError(f"{operation}: give data or sizes, and only once")
    if len(arguments) == 1 and not isinstance(arguments[0], Size | int | np.integer):
        data = arguments[0]
    elif data is None:
        return blank(cls, sized(operation, arguments or ((0,) if size is None else ()), size), dtype)
    if isinstance(data, TypedStorage | UntypedStorage):
        return _over_storage(operation, cls, dtype, data)
    if isinstance(data, TensorBase):
        if data._dtype is not dtype:
            raise TypeError(f"{operation}: expected a tensor of {dtype}, got {data._dtype}; cast it with `to`")
        return detach(construct(operation, cls, data))
    if not (is_sequence(data) or isinstance(data, np.ndarray) or hasattr(data, "__dlpack__")):
        raise TypeError(f"{operation}: expected a sequence or sizes, got {type(data).__name__}; use restride.tensor")
    return construct(operation, cls, data, dtype)


def _over_storage(operation: str, cls: type[T], dtype: dtypes.dtype, storage: TypedStorage | UntypedStorage) -> T:
    if isinstance(storage, TypedStorage):
        if storage.dtype is not dtype:
            raise RuntimeError(f"{operation}: expected an untyped storage or one of {dtype}, got {storage.dtype}")
        storage = storage.untyped()
    return checked_tensor(operation, cls, storage, dense(operation, (storage.nbytes() // dtype.itemsize,)), 0, dtype)
