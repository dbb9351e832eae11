"""The names of PyTorch's that a pickle may use, and what restride builds in their place."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ... import dtypes, scope
from ...base import checked_tensor
from ...interop.numpy_views import adopt, as_bits
from ...layout import Size, dense, memory_format, strided
from ...ops.reduce.extrema import MinAndMax
from ...ops.reduce.reduction import ValuesAndIndices
from ...ops.views.reinterpret import imag, real
from ...pickling import FORMER_PATHS
from ...storage import TypedStorage, UntypedStorage, over_buffer
from ...support.errors import PACKAGE
from ...tensor_class import Tensor
from ..limits import EXTENTS, are_extents
from .numpy_objects import numpy_vocabulary
from .placeholder import Placeholder
from .python_objects import python_vocabulary
from .storages import STORAGE_CLASSES, STORED_DTYPES, parse_reference
from .unpickler import Unpickler
from .vocabulary import Budget, Vocabulary, as_text, expect, name_of

_CONSTANTS = {
    **{f"torch.{name}": dtype for name, dtype in dtypes.BY_NAME.items()},
    **{f"torch.{format.name}": format for format in memory_format},
}
_GIVE_VALUES_AND_INDICES = "max min sort topk median nanmedian mode kthvalue cummax cummin"
_PAIRS = {f"return_types.{pair.__name__}": pair for pair in (ValuesAndIndices, MinAndMax)}
_PARAMETER, _VARIABLE = "torch.nn.parameter.Parameter", "torch.autograd.variable.Variable"
_EXCHANGE_PROTOCOLS = "__array", "__cuda_array_interface__", "__dlpack"
_TENSORS_NAMES = frozenset(dir(Tensor))
_TENSOR_TYPES = [
    name.replace("torch", module).replace("Storage", "Tensor")
    for name in STORAGE_CLASSES.values()
    for module in ("torch", "torch.cuda")
]


class Rebuilder:
    """Builds the object of a pickle. Autograd's state and a tensor's class are dropped.

    `fetch` gives a storage by its key, its number of bytes, and the device that it was saved from.
    """

    def __init__(self, fetch: Callable[[str, int, str], UntypedStorage]) -> None:
        self._fetch = fetch
        self._storages: dict[tuple[str, int], UntypedStorage] = {}
        self._windows: set[UntypedStorage] = set()
        self._resolved: dict[tuple[UntypedStorage, dtypes.dtype, bool, bool], UntypedStorage] = {}

    def load(self, pickled: bytes, *, allows_placeholders: bool, encoding: str = "utf-8") -> Any:
        budget = Budget(pickled)
        vocabulary = python_vocabulary(budget) | numpy_vocabulary(budget, encoding) | self._vocabulary(budget)
        unpickler = Unpickler(
            vocabulary, budget, self._storage, allows_placeholders=allows_placeholders, encoding=encoding
        )
        unpickler.check(result := unpickler.run(pickled))
        return result

    def _vocabulary(self, budget: Budget) -> Vocabulary:
        tensors: dict[str, Callable[..., Tensor]] = {
            "torch._utils._rebuild_tensor": self._tensor_v1,
            "torch._utils._rebuild_tensor_v2": self._tensor_v2,
            "torch._utils._rebuild_tensor_v3": self._tensor_v3,
            "torch._utils._rebuild_device_tensor_from_cpu_tensor": _from_cpu_tensor,
            "torch._utils._rebuild_device_tensor_from_numpy": partial(_from_array, budget),
            "torch._utils._rebuild_xla_tensor": partial(_from_array, budget),
        }
        others: dict[str, Callable[..., Any]] = {
            "torch._utils._rebuild_parameter": partial(_parameter, budget),
            "torch._utils._rebuild_parameter_with_state": partial(_parameter, budget),
            "torch._tensor._rebuild_from_type": partial(_of_subclass, budget, tensors),
            "torch._tensor._rebuild_from_type_v2": partial(_of_subclass, budget, tensors),
            "torch.tensor._rebuild_from_type": partial(_of_subclass, budget, tensors),
            _PARAMETER: _early_parameter,
            "torch.Size": partial(_size, budget),
            "torch.device": _device,
            "torch.serialization._get_layout": _layout,
            **{
                f"torch.return_types.{name}": partial(_pair, ValuesAndIndices)
                for name in _GIVE_VALUES_AND_INDICES.split()
            },
            "torch.return_types.aminmax": partial(_pair, MinAndMax),
            **{f"{PACKAGE}.{former}": _PAIRS[public] for former, public in FORMER_PATHS.items() if public in _PAIRS},
        }
        # The first versions made a tensor empty, and then set its state.
        finishers = dict.fromkeys([_PARAMETER, _VARIABLE, *_TENSOR_TYPES], self._tensor_from_state)
        return Vocabulary(_CONSTANTS, tensors | others, finishers, frozenset({"torch.Tensor", *STORED_DTYPES}))

    def _storage(self, saved: object) -> object:
        if isinstance(reference := parse_reference(saved), Placeholder):
            return reference
        if (record := (reference.key, reference.nbytes)) not in self._storages:
            self._storages[record] = self._fetch(*record, reference.location)
        storage = self._storages[record]
        if reference.window:
            self._windows.add(storage := over_buffer(storage._bytes()[slice(*reference.window)]))
        return _items(storage, reference.dtype).storage()

    def _tensor_from_state(self, empty: Placeholder, state: Any) -> Tensor:
        match state:
            case (Tensor() as data, _gradient, _hooks, _requires_grad, _volatile):
                return data
        return self._tensor_v1(*expect(tuple, state))

    def _tensor_v1(self, storage: Any, offset: Any, shape: Any, strides: Any) -> Tensor:
        if not expect(tuple, shape) and not len(expect(TypedStorage, storage)):  # before 0.4, no axes meant no elements
            shape, strides = (0,), (1,)
        return self._tensor_v2(storage, offset, shape, strides, False, None)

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
        if storage in self._windows:  # no version wrote both, and each window would be another copy
            raise ValueError("a tensor over a part of a storage has no flags")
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


class _Rehearsal(Rebuilder):
    """Reads a pickle that `save` has just made, whose tensors are sound and have no file yet."""

    def __init__(self) -> None:
        pass

    def _storage(self, saved: object) -> None:
        return None

    def _tensor_v2(self, *arguments: Any, **keywords: Any) -> Any:
        return Tensor()

    _tensor_v3 = _tensor_v2


def rehearse(pickled: bytes) -> None:
    """Raise what `load` would, under `weights_only=False`."""
    _Rehearsal().load(pickled, allows_placeholders=True)


def _items(storage: UntypedStorage, dtype: dtypes.dtype) -> Tensor:
    return checked_tensor(Tensor, storage, dense((storage.nbytes() // dtype.itemsize,)), 0, dtype)


def _negate(tensor: Tensor) -> None:
    bits = as_bits(tensor)
    if tensor.dtype.is_floating_point:
        bits ^= 1 << (8 * tensor.itemsize - 1)
    else:
        np.negative(bits, out=bits)


def is_reserved(name: str) -> bool:
    """Whether other code would trust a tensor's attribute of this name, as NumPy does an address."""
    is_special = name.startswith("__") and name.endswith("__")
    return is_special and (name.startswith(_EXCHANGE_PROTOCOLS) or name in _TENSORS_NAMES)


def _with_state(budget: Budget, tensor: Tensor, state: Any) -> Tensor:
    """The state is attributes, those and slots, or whatever a subclass's `__getstate__` made."""
    parts = state if isinstance(state, tuple) and len(state) == 2 else (state,)
    if not all(isinstance(part, dict | None) for part in parts):
        parts = ({"state": state},)
    for attributes in filter(None, parts):
        budget.pay_for_keys(attributes)
        named = {as_text(name): value for name, value in attributes.items()}
        vars(tensor).update({name: value for name, value in named.items() if not is_reserved(name)})
    return tensor


def _parameter(budget: Budget, data: Any, requires_grad: Any, hooks: Any, state: Any = None) -> Tensor:
    return _with_state(budget, expect(Tensor, data), state)


def _early_parameter(data: Any = None, requires_grad: Any = True) -> Tensor | Placeholder:
    """Version 0.4 passes the data. Those before it set it as the state."""
    return Placeholder(_PARAMETER, ()) if data is None else expect(Tensor, data)


def _of_subclass(
    budget: Budget, rebuilders: dict[str, Callable[..., Tensor]], function: Any, cls: Any, arguments: Any, state: Any
) -> Tensor:
    if (rebuild := rebuilders.get(name_of(function) or "")) is None:
        raise TypeError("expected a function that rebuilds a dense tensor")
    return _with_state(budget, rebuild(*expect(tuple, arguments)), state)


def _from_cpu_tensor(data: Any, dtype: Any, device: Any, requires_grad: Any) -> Tensor:
    """A device without storages, such as a TPU, saves a copy of its tensor."""
    if (tensor := expect(Tensor, data)).dtype is not dtype:
        raise TypeError("expected a tensor of the given dtype")
    return tensor


def _from_array(budget: Budget, data: Any, dtype: Any, device: Any, requires_grad: Any) -> Tensor:
    """Such a device once saved an array instead, with bfloat16 widened."""
    budget.spend(expect(np.ndarray, data).size * (data.itemsize + expect(dtypes.dtype, dtype).itemsize))
    return adopt(Tensor, data).to(dtype)


def _size(budget: Budget, sizes: Any) -> Size:
    budget.pay_for_keys(expect(tuple, sizes))
    return Size(expect(int, size) for size in sizes)


def _device(name: Any, index: Any = None) -> scope.device:
    """Of any type, since a plug-in of PyTorch's can add one, such as "npu"."""
    spelling = as_text(name) if index is None else f"{as_text(name)}:{expect(int, index)}"
    if not (match := re.fullmatch(r"([A-Za-z_]{1,40})(?::([0-9]{1,9}))?", spelling)):
        raise TypeError(f"expected the name of a device, got {spelling!r:.60}")
    vars(device := scope.device()).update(type=match[1], index=match[2] and int(match[2]))
    return device


def _layout(name: Any) -> scope.StorageScheme:
    if as_text(name) != "torch.strided":
        raise TypeError(f"restride has no layout {name!r:.40}")
    return scope.strided


def _pair(kind: Callable[..., Any], fields: Any, hidden_fields: Any) -> Any:
    return kind(*expect(tuple, fields))
