"""PyTorch's tensor model without PyTorch, changing layout and dtype at the speed of memory."""

# `name as name` tells type checkers that the name is public.
from math import e as e, inf as inf, nan as nan, pi as pi

from . import (
    compiler as compiler,
    cuda as cuda,
    fft as fft,
    jit as jit,
    linalg as linalg,
    nn as nn,
    pickling as pickling,
    random as random,
    return_types as return_types,
    safetensors as safetensors,
    testing as testing,
    tf as tf,
)
from .base import (
    is_complex as is_complex,
    is_floating_point as is_floating_point,
    numel as numel,
)
from .checkpoints.load_and_save import load as load, save as save
from .checkpoints.torch.placeholder import Placeholder as Placeholder
from .compiler import compile as compile
from .diagnostics.copy_trace import trace_copies as trace_copies
from .diagnostics.pass_trace import trace_passes as trace_passes
from .diagnostics.report import explain as explain
from .dtypes import (
    bfloat16 as bfloat16,
    bool as bool,
    complex64 as complex64,
    complex128 as complex128,
    dtype as dtype,
    finfo as finfo,
    float4_e2m1fn_x2 as float4_e2m1fn_x2,
    float8_e4m3fn as float8_e4m3fn,
    float8_e4m3fnuz as float8_e4m3fnuz,
    float8_e5m2 as float8_e5m2,
    float8_e5m2fnuz as float8_e5m2fnuz,
    float8_e8m0fnu as float8_e8m0fnu,
    float16 as float16,
    float32 as float32,
    float64 as float64,
    get_default_dtype as get_default_dtype,
    iinfo as iinfo,
    int8 as int8,
    int16 as int16,
    int32 as int32,
    int64 as int64,
    set_default_dtype as set_default_dtype,
    uint8 as uint8,
    uint16 as uint16,
    uint32 as uint32,
    uint64 as uint64,
)
from .engine.threads import get_num_threads as get_num_threads, set_num_threads as set_num_threads
from .interop.numpy_dropins import (
    ascontiguousarray as ascontiguousarray,
    asfortranarray as asfortranarray,
    copyto as copyto,
    may_share_memory as may_share_memory,
    shares_memory as shares_memory,
)
from .layout import (
    Size as Size,
    channels_last as channels_last,
    channels_last_3d as channels_last_3d,
    contiguous_format as contiguous_format,
    memory_format as memory_format,
    preserve_format as preserve_format,
)
from .ops.creation.asarray import asarray as asarray
from .ops.creation.constants import (
    empty as empty,
    empty_strided as empty_strided,
    eye as eye,
    full as full,
    ones as ones,
    zeros as zeros,
)
from .ops.creation.conversion import convert as convert
from .ops.creation.data import (
    as_tensor as as_tensor,
    from_dlpack as from_dlpack,
    from_numpy as from_numpy,
    frombuffer as frombuffer,
    tensor as tensor,
)
from .ops.creation.factories import (
    empty_like as empty_like,
    full_like as full_like,
    ones_like as ones_like,
    zeros_like as zeros_like,
)
from .ops.creation.ranges import arange as arange, linspace as linspace, logspace as logspace
from .ops.indexing.gathers import gather as gather, index_select as index_select
from .ops.indexing.masks import (
    argwhere as argwhere,
    masked_fill as masked_fill,
    masked_scatter as masked_scatter,
    masked_select as masked_select,
    nonzero as nonzero,
    where as where,
)
from .ops.indexing.positions import (
    tril_indices as tril_indices,
    triu_indices as triu_indices,
    unravel_index as unravel_index,
)
from .ops.indexing.repeats import (
    cartesian_prod as cartesian_prod,
    meshgrid as meshgrid,
    repeat_interleave as repeat_interleave,
    tile as tile,
)
from .ops.indexing.takes import (
    take as take,
    take_along_dim as take_along_dim,
)
from .ops.linalg.contractions import (
    cross as cross,
    inner as inner,
    kron as kron,
    tensordot as tensordot,
    trace as trace,
)
from .ops.linalg.einsum import einsum as einsum
from .ops.linalg.pairs import cdist as cdist, corrcoef as corrcoef, cov as cov
from .ops.linalg.products import (
    addmm as addmm,
    bmm as bmm,
    dot as dot,
    matmul as matmul,
    mm as mm,
    mv as mv,
    outer as outer,
)
from .ops.movement.assembling import block_diag as block_diag, column_stack as column_stack
from .ops.movement.channels import (
    channel_shuffle as channel_shuffle,
    pixel_shuffle as pixel_shuffle,
    pixel_unshuffle as pixel_unshuffle,
)
from .ops.movement.copies import clone as clone, fill as fill, fill_ as fill_, zero_ as zero_
from .ops.movement.flips import flip as flip, fliplr as fliplr, flipud as flipud, roll as roll, rot90 as rot90
from .ops.movement.joins import (
    cat as cat,
    concat as concat,
    concatenate as concatenate,
    dstack as dstack,
    hstack as hstack,
    stack as stack,
    vstack as vstack,
)
from .ops.movement.triangles import diag as diag, diag_embed as diag_embed, tril as tril, triu as triu
from .ops.order.counting import bincount as bincount, histc as histc, histogram as histogram
from .ops.order.distinct import mode as mode, unique as unique, unique_consecutive as unique_consecutive
from .ops.order.quantiles import (
    kthvalue as kthvalue,
    median as median,
    nanmedian as nanmedian,
    nanquantile as nanquantile,
    quantile as quantile,
)
from .ops.order.searching import bucketize as bucketize, isin as isin, searchsorted as searchsorted
from .ops.order.sorting import argsort as argsort, msort as msort, sort as sort, topk as topk
from .ops.pointwise.arithmetic import (
    add as add,
    div as div,
    divide as divide,
    floor_divide as floor_divide,
    fmod as fmod,
    lerp as lerp,
    mul as mul,
    multiply as multiply,
    remainder as remainder,
    sub as sub,
    subtract as subtract,
    true_divide as true_divide,
)
from .ops.pointwise.bounds import (
    clamp as clamp,
    clamp_ as clamp_,
    clamp_max as clamp_max,
    clamp_max_ as clamp_max_,
    clamp_min as clamp_min,
    clamp_min_ as clamp_min_,
    clip as clip,
    clip_ as clip_,
    fmax as fmax,
    fmin as fmin,
    maximum as maximum,
    minimum as minimum,
)
from .ops.pointwise.comparisons import (
    allclose as allclose,
    eq as eq,
    equal as equal,
    ge as ge,
    greater as greater,
    greater_equal as greater_equal,
    gt as gt,
    isclose as isclose,
    isfinite as isfinite,
    isinf as isinf,
    isnan as isnan,
    isneginf as isneginf,
    isposinf as isposinf,
    le as le,
    less as less,
    less_equal as less_equal,
    lt as lt,
    ne as ne,
    not_equal as not_equal,
)
from .ops.pointwise.elementary import (
    abs as abs,
    abs_ as abs_,
    absolute as absolute,
    addcmul as addcmul,
    ceil as ceil,
    ceil_ as ceil_,
    conj as conj,
    copysign as copysign,
    exp as exp,
    exp2 as exp2,
    exp2_ as exp2_,
    exp_ as exp_,
    expm1 as expm1,
    expm1_ as expm1_,
    floor as floor,
    floor_ as floor_,
    log as log,
    log1p as log1p,
    log1p_ as log1p_,
    log2 as log2,
    log2_ as log2_,
    log10 as log10,
    log10_ as log10_,
    log_ as log_,
    nan_to_num as nan_to_num,
    nan_to_num_ as nan_to_num_,
    neg as neg,
    neg_ as neg_,
    negative as negative,
    negative_ as negative_,
    positive as positive,
    reciprocal as reciprocal,
    reciprocal_ as reciprocal_,
    relu as relu,
    relu_ as relu_,
    round as round,
    round_ as round_,
    rsqrt as rsqrt,
    rsqrt_ as rsqrt_,
    sigmoid as sigmoid,
    sigmoid_ as sigmoid_,
    sign as sign,
    signbit as signbit,
    sqrt as sqrt,
    sqrt_ as sqrt_,
    square as square,
    square_ as square_,
    trunc as trunc,
    trunc_ as trunc_,
)
from .ops.pointwise.hyperbolic import (
    acosh as acosh,
    acosh_ as acosh_,
    arccosh as arccosh,
    arccosh_ as arccosh_,
    arcsinh as arcsinh,
    arcsinh_ as arcsinh_,
    arctanh as arctanh,
    arctanh_ as arctanh_,
    asinh as asinh,
    asinh_ as asinh_,
    atanh as atanh,
    atanh_ as atanh_,
    cosh as cosh,
    cosh_ as cosh_,
    sinh as sinh,
    sinh_ as sinh_,
    tanh as tanh,
    tanh_ as tanh_,
)
from .ops.pointwise.logic import (
    bitwise_and as bitwise_and,
    bitwise_left_shift as bitwise_left_shift,
    bitwise_not as bitwise_not,
    bitwise_or as bitwise_or,
    bitwise_right_shift as bitwise_right_shift,
    bitwise_xor as bitwise_xor,
    logical_and as logical_and,
    logical_not as logical_not,
    logical_or as logical_or,
    logical_xor as logical_xor,
)
from .ops.pointwise.parts import (
    angle as angle,
    complex as complex,
    frac as frac,
    frac_ as frac_,
    frexp as frexp,
    polar as polar,
)
from .ops.pointwise.powers import ldexp as ldexp, ldexp_ as ldexp_, pow as pow
from .ops.pointwise.special import (
    erf as erf,
    erf_ as erf_,
    erfc as erfc,
    erfc_ as erfc_,
    erfinv as erfinv,
    i0 as i0,
    i0_ as i0_,
    logaddexp as logaddexp,
    logit as logit,
    logit_ as logit_,
    sinc as sinc,
    sinc_ as sinc_,
)
from .ops.pointwise.trigonometry import (
    acos as acos,
    acos_ as acos_,
    arccos as arccos,
    arccos_ as arccos_,
    arcsin as arcsin,
    arcsin_ as arcsin_,
    arctan as arctan,
    arctan2 as arctan2,
    arctan_ as arctan_,
    asin as asin,
    asin_ as asin_,
    atan as atan,
    atan2 as atan2,
    atan_ as atan_,
    cos as cos,
    cos_ as cos_,
    deg2rad as deg2rad,
    deg2rad_ as deg2rad_,
    hypot as hypot,
    rad2deg as rad2deg,
    rad2deg_ as rad2deg_,
    sin as sin,
    sin_ as sin_,
    tan as tan,
    tan_ as tan_,
)
from .ops.random.choosing import multinomial as multinomial
from .ops.random.distributions import bernoulli as bernoulli
from .ops.random.dropping import dropout as dropout
from .ops.random.factories import (
    normal as normal,
    rand as rand,
    rand_like as rand_like,
    randint as randint,
    randint_like as randint_like,
    randn as randn,
    randn_like as randn_like,
    randperm as randperm,
)
from .ops.random.generator import Generator as Generator
from .ops.random.streams import (
    default_generator as default_generator,
    get_rng_state as get_rng_state,
    initial_seed as initial_seed,
    manual_seed as manual_seed,
    seed as seed,
    set_rng_state as set_rng_state,
)
from .ops.reduce.extrema import (
    amax as amax,
    amin as amin,
    aminmax as aminmax,
    argmax as argmax,
    argmin as argmin,
    max as max,
    min as min,
)
from .ops.reduce.normalising import (
    cosine_similarity as cosine_similarity,
    log_softmax as log_softmax,
    logsumexp as logsumexp,
    softmax as softmax,
)
from .ops.reduce.skipping import nanmean as nanmean, nansum as nansum
from .ops.reduce.statistics import (
    mean as mean,
    norm as norm,
    std as std,
    std_mean as std_mean,
    var as var,
    var_mean as var_mean,
)
from .ops.reduce.totals import all as all, any as any, count_nonzero as count_nonzero, prod as prod, sum as sum
from .ops.rules.promotion import promote_types as promote_types, result_type as result_type
from .ops.scans.differences import diff as diff
from .ops.scans.running import (
    cummax as cummax,
    cummin as cummin,
    cumprod as cumprod,
    cumsum as cumsum,
    logcumsumexp as logcumsumexp,
)
from .ops.scatters.along_an_axis import (
    index_add as index_add,
    index_copy as index_copy,
    index_fill as index_fill,
    scatter as scatter,
    scatter_add as scatter_add,
)
from .ops.scatters.at_indices import index_put as index_put, index_put_ as index_put_
from .ops.scatters.reducing import index_reduce as index_reduce, scatter_reduce as scatter_reduce
from .ops.spectra.short_time import istft as istft, stft as stft
from .ops.spectra.tapers import (
    bartlett_window as bartlett_window,
    blackman_window as blackman_window,
    hamming_window as hamming_window,
    hann_window as hann_window,
    kaiser_window as kaiser_window,
)
from .ops.values.printing import set_printoptions as set_printoptions
from .ops.views.ranks import atleast_1d as atleast_1d, atleast_2d as atleast_2d, atleast_3d as atleast_3d
from .ops.views.reinterpret import (
    imag as imag,
    real as real,
    view_as_complex as view_as_complex,
    view_as_real as view_as_real,
)
from .ops.views.shapes import (
    as_strided as as_strided,
    broadcast_shapes as broadcast_shapes,
    broadcast_tensors as broadcast_tensors,
    broadcast_to as broadcast_to,
    detach as detach,
    detach_ as detach_,
    flatten as flatten,
    moveaxis as moveaxis,
    movedim as movedim,
    permute as permute,
    ravel as ravel,
    reshape as reshape,
    squeeze as squeeze,
    swapaxes as swapaxes,
    swapdims as swapdims,
    t as t,
    transpose as transpose,
    unflatten as unflatten,
    unsqueeze as unsqueeze,
)
from .ops.views.slices import diagonal as diagonal, narrow as narrow, select as select
from .ops.views.splits import (
    chunk as chunk,
    dsplit as dsplit,
    hsplit as hsplit,
    split as split,
    tensor_split as tensor_split,
    unbind as unbind,
    vsplit as vsplit,
)
from .ops.windows.convolution import (
    conv1d as conv1d,
    conv2d as conv2d,
    conv3d as conv3d,
    conv_transpose1d as conv_transpose1d,
    conv_transpose2d as conv_transpose2d,
    conv_transpose3d as conv_transpose3d,
)
from .ops.windows.pooling import (
    adaptive_avg_pool1d as adaptive_avg_pool1d,
    avg_pool1d as avg_pool1d,
    max_pool1d as max_pool1d,
    max_pool2d as max_pool2d,
    max_pool3d as max_pool3d,
)
from .ops.windows.pooling_with_indices import (
    adaptive_max_pool1d as adaptive_max_pool1d,
    max_pool1d_with_indices as max_pool1d_with_indices,
)
from .scope import (
    device as device,
    inference_mode as inference_mode,
    no_grad as no_grad,
    set_grad_enabled as set_grad_enabled,
    strided as strided,
)
from .stand_in import stand_in_for_torch as stand_in_for_torch
from .storage import TypedStorage as TypedStorage, UntypedStorage as UntypedStorage
from .support.left_out import explaining as _explaining
from .support.naming import export_imports as _export_imports
from .support.other_paths import open_other_paths as _open_other_paths
from .support.pool import (
    empty_cache as empty_cache,
    get_cache_limit as get_cache_limit,
    set_cache_limit as set_cache_limit,
)
from .tensor_class import Tensor as Tensor
from .tensor_types import (
    BFloat16Tensor as BFloat16Tensor,
    BoolTensor as BoolTensor,
    ByteTensor as ByteTensor,
    CharTensor as CharTensor,
    DoubleTensor as DoubleTensor,
    FloatTensor as FloatTensor,
    HalfTensor as HalfTensor,
    IntTensor as IntTensor,
    LongTensor as LongTensor,
    ShortTensor as ShortTensor,
    is_tensor as is_tensor,
)

__version__ = "0.1.0"

newaxis = None
cfloat = complex64
cdouble = complex128
half = float16
float = float32
double = float64
short = int16
int = int32
long = int64

_export_imports(
    globals(),
    ["compiler", "cuda", "fft", "jit", "linalg", "nn", "pickling", "return_types", "safetensors", "testing", "tf"],
)
globals()["__getattr__"] = _explaining(__name__)  # hidden from type checkers, which would then accept any name
_open_other_paths(pickling.FORMER_PATHS)
