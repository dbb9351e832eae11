"""Pickle tensors under PyTorch's names, without importing it."""

import io
import pickle
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any, NoReturn

from ... import dtypes, scope
from ...base import TensorBase, assemble
from ...layout import Size, dense, memory_format
from ...ops.reduce.extrema import MinAndMax
from ...ops.reduce.reduction import ValuesAndIndices
from ...ops.views.reinterpret import storage as typed_storage
from ...pickling import own_state
from ...storage import TypedStorage, UntypedStorage
from ...support.errors import refusal
from ..limits import MAX_HEADER_BYTES, MAX_NESTING
from .reader import is_reserved, rehearse
from .storages import STORAGE_CLASSES, UNTYPED_STORAGE

_RETURN_TYPES = {ValuesAndIndices: "torch.return_types.max", MinAndMax: "torch.return_types.aminmax"}


class _Refused(Exception):
    """The arguments of a `refusal`, which from under pickle's frames could not tell what the user called."""


@dataclass
class _Name:
    """A dotted name that only the reader will look up."""

    dotted: str

    def __call__(self) -> NoReturn:
        raise TypeError(f"{self.dotted} is callable only so that pickle takes it for a constructor")


@dataclass
class _Record:
    """A storage in the file, which holds `items` in row-major order."""

    key: str
    items: TensorBase


class _Pickler(pickle._Pickler):  # the one written in C insists on importing every name that it writes
    def __init__(self, file: io.BytesIO, protocol: int) -> None:
        super().__init__(file, protocol)
        self.records: dict[object, _Record] = {}
        self._with_attributes: set[int] = set()

    def save(self, obj: Any, save_persistent_id: bool = True) -> None:
        if isinstance(obj, dtypes.dtype):
            obj = _Name(f"torch.{obj._name}")
        elif isinstance(obj, memory_format):
            obj = _Name(f"torch.{obj.name}")
        if isinstance(obj, _Name):
            module, _, name = obj.dotted.rpartition(".")
            self.write(pickle.GLOBAL + f"{module}\n{name}\n".encode())  # type: ignore[attr-defined]
        else:
            super().save(obj, save_persistent_id)  # type: ignore[misc]

    def persistent_id(self, obj: Any) -> Any:
        if isinstance(obj, UntypedStorage):
            obj = typed_storage(assemble(TensorBase, obj, dense((0,)), 0, dtypes.uint8))
        if isinstance(obj, TypedStorage):
            obj = self._shared_record(obj)
        if not isinstance(obj, _Record):
            return None
        if storage_class := STORAGE_CLASSES.get(obj.items.dtype):
            return "storage", _Name(storage_class), obj.key, "cpu", obj.items._layout.numel
        return "storage", _Name(UNTYPED_STORAGE), obj.key, "cpu", obj.items.nbytes

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, TensorBase):
            rebuild, arguments = self._reduce_tensor(obj)
            if not (attributes := own_state(obj)):
                return rebuild, arguments
            self._check_attributes(obj)
            return _Name("torch._tensor._rebuild_from_type_v2"), (rebuild, _Name("torch.Tensor"), arguments, attributes)
        if isinstance(obj, Size):
            return _Name("torch.Size"), (tuple(obj),)
        if isinstance(obj, scope.device):
            return _Name("torch.device"), (obj.type,) if obj.index is None else (obj.type, obj.index)
        if obj is scope.strided:
            return _Name("torch.serialization._get_layout"), ("torch.strided",)
        if type(obj) in _RETURN_TYPES:
            return _Name(_RETURN_TYPES[type(obj)]), (tuple(obj), {})
        if type(obj).__module__.partition(".")[0] == "torch" and hasattr(obj, "data_ptr"):
            raise _Refused(TypeError, "expected restride's tensors, got one of PyTorch's; convert it with as_tensor")
        return NotImplemented

    def _check_attributes(self, tensor: TensorBase) -> None:
        names = list(getattr(tensor, "__dict__", ()))
        if reserved := next(filter(is_reserved, names), None):
            raise _Refused(ValueError, f"a tensor's attribute cannot have the reserved name {reserved!r:.80}")
        # They are arguments of the call that makes the tensor. Once that is written, pickle does not ask again.
        if id(tensor) in self._with_attributes:
            raise _Refused(ValueError, f"a tensor's attributes cannot lead back to it, but one of {names!r:.200} does")
        self._with_attributes.add(id(tensor))

    def _reduce_tensor(self, tensor: TensorBase) -> tuple[_Name, tuple[Any, ...]]:
        layout, offset = tensor._layout, tensor._offset
        if layout.numel and min(layout.strides, default=0) >= 0:
            record = self._shared_record(typed_storage(tensor))
        else:  # PyTorch has no negative strides, and an empty view needs none of its storage
            record, layout, offset = self._record(id(tensor), tensor), dense(layout.shape), 0
        arguments: tuple[Any, ...] = record, offset, layout.shape, layout.strides, False, OrderedDict()
        if tensor.dtype in STORAGE_CLASSES:
            return _Name("torch._utils._rebuild_tensor_v2"), arguments
        return _Name("torch._utils._rebuild_tensor_v3"), (*arguments, tensor.dtype)

    def _shared_record(self, storage: TypedStorage) -> _Record:
        memory = storage.untyped()
        address = memory._address if memory.device is scope.CPU else memory.data_ptr()
        # PyTorch reads a record as one dtype only.
        return self._record((memory.device, address, storage.nbytes(), storage.dtype), storage._items)

    def _record(self, identity: object, items: TensorBase) -> _Record:
        return self.records.setdefault(identity, _Record(str(len(self.records)), items))


def pickle_checkpoint(obj: object, protocol: int) -> tuple[bytes, dict[str, TensorBase]]:
    """The pickle, and the contents of each storage that it refers to. What `load` could not read is refused."""
    pickler = _Pickler(file := io.BytesIO(), protocol)
    try:
        pickler.dump(obj)
    except _Refused as refused:
        raise refusal(*refused.args) from None
    except RecursionError:
        raise refusal(ValueError, f"the object nests too deeply to pickle, and the limit is {MAX_NESTING}") from None
    if len(pickled := file.getvalue()) > MAX_HEADER_BYTES:
        raise refusal(
            ValueError,
            f"the pickle would take {len(pickled)} bytes, and the limit is {MAX_HEADER_BYTES}; "
            "tensors lie outside it, so save large arrays as tensors",
        )
    try:
        rehearse(pickled)
    except pickle.UnpicklingError as error:
        raise ValueError(f"{error}, so the file would not load") from None
    return pickled, {record.key: record.items for record in pickler.records.values()}
