"""`tf.dtypes`: the dtype names, and `cast`."""

from ..dtypes import (
    DTypeLike,
    bfloat16,
    bool,
    complex64,
    complex128,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from ..ops.creation.nested import Data
from .tensor import Tensor
from .values import as_dtype, converted, frozen, unchanging

__all__ = [
    "bfloat16",
    "bool",
    "cast",
    "complex64",
    "complex128",
    "double",
    "float16",
    "float32",
    "float64",
    "half",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]

half, double = float16, float64


def cast(x: Data, dtype: DTypeLike, name: str | None = None) -> Tensor:
    """`x` in another dtype. Floats become integers by truncation.

    >>> restride.tf.cast([1.8, -2.2], restride.tf.int32).tolist()
    [1, -2]
    """
    source, dtype = converted(x), as_dtype(dtype)
    return unchanging(source) if source.dtype is dtype else frozen(source.to(dtype))
