"""PyTorch's tensor model without PyTorch, changing layout and dtype at the speed of memory."""

from . import cuda, nn, safetensors, tf
from .base import is_complex, is_floating_point, is_tensor, numel
from .checkpoints.load_and_save import load, save
from .checkpoints.torch.placeholder import Placeholder
from .creation.constants import empty, eye, full, ones, zeros
from .creation.data import as_tensor, from_dlpack, from_numpy, frombuffer, tensor
from .creation.random import manual_seed, rand, rand_like, randint, randint_like, randn, randn_like, randperm
from .creation.ranges import arange, linspace
from .diagnostics.copy_trace import trace_copies
from .diagnostics.report import explain
from .dtypes import (
    bfloat16,
    bool,
    complex64,
    complex128,
    dtype,
    finfo,
    float4_e2m1fn_x2,
    float8_e4m3fn,
    float8_e4m3fnuz,
    float8_e5m2,
    float8_e5m2fnuz,
    float8_e8m0fnu,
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
from .dtypes import complex64 as cfloat
from .dtypes import complex128 as cdouble
from .dtypes import float16 as half
from .dtypes import float32 as float
from .dtypes import float64 as double
from .dtypes import int16 as short
from .dtypes import int32 as int
from .dtypes import int64 as long
from .engine.threads import get_num_threads, set_num_threads
from .interop.numpy_dropins import ascontiguousarray, asfortranarray, copyto, may_share_memory, shares_memory
from .layout import Size, channels_last, channels_last_3d, contiguous_format, memory_format, preserve_format
from .naming import name_functions as _name_functions
from .ops.building.factories import empty_like, full_like, ones_like, zeros_like
from .ops.indexing.gathers import gather, index_add, index_copy, index_select, scatter, scatter_add
from .ops.indexing.masks import masked_fill, masked_scatter, masked_select, nonzero, where
from .ops.indexing.repeats import meshgrid, repeat_interleave, tile
from .ops.linalg.einsum import einsum
from .ops.linalg.products import matmul, mm, outer
from .ops.movement.channels import channel_shuffle, pixel_shuffle, pixel_unshuffle
from .ops.movement.copies import clone, fill, fill_, zero_
from .ops.movement.flips import flip, roll, rot90
from .ops.movement.joins import cat, concat, hstack, stack, vstack
from .ops.movement.triangles import tril, triu
from .ops.pointwise.arithmetic import (
    add,
    div,
    divide,
    floor_divide,
    fmod,
    lerp,
    mul,
    multiply,
    remainder,
    sub,
    subtract,
    true_divide,
)
from .ops.pointwise.bounds import (
    clamp,
    clamp_,
    clamp_max,
    clamp_max_,
    clamp_min,
    clamp_min_,
    clip,
    clip_,
    maximum,
    minimum,
)
from .ops.pointwise.comparisons import (
    allclose,
    eq,
    equal,
    ge,
    greater,
    greater_equal,
    gt,
    isclose,
    isfinite,
    isinf,
    isnan,
    le,
    less,
    less_equal,
    lt,
    ne,
    not_equal,
)
from .ops.pointwise.conversion import convert
from .ops.pointwise.elementary import (
    abs,
    abs_,
    absolute,
    ceil,
    ceil_,
    cos,
    cos_,
    exp,
    exp_,
    floor,
    floor_,
    log,
    log2,
    log2_,
    log10,
    log10_,
    log_,
    neg,
    neg_,
    negative,
    negative_,
    polar,
    positive,
    round,
    round_,
    rsqrt,
    rsqrt_,
    sigmoid,
    sigmoid_,
    sign,
    sin,
    sin_,
    sqrt,
    sqrt_,
    tanh,
    tanh_,
)
from .ops.pointwise.logic import (
    bitwise_and,
    bitwise_left_shift,
    bitwise_not,
    bitwise_or,
    bitwise_right_shift,
    bitwise_xor,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
)
from .ops.pointwise.powers import ldexp, ldexp_, pow
from .ops.reduce.counting import bincount, unique
from .ops.reduce.extrema import amax, amin, argmax, argmin, max, min
from .ops.reduce.sorting import argsort, sort, topk
from .ops.reduce.statistics import mean, norm, std, var
from .ops.reduce.totals import all, any, cumsum, prod, sum
from .ops.rules.promotion import promote_types, result_type
from .ops.views.reinterpret import imag, real, view_as_complex, view_as_real
from .ops.views.shapes import (
    as_strided,
    broadcast_shapes,
    broadcast_tensors,
    broadcast_to,
    detach,
    detach_,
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
from .ops.views.slices import diagonal, narrow, select
from .ops.views.splits import chunk, split, tensor_split, unbind
from .other_paths import open_other_paths as _open_other_paths
from .scope import device, inference_mode, no_grad, strided
from .storage import TypedStorage, UntypedStorage
from .tensor_class import Tensor
from .tensor_types import (
    BFloat16Tensor,
    BoolTensor,
    ByteTensor,
    CharTensor,
    DoubleTensor,
    FloatTensor,
    HalfTensor,
    IntTensor,
    LongTensor,
    ShortTensor,
)

__all__ = [
    "BFloat16Tensor", "BoolTensor", "ByteTensor", "CharTensor", "DoubleTensor", "FloatTensor", "HalfTensor",
    "IntTensor", "LongTensor", "Placeholder", "ShortTensor", "Size", "Tensor", "TypedStorage", "UntypedStorage",
    "abs", "abs_",
    "absolute", "add", "all", "allclose", "amax", "amin", "any", "arange", "argmax", "argmin", "argsort", "as_strided",
    "as_tensor", "ascontiguousarray", "asfortranarray", "bfloat16", "bincount", "bitwise_and", "bitwise_left_shift",
    "bitwise_not", "bitwise_or", "bitwise_right_shift", "bitwise_xor", "bool", "broadcast_shapes", "broadcast_tensors",
    "broadcast_to", "cat", "cdouble", "ceil", "ceil_", "cfloat", "channel_shuffle", "channels_last", "channels_last_3d",
    "chunk", "clamp", "clamp_", "clamp_max", "clamp_max_", "clamp_min", "clamp_min_", "clip", "clip_", "clone",
    "complex64", "complex128", "concat", "contiguous_format", "convert", "copyto", "cos", "cos_", "cuda", "cumsum",
    "detach", "detach_", "device", "diagonal", "div", "divide", "double", "dtype", "einsum", "empty", "empty_like",
    "eq", "equal", "exp", "exp_", "explain", "eye", "fill", "fill_", "finfo", "flatten", "flip", "float",
    "float4_e2m1fn_x2", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu",
    "float16", "float32", "float64", "floor", "floor_", "floor_divide", "fmod",
    "from_dlpack", "from_numpy", "frombuffer", "full", "full_like", "gather", "ge", "get_default_dtype",
    "get_num_threads", "greater", "greater_equal", "gt", "half", "hstack", "iinfo", "imag", "index_add", "index_copy",
    "index_select", "inference_mode", "int", "int8", "int16", "int32", "int64", "is_complex", "is_floating_point",
    "is_tensor", "isclose", "isfinite", "isinf", "isnan", "ldexp", "ldexp_", "le", "lerp", "less", "less_equal",
    "linspace", "load", "log", "log2", "log2_", "log10", "log10_", "log_", "logical_and", "logical_not", "logical_or",
    "logical_xor", "long", "lt", "manual_seed", "masked_fill", "masked_scatter", "masked_select", "matmul", "max",
    "maximum", "may_share_memory", "mean", "memory_format", "meshgrid", "min", "minimum", "mm", "movedim", "mul",
    "multiply", "narrow", "ne", "neg", "neg_", "negative", "negative_", "nn", "no_grad", "nonzero", "norm", "not_equal",
    "numel", "ones", "ones_like", "outer", "permute", "pixel_shuffle", "pixel_unshuffle", "polar", "positive", "pow",
    "preserve_format", "prod", "promote_types", "rand", "rand_like", "randint", "randint_like", "randn", "randn_like",
    "randperm", "ravel", "real", "remainder", "repeat_interleave", "reshape", "result_type", "roll", "rot90", "round",
    "round_", "rsqrt", "rsqrt_", "safetensors", "save", "scatter", "scatter_add", "select", "set_num_threads",
    "shares_memory", "short", "sigmoid", "sigmoid_", "sign", "sin", "sin_", "sort", "split", "sqrt", "sqrt_", "squeeze",
    "stack", "std", "strided", "sub", "subtract", "sum", "swapaxes", "t", "tanh", "tanh_", "tensor", "tensor_split",
    "tf", "tile", "topk", "trace_copies", "transpose", "tril", "triu", "true_divide", "uint8", "uint16", "uint32",
    "uint64", "unbind", "unflatten", "unique", "unsqueeze", "var", "view_as_complex", "view_as_real", "vstack", "where",
    "zero_", "zeros", "zeros_like",
]  # fmt: skip

_name_functions(globals(), __all__)
_open_other_paths()
