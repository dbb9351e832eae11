"""TensorFlow's spellings, on read-only restride tensors with TensorFlow's default dtypes."""

from ..support.naming import name_exports as _name_exports
from . import dtypes, random
from .dtypes import (
    bfloat16,
    bool,
    cast,
    complex64,
    complex128,
    double,
    float16,
    float32,
    float64,
    half,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from .operations import constant, convert_to_tensor, range, reshape, tensor_scatter_nd_update, transpose
from .tensor import Tensor, TensorShape
from .variable import Variable

__all__ = [
    "Tensor",
    "TensorShape",
    "Variable",
    "bfloat16",
    "bool",
    "cast",
    "complex64",
    "complex128",
    "constant",
    "convert_to_tensor",
    "double",
    "dtypes",
    "float16",
    "float32",
    "float64",
    "half",
    "int8",
    "int16",
    "int32",
    "int64",
    "random",
    "range",
    "reshape",
    "tensor_scatter_nd_update",
    "transpose",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]

_name_exports(globals(), set(__all__) - set(dtypes.__all__))
