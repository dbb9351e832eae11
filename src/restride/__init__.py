"""PyTorch's tensor model without PyTorch, changing layout and dtype at the speed of memory."""

from . import cuda
from .base import is_complex, is_floating_point, is_tensor, numel
from .creation import as_tensor, from_numpy, tensor
from .dtypes import (
    bfloat16,
    bool,
    complex64,
    complex128,
    dtype,
    finfo,
    float8_e4m3fn,
    float8_e5m2,
    float16,
    float32,
    float64,
    get_default_dtype,
    iinfo,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from .dtypes import (
    complex64 as cfloat,
    complex128 as cdouble,
    float16 as half,
    float32 as float,
    float64 as double,
    int16 as short,
    int32 as int,
    int64 as long,
)
from .layout import Size, channels_last, channels_last_3d, contiguous_format, memory_format, preserve_format
from .ops.conversion import convert
from .ops.copies import clone, zero_
from .ops.promotion import promote_types, result_type
from .ops.reinterpret import imag, real, view_as_complex, view_as_real
from .ops.slices import diagonal, narrow, select
from .ops.splits import chunk, split, tensor_split, unbind
from .ops.views import (
    as_strided,
    broadcast_shapes,
    broadcast_tensors,
    broadcast_to,
    detach,
    flatten,
    movedim,
    permute,
    ravel,
    reshape,
    squeeze,
    swapaxes,
    t,
    transpose,
    unflatten,
    unsqueeze,
)
from .scope import device, inference_mode, no_grad
from .storage import TypedStorage, UntypedStorage
from .tensor_class import Tensor
from .threads import get_num_threads, set_num_threads
