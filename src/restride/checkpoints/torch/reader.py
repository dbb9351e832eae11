"""The names of PyTorch's that a pickle may use, and what restride builds in their place."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ... import dtypes, scope
from ...base import checked_tensor
from ...errors import refusal
from ...layout import MAX_RANK, Size, dense, strided
from ...numpy_views import as_bits
from ...ops.views.reinterpret import imag, real
from ...storage import TypedStorage, UntypedStorage
from ...tensor_class import Tensor
from ..limits import EXTENTS, are_extents
from .archive import ArchiveReader
from .unpickler import Global, Unpickler, expect

UNTYPED_STORAGE = "torch.storage.UntypedStorage"
_NEWER_DTYPES = dtypes.uint16, dtypes.uint32, dtypes.uint64, dtypes.float8_e4m3fn, dtypes.float8_e5m2
STORAGE_CLASSES = {
    dtype: dtype._legacy_name.replace("restride", "torch").replace("Tensor", "Storage")
    for dtype in dtypes.BY_NAME.values()
    if dtype not in _NEWER_DTYPES
}
"""Such as `torch.FloatStorage`. The newer dtypes have no class, and lie in untyped storages."""

_STORED_DTYPES = {name: dtype for dtype, name in STORAGE_CLASSES.items()} | {UNTYPED_STORAGE: dtypes.uint8}


class Rebuilder:
    """Builds the object that an archive holds. Autograd's state, and a tensor's Python attributes, are dropped."""

    def __init__(self, archive: ArchiveReader, map_location: Any) -> None:
        self._archive, self._map_location = archive, map_location
        self._storages: dict[tuple[str, int], UntypedStorage] = {}
        self._resolved: dict[tuple[UntypedStorage, dtypes.dtype, bool, bool], UntypedStorage] = {}

    def load(self) -> Any:
        constructors: dict[str, Callable[..., Any] | None] = {
            "torch._utils._rebuild_tensor_v2": self._tensor_v2,
            "torch._utils._rebuild_tensor_v3": self._tensor_v3,
            "torch._utils._rebuild_parameter": _parameter,
            "torch._utils._rebuild_parameter_with_state": _parameter,
            "torch._tensor._rebuild_from_type_v2": self._tensor_with_attributes,
            "torch.Size": _size,
            "torch.device": lambda type, index=None: scope.CPU,
            **dict.fromkeys(["torch.Tensor", *_STORED_DTYPES]),
        }
        allowed: dict[str, object] = {name: Global(name, constructor) for name, constructor in constructors.items()}
        allowed |= {f"torch.{name}": dtype for name, dtype in dtypes.BY_NAME.items()}
        return Unpickler(self._archive.read("data.pkl"), allowed, self._storage).load()

    def _storage(self, reference: object) -> TypedStorage:
        match reference:
            case ("storage", Global(name), str(key), str(location), int(count)) if are_extents([count]):
                dtype = _STORED_DTYPES[name]
                record = key, count * dtype.itemsize
                if record not in self._storages:
                    self._storages[record] = self._place(self._archive.storage(*record), location)
                return _items(self._storages[record], dtype).storage()
        raise ValueError("expected a reference to a storage")

    def _place(self, storage: UntypedStorage, location: str) -> UntypedStorage:
        if isinstance(self._map_location, Mapping):
            scope.check_placement(self._map_location.get(location))
        elif callable(self._map_location) and (placed := self._map_location(storage, location)) is not None:
            if not isinstance(placed, UntypedStorage):
                raise refusal(RuntimeError, f"map_location must return a storage or None, got {type(placed).__name__}")
            return placed
        return storage

    def _tensor_v2(
        self, storage: Any, offset: Any, shape: Any, strides: Any, requires_grad: Any, hooks: Any, flags: Any = None
    ) -> Tensor:
        dtype = expect(TypedStorage, storage).dtype
        return self._tensor_v3(storage, offset, shape, strides, requires_grad, hooks, dtype, flags)

    def _tensor_v3(
        self,
        storage: Any,
        offset: Any,
        shape: Any,
        strides: Any,
        requires_grad: Any,
        hooks: Any,
        dtype: Any,
        flags: Any = None,
    ) -> Tensor:
        if not (are_extents([offset]) and are_extents(shape) and are_extents(strides) and len(shape) == len(strides)):
            raise ValueError(f"a tensor needs an offset, and a shape and strides of one length: {EXTENTS}")
        memory, dtype = expect(TypedStorage, storage).untyped(), expect(dtypes.dtype, dtype)
        if flags is not None:
            memory = self._resolve(memory, dtype, expect(dict, flags))
        return checked_tensor(Tensor, memory, strided(shape, strides), offset, dtype)

    def _resolve(self, storage: UntypedStorage, dtype: dtypes.dtype, flags: dict[Any, Any]) -> UntypedStorage:
        """PyTorch conjugates and negates lazily. Doing it to the storage keeps the strides, and bounds the memory."""
        if not flags.keys() <= {"conj", "neg"}:
            raise ValueError("a tensor's only flags are conj and neg")
        conjugate, negate = flags.get("conj") is True and dtype.is_complex, flags.get("neg") is True
        if not (conjugate or negate):
            return storage
        if (key := (storage, dtype, conjugate, negate)) not in self._resolved:
            items = _items(storage, dtype).clone()
            if negate:
                _negate(real(items))
            if dtype.is_complex and negate != conjugate:
                _negate(imag(items))
            self._resolved[key] = items._storage
        return self._resolved[key]

    def _tensor_with_attributes(self, function: Any, cls: Any, arguments: Any, attributes: Any) -> Tensor:
        rebuild = expect(Global, function).constructor
        if rebuild is None or rebuild not in (self._tensor_v2, self._tensor_v3):
            raise ValueError(f"{function.name} does not rebuild a tensor")
        return expect(Tensor, rebuild(*expect(tuple, arguments)))


def _items(storage: UntypedStorage, dtype: dtypes.dtype) -> Tensor:
    return checked_tensor(Tensor, storage, dense((storage.nbytes() // dtype.itemsize,)), 0, dtype)


def _negate(tensor: Tensor) -> None:
    bits = as_bits(tensor)
    if tensor.dtype.is_floating_point:
        bits ^= 1 << (8 * tensor.itemsize - 1)
    else:
        np.negative(bits, out=bits)


def _parameter(data: Any, requires_grad: Any, hooks: Any, attributes: Any = None) -> Tensor:
    return expect(Tensor, data)


def _size(sizes: Any) -> Size:
    if len(expect(tuple, sizes)) > MAX_RANK:
        raise ValueError(f"a Size holds at most {MAX_RANK} integers, got {len(sizes)}")
    return Size(expect(int, size) for size in sizes)
