"""`is_tensor`, and `LongTensor` and its kin, which make a `Tensor` of their dtype and count any such as an instance."""

from typing import ClassVar, TypeGuard

from . import dtypes
from .ops.creation.legacy import Source, new_of_dtype
from .scope import DeviceLike
from .support.arguments import Ints
from .tensor_class import Tensor


def is_tensor(obj: object) -> TypeGuard[Tensor]:
    """Whether `obj` is a restride tensor."""
    return isinstance(obj, Tensor)


class _TensorType(type):
    _constructs: dtypes.dtype

    @property
    def dtype(cls) -> dtypes.dtype:
        """The dtype of the tensors that this class makes."""
        return cls._constructs

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor) and instance.dtype is cls._constructs and not instance.is_cuda


class _OfOneDtype(metaclass=_TensorType):
    _constructs: ClassVar[dtypes.dtype]

    def __new__(  # type: ignore[misc]
        cls, *arguments: Source, data: Source | None = None, size: Ints | None = None, device: DeviceLike | None = None
    ) -> Tensor:
        return new_of_dtype(Tensor, cls._constructs, arguments, data, size, device)


class BoolTensor(_OfOneDtype):
    """Makes a tensor of bool from a sequence, or an uninitialised one from sizes."""

    _constructs = dtypes.bool


class ByteTensor(_OfOneDtype):
    """Makes a tensor of uint8 from a sequence, or an uninitialised one from sizes."""

    _constructs = dtypes.uint8


class CharTensor(_OfOneDtype):
    """Makes a tensor of int8 from a sequence, or an uninitialised one from sizes."""

    _constructs = dtypes.int8


class ShortTensor(_OfOneDtype):
    """Makes a tensor of int16 from a sequence, or an uninitialised one from sizes."""

    _constructs = dtypes.int16


class IntTensor(_OfOneDtype):
    """Makes a tensor of int32 from a sequence, or an uninitialised one from sizes."""

    _constructs = dtypes.int32


class LongTensor(_OfOneDtype):
    """Makes a tensor of int64 from a sequence, or an uninitialised one from sizes."""

    _constructs = dtypes.int64


class HalfTensor(_OfOneDtype):
    """Makes a tensor of float16 from a sequence, or an uninitialised one from sizes."""

    _constructs = dtypes.float16


class BFloat16Tensor(_OfOneDtype):
    """Makes a tensor of bfloat16 from a sequence, or an uninitialised one from sizes."""

    _constructs = dtypes.bfloat16


class FloatTensor(_OfOneDtype):
    """Makes a tensor of float32 from a sequence, or an uninitialised one from sizes."""

    _constructs = dtypes.float32


class DoubleTensor(_OfOneDtype):
    """Makes a tensor of float64 from a sequence, or an uninitialised one from sizes."""

    _constructs = dtypes.float64
