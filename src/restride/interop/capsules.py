"""DLPack capsules as NumPy arrays and back.

NumPy makes and consumes every capsule, because a destructor written with ctypes would mask exceptions. It knows
neither bfloat16 nor float8, so those cross as unsigned integers, and we rewrite the type code inside the capsule.
"""

import ctypes
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np

from .. import dtypes
from ..support.errors import refusal
from .numpy_views import Array

if TYPE_CHECKING:
    from typing_extensions import CapsuleType

VERSION = (1, 1)  # the first with float8
HOST, CUDA = 1, 2  # device types
CPU = (HOST, 0)  # a device type and an index

_IS_COPIED = 1 << 1
_CODE_OF_KIND = {"int": 0, "uint": 1, "float": 2, "complex": 5, "bool": 6}
_CODE_OF = {
    dtypes.bfloat16: 4,
    dtypes.float8_e4m3fn: 10,
    dtypes.float8_e4m3fnuz: 11,
    dtypes.float8_e5m2: 12,
    dtypes.float8_e5m2fnuz: 13,
    dtypes.float8_e8m0fnu: 14,
}
_TYPE_OF = {
    dtype: (_CODE_OF.get(dtype) or _CODE_OF_KIND[dtype._format.kind], 8 * dtype.itemsize, 1)
    for dtype in dtypes.BY_NAME.values()
    if dtype is not dtypes.float4_e2m1fn_x2
} | {dtypes.float4_e2m1fn_x2: (17, 4, 2)}
"""The code, the bits of a lane, and the number of lanes."""
_DTYPE_OF = {type: dtype for dtype, type in _TYPE_OF.items()}


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )

    def relabel(self, dtype: dtypes.dtype) -> None:
        self.code, self.bits, self.lanes = _TYPE_OF[dtype]


class _DLManagedTensor(ctypes.Structure):
    _fields_ = (("tensor", _DLTensor), ("manager_ctx", ctypes.c_void_p), ("deleter", ctypes.c_void_p))


class _DLManagedTensorVersioned(ctypes.Structure):
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("manager_ctx", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _DLTensor),
    )


# Prototypes of our own: the attributes of `ctypes.pythonapi` are shared with every other library.
_has_name = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_IsValid", ctypes.pythonapi))
_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def is_capsule(obj: object) -> bool:
    return type(obj).__name__ == "PyCapsule"


def _contents(capsule: object) -> _DLManagedTensor | _DLManagedTensorVersioned:
    """The structure inside a capsule, valid only while the capsule or its consumer lives."""
    if _has_name(capsule, b"dltensor"):
        return _DLManagedTensor.from_address(_pointer(capsule, b"dltensor"))
    if not _has_name(capsule, b"dltensor_versioned"):
        raise refusal(RuntimeError, f"expected a DLPack capsule, which can be used only once; got {capsule!r:.80}")
    contents = _DLManagedTensorVersioned.from_address(_pointer(capsule, b"dltensor_versioned"))
    if contents.major > VERSION[0]:
        raise refusal(BufferError, f"expected DLPack {VERSION[0]}.x, got {contents.major}.{contents.minor}")
    return contents


def pack(
    array: Array, dtype: dtypes.dtype, max_version: tuple[int, int] | None, is_copy: bool, device: tuple[int, int]
) -> "CapsuleType":
    """A capsule that keeps `array` alive, calls its items `dtype`, and says that they lie on `device`."""
    capsule = array.__dlpack__(max_version=max_version)
    contents = _contents(capsule)
    contents.tensor.relabel(dtype)
    contents.tensor.device_type, contents.tensor.device_id = device
    if is_copy and isinstance(contents, _DLManagedTensorVersioned):
        contents.flags |= _IS_COPIED
    return capsule


def device_of(capsule: object) -> tuple[int, int]:
    tensor = _contents(capsule).tensor
    return tensor.device_type, tensor.device_id


def is_copy(capsule: object) -> bool:
    """Whether the producer says that nothing else uses this memory."""
    contents = _contents(capsule)
    return isinstance(contents, _DLManagedTensorVersioned) and bool(contents.flags & _IS_COPIED)


def unpack(capsule: object) -> tuple[Array, dtypes.dtype]:
    """Use up a capsule: an array that owns its memory, and the dtype whose bits the array holds.

    If the memory is a GPU's, the array only tells its address and strides, and must never be read.
    """
    tensor = _contents(capsule).tensor
    if (dtype := _DTYPE_OF.get((tensor.code, tensor.bits, tensor.lanes))) is None:
        raise refusal(
            BufferError,
            f"the dtype must be one of {', '.join(dtypes.BY_NAME)}; "
            f"got DLPack type code {tensor.code} with {tensor.bits} bits and {tensor.lanes} lanes",
        )
    if not tensor.data and all(shape := tuple(tensor.shape[: tensor.ndim])):
        # NumPy would answer with uninitialised memory.
        raise refusal(BufferError, f"this tensor of shape {shape} has no memory behind it")
    device_type = tensor.device_type
    tensor.relabel(dtypes.BITS_OF.get(dtype, dtype))
    tensor.device_type = HOST
    try:
        return np.from_dlpack(SimpleNamespace(__dlpack__=lambda **_request: capsule)), dtype
    finally:
        tensor.relabel(dtype)  # the structure is the producer's, and a refused capsule may be offered again
        tensor.device_type = device_type
