"""The `Tensor` class: a table that binds each operation as a method."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self, SupportsIndex

from . import base, pickling
from .base import TensorBase
from .interop import dlpack, numba_typing, numpy_functions, numpy_protocols
from .ops.creation import factories, legacy
from .ops.creation.legacy import Source
from .ops.creation.nested import Data
from .ops.indexing import gathers, masks, repeats, subscripts, takes
from .ops.linalg import contractions, pairs, products
from .ops.movement import copies, flips, triangles
from .ops.order import counting, distinct, quantiles, sorting
from .ops.pointwise import (
    arithmetic,
    bounds,
    comparisons,
    elementary,
    hyperbolic,
    logic,
    operators,
    parts,
    powers,
    special,
    trigonometry,
)
from .ops.random import choosing, distributions
from .ops.reduce import extrema, normalising, skipping, statistics, totals
from .ops.scans import differences, running
from .ops.scatters import along_an_axis, at_indices, reducing
from .ops.spectra import short_time
from .ops.values import printing, python_values
from .ops.views import in_place, reinterpret, shapes, slices, splits
from .scope import DeviceLike
from .support.arguments import Ints
from .support.errors import refusal
from .support.left_out import TENSOR_MEMBERS, LeftOut
from .support.naming import name_methods


@name_methods
class Tensor(TensorBase):
    """An n-dimensional view of a storage: a shape, strides, an offset and a dtype."""

    __slots__ = ("__dict__",)

    # A `def`, because mypy reads the class as Any if `__new__` is assigned.
    def __new__(
        cls, *arguments: Source, data: Source | None = None, size: Ints | None = None, device: DeviceLike | None = None
    ) -> Self:
        """PyTorch's legacy constructor: float32 from a sequence, uninitialised from sizes, or an alias of a tensor."""
        return legacy.new(cls, *arguments, data=data, size=size, device=device)

    new_empty = factories.new_empty
    new_zeros = factories.new_zeros
    new_ones = factories.new_ones
    new_full = factories.new_full
    new_tensor = factories.new_tensor
    __repr__ = printing.as_text
    __format__ = printing.formatted

    # Metadata
    numel = nelement = base.numel
    ndimension = TensorBase.dim
    is_floating_point = base.is_floating_point
    is_complex = base.is_complex
    storage = reinterpret.storage

    # Views
    view = shapes.view
    view_as = shapes.view_as
    can_view = shapes.can_view
    reshape = shapes.reshape
    reshape_as = shapes.reshape_as
    flatten = shapes.flatten
    unflatten = shapes.unflatten
    ravel = shapes.ravel
    permute = shapes.permute
    transpose = shapes.transpose
    swapaxes = shapes.swapaxes
    t = shapes.t
    movedim = shapes.movedim
    squeeze = shapes.squeeze
    unsqueeze = shapes.unsqueeze
    expand = shapes.expand
    expand_as = shapes.expand_as
    broadcast_to = shapes.broadcast_to
    as_strided = shapes.as_strided
    detach = shapes.detach
    detach_ = shapes.detach_
    unsqueeze_ = in_place.unsqueeze_
    squeeze_ = in_place.squeeze_
    transpose_ = in_place.transpose_
    t_ = in_place.t_
    moveaxis = shapes.moveaxis
    swapdims = shapes.swapdims
    as_subclass = shapes.as_subclass
    select = slices.select
    narrow = slices.narrow
    diagonal = slices.diagonal
    unfold = slices.unfold
    split = splits.split_method
    chunk = splits.chunk
    tensor_split = splits.tensor_split
    unbind = splits.unbind
    hsplit = splits.hsplit
    vsplit = splits.vsplit
    dsplit = splits.dsplit
    __iter__ = slices.rows
    __reversed__ = flips.reversed_rows
    __getitem__ = subscripts.getitem
    __setitem__ = subscripts.setitem
    __delitem__ = subscripts.delitem

    @property
    def T(self) -> Self:
        """The view with all axes in reverse order."""
        return shapes.reverse_axes(self)

    @property
    def mT(self) -> Self:
        """The view with the last two axes swapped."""
        return shapes.transpose_matrices(self)

    @property
    def real(self) -> Self:
        """A view of the real parts."""
        return reinterpret.real(self)

    @real.setter
    def real(self, value: Data) -> None:
        self.real[...] = value

    @property
    def imag(self) -> Self:
        """A view of the imaginary parts of a complex tensor."""
        return reinterpret.imag(self)

    @imag.setter
    def imag(self, value: Data) -> None:
        self.imag[...] = value

    @property
    def data(self) -> Self:
        """A new tensor over the same elements. Assigning to it only completes `t.data += x` and its kin."""
        return shapes.detach(self)

    @data.setter
    def data(self, value: Self) -> None:
        if not base.is_alias(self, base.expect_tensor(value)):
            raise refusal(RuntimeError, "a tensor's storage never changes; use copy_ to write its values")

    # Values
    numpy = python_values.numpy
    tolist = python_values.tolist
    item = python_values.item
    __array__ = python_values.array
    __bool__ = python_values.as_bool
    __int__ = python_values.as_int
    __float__ = python_values.as_float
    __complex__ = python_values.as_complex
    __index__ = python_values.as_index
    __bytes__ = python_values.as_bytes

    # Joins and indexing
    repeat = repeats.repeat
    tile = repeats.tile
    if TYPE_CHECKING:  # mypy binds no function whose first argument has a default

        def repeat_interleave(
            self,
            repeats: SupportsIndex,
            dim: SupportsIndex | None = None,
            *,
            axis: SupportsIndex | None = None,
            output_size: SupportsIndex | None = None,
        ) -> Self: ...
    else:
        repeat_interleave = repeats.repeat_interleave
    flip = flips.flip
    roll = flips.roll
    rot90 = flips.rot90
    fliplr = flips.fliplr
    flipud = flips.flipud
    tril = triangles.tril
    tril_ = triangles.tril_
    triu = triangles.triu
    triu_ = triangles.triu_
    diag = triangles.diag
    diag_embed = triangles.diag_embed
    masked_fill = masks.masked_fill
    masked_fill_ = masks.masked_fill_
    masked_select = masks.masked_select
    masked_scatter = masks.masked_scatter
    masked_scatter_ = masks.masked_scatter_
    nonzero = masks.nonzero
    index_select = gathers.index_select
    index_copy = along_an_axis.index_copy
    index_copy_ = along_an_axis.index_copy_
    index_add = along_an_axis.index_add
    index_add_ = along_an_axis.index_add_
    gather = gathers.gather
    scatter = along_an_axis.scatter
    scatter_ = along_an_axis.scatter_
    scatter_add = along_an_axis.scatter_add
    scatter_add_ = along_an_axis.scatter_add_
    scatter_reduce = reducing.scatter_reduce
    scatter_reduce_ = reducing.scatter_reduce_
    index_reduce = reducing.index_reduce
    index_reduce_ = reducing.index_reduce_
    index_fill = along_an_axis.index_fill
    index_fill_ = along_an_axis.index_fill_
    where = masks.where_method
    take = takes.take
    take_along_dim = takes.take_along_dim
    index_put = at_indices.index_put
    index_put_ = at_indices.index_put_
    argwhere = masks.argwhere

    # Reductions
    sum = totals.sum
    prod = totals.prod
    cumsum = running.cumsum
    logsumexp = normalising.logsumexp
    nansum = skipping.nansum
    nanmean = skipping.nanmean
    cummax = running.cummax
    cummin = running.cummin
    logcumsumexp = running.logcumsumexp
    any = totals.any
    all = totals.all
    mean = statistics.mean
    var = statistics.var
    std = statistics.std
    norm = statistics.norm_method
    max = extrema.max_method
    min = extrema.min_method
    amax = extrema.amax
    amin = extrema.amin
    argmax = extrema.argmax
    argmin = extrema.argmin
    aminmax = extrema.aminmax
    sort = sorting.sort
    argsort = sorting.argsort
    msort = sorting.msort
    topk = sorting.topk
    unique = distinct.unique
    unique_consecutive = distinct.unique_consecutive
    mode = distinct.mode
    bincount = counting.bincount
    histc = counting.histc
    histogram = counting.histogram
    softmax = normalising.softmax
    log_softmax = normalising.log_softmax
    diff = differences.diff
    median = quantiles.median
    nanmedian = quantiles.nanmedian
    quantile = quantiles.quantile
    nanquantile = quantiles.nanquantile
    kthvalue = quantiles.kthvalue
    matmul = products.matmul
    mm = products.mm
    outer = products.outer
    bmm = products.bmm
    dot = products.dot
    addmm = products.addmm
    addmm_ = products.addmm_
    mv = products.mv
    inner = contractions.inner
    kron = contractions.kron
    cross = contractions.cross
    trace = contractions.trace
    cov = pairs.cov
    corrcoef = pairs.corrcoef
    cumsum_ = running.cumsum_
    stft = short_time.stft
    istft = short_time.istft
    cumprod = running.cumprod
    count_nonzero = totals.count_nonzero
    cumprod_ = running.cumprod_
    __matmul__ = products.matmul_operator
    __rmatmul__ = products.reflected_matmul

    # Pointwise
    add = arithmetic.add
    add_ = arithmetic.add_
    sub = arithmetic.sub
    sub_ = arithmetic.sub_
    mul = arithmetic.mul
    mul_ = arithmetic.mul_
    div = arithmetic.div
    div_ = arithmetic.div_
    true_divide = arithmetic.true_divide
    true_divide_ = arithmetic.true_divide_
    floor_divide = arithmetic.floor_divide
    floor_divide_ = arithmetic.floor_divide_
    remainder = arithmetic.remainder
    remainder_ = arithmetic.remainder_
    fmod = arithmetic.fmod
    fmod_ = arithmetic.fmod_
    lerp = arithmetic.lerp
    lerp_ = arithmetic.lerp_
    subtract = arithmetic.subtract
    subtract_ = arithmetic.subtract_
    multiply = arithmetic.multiply
    multiply_ = arithmetic.multiply_
    divide = arithmetic.divide
    divide_ = arithmetic.divide_
    minimum = bounds.minimum
    maximum = bounds.maximum
    fmin = bounds.fmin
    fmax = bounds.fmax
    clamp = bounds.clamp
    clamp_ = bounds.clamp_
    clamp_min = bounds.clamp_min
    clamp_min_ = bounds.clamp_min_
    clamp_max = bounds.clamp_max
    clamp_max_ = bounds.clamp_max_
    clip = bounds.clip
    clip_ = bounds.clip_
    eq = comparisons.eq
    eq_ = comparisons.eq_
    ne = comparisons.ne
    ne_ = comparisons.ne_
    lt = comparisons.lt
    lt_ = comparisons.lt_
    le = comparisons.le
    le_ = comparisons.le_
    gt = comparisons.gt
    gt_ = comparisons.gt_
    ge = comparisons.ge
    ge_ = comparisons.ge_
    isnan = comparisons.isnan
    isinf = comparisons.isinf
    isposinf = comparisons.isposinf
    isneginf = comparisons.isneginf
    isfinite = comparisons.isfinite
    isclose = comparisons.isclose
    allclose = comparisons.allclose
    equal = comparisons.equal
    not_equal = comparisons.not_equal
    not_equal_ = comparisons.not_equal_
    less = comparisons.less
    less_ = comparisons.less_
    less_equal = comparisons.less_equal
    less_equal_ = comparisons.less_equal_
    greater = comparisons.greater
    greater_ = comparisons.greater_
    greater_equal = comparisons.greater_equal
    greater_equal_ = comparisons.greater_equal_
    positive = elementary.positive
    neg = elementary.neg
    neg_ = elementary.neg_
    abs = elementary.abs
    abs_ = elementary.abs_
    sign = elementary.sign
    sign_ = elementary.sign_
    floor = elementary.floor
    floor_ = elementary.floor_
    ceil = elementary.ceil
    ceil_ = elementary.ceil_
    round = elementary.round
    round_ = elementary.round_
    sqrt = elementary.sqrt
    sqrt_ = elementary.sqrt_
    rsqrt = elementary.rsqrt
    rsqrt_ = elementary.rsqrt_
    exp = elementary.exp
    exp_ = elementary.exp_
    log = elementary.log
    log_ = elementary.log_
    log2 = elementary.log2
    log2_ = elementary.log2_
    log10 = elementary.log10
    log10_ = elementary.log10_
    sigmoid = elementary.sigmoid
    sigmoid_ = elementary.sigmoid_
    negative = elementary.negative
    negative_ = elementary.negative_
    absolute = elementary.absolute
    absolute_ = elementary.absolute_
    sin = trigonometry.sin
    sin_ = trigonometry.sin_
    cos = trigonometry.cos
    cos_ = trigonometry.cos_
    tan = trigonometry.tan
    tan_ = trigonometry.tan_
    asin = trigonometry.asin
    asin_ = trigonometry.asin_
    acos = trigonometry.acos
    acos_ = trigonometry.acos_
    atan = trigonometry.atan
    atan_ = trigonometry.atan_
    atan2 = trigonometry.atan2
    arcsin = trigonometry.arcsin
    arcsin_ = trigonometry.arcsin_
    arccos = trigonometry.arccos
    arccos_ = trigonometry.arccos_
    arctan = trigonometry.arctan
    arctan_ = trigonometry.arctan_
    arctan2 = trigonometry.arctan2
    deg2rad = trigonometry.deg2rad
    deg2rad_ = trigonometry.deg2rad_
    rad2deg = trigonometry.rad2deg
    rad2deg_ = trigonometry.rad2deg_
    hypot = trigonometry.hypot
    hypot_ = trigonometry.hypot_
    atan2_ = trigonometry.atan2_
    arctan2_ = trigonometry.arctan2_
    square = elementary.square
    square_ = elementary.square_
    reciprocal = elementary.reciprocal
    reciprocal_ = elementary.reciprocal_
    trunc = elementary.trunc
    trunc_ = elementary.trunc_
    exp2 = elementary.exp2
    exp2_ = elementary.exp2_
    expm1 = elementary.expm1
    expm1_ = elementary.expm1_
    log1p = elementary.log1p
    log1p_ = elementary.log1p_
    copysign = elementary.copysign
    signbit = elementary.signbit
    conj = elementary.conj
    nan_to_num = elementary.nan_to_num
    nan_to_num_ = elementary.nan_to_num_
    addcmul = elementary.addcmul
    relu = elementary.relu
    relu_ = elementary.relu_
    copysign_ = elementary.copysign_
    addcmul_ = elementary.addcmul_
    sinh = hyperbolic.sinh
    sinh_ = hyperbolic.sinh_
    cosh = hyperbolic.cosh
    cosh_ = hyperbolic.cosh_
    tanh = hyperbolic.tanh
    tanh_ = hyperbolic.tanh_
    asinh = hyperbolic.asinh
    asinh_ = hyperbolic.asinh_
    acosh = hyperbolic.acosh
    acosh_ = hyperbolic.acosh_
    atanh = hyperbolic.atanh
    atanh_ = hyperbolic.atanh_
    arcsinh = hyperbolic.arcsinh
    arcsinh_ = hyperbolic.arcsinh_
    arccosh = hyperbolic.arccosh
    arccosh_ = hyperbolic.arccosh_
    arctanh = hyperbolic.arctanh
    arctanh_ = hyperbolic.arctanh_
    erf = special.erf
    erf_ = special.erf_
    erfc = special.erfc
    erfc_ = special.erfc_
    erfinv = special.erfinv
    erfinv_ = special.erfinv_
    i0 = special.i0
    i0_ = special.i0_
    sinc = special.sinc
    sinc_ = special.sinc_
    logit = special.logit
    logit_ = special.logit_
    logaddexp = special.logaddexp
    angle = parts.angle
    frac = parts.frac
    frac_ = parts.frac_
    frexp = parts.frexp
    bitwise_not = logic.bitwise_not
    bitwise_not_ = logic.bitwise_not_
    bitwise_and = logic.bitwise_and
    bitwise_and_ = logic.bitwise_and_
    bitwise_or = logic.bitwise_or
    bitwise_or_ = logic.bitwise_or_
    bitwise_xor = logic.bitwise_xor
    bitwise_xor_ = logic.bitwise_xor_
    bitwise_left_shift = logic.bitwise_left_shift
    bitwise_left_shift_ = logic.bitwise_left_shift_
    bitwise_right_shift = logic.bitwise_right_shift
    bitwise_right_shift_ = logic.bitwise_right_shift_
    logical_not = logic.logical_not
    logical_not_ = logic.logical_not_
    logical_and = logic.logical_and
    logical_and_ = logic.logical_and_
    logical_or = logic.logical_or
    logical_or_ = logic.logical_or_
    logical_xor = logic.logical_xor
    logical_xor_ = logic.logical_xor_
    pow = powers.pow
    pow_ = powers.pow_
    ldexp = powers.ldexp
    ldexp_ = powers.ldexp_

    # Random numbers
    bernoulli = distributions.bernoulli
    multinomial = choosing.multinomial
    bernoulli_ = distributions.bernoulli_
    exponential_ = distributions.exponential_
    uniform_ = distributions.uniform_
    normal_ = distributions.normal_
    random_ = distributions.random_

    # Operators
    __add__ = operators.add
    __radd__ = operators.radd
    __iadd__ = operators.iadd
    __sub__ = operators.sub
    __rsub__ = operators.rsub
    __isub__ = operators.isub
    __mul__ = operators.mul
    __rmul__ = operators.rmul
    __imul__ = operators.imul
    __truediv__ = operators.truediv
    __rtruediv__ = operators.rtruediv
    __itruediv__ = operators.itruediv
    __floordiv__ = operators.floordiv
    __rfloordiv__ = operators.rfloordiv
    __ifloordiv__ = operators.ifloordiv
    __mod__ = operators.mod
    __rmod__ = operators.rmod
    __imod__ = operators.imod
    __pow__ = operators.pow
    __rpow__ = operators.rpow
    __ipow__ = operators.ipow
    __and__ = operators.and_
    __rand__ = operators.rand
    __iand__ = operators.iand
    __or__ = operators.or_
    __ror__ = operators.ror
    __ior__ = operators.ior
    __xor__ = operators.xor
    __rxor__ = operators.rxor
    __ixor__ = operators.ixor
    __lshift__ = operators.lshift
    __rlshift__ = operators.rlshift
    __ilshift__ = operators.ilshift
    __rshift__ = operators.rshift
    __rrshift__ = operators.rrshift
    __irshift__ = operators.irshift
    if TYPE_CHECKING:  # pyright takes an assigned one for `object`'s, which gives a bool

        def __eq__(self, other: object) -> Self: ...  # type: ignore[override]
        def __ne__(self, other: object) -> Self: ...  # type: ignore[override]
    else:
        __eq__ = operators.eq
        __ne__ = operators.ne
    __lt__ = operators.lt
    __le__ = operators.le
    __gt__ = operators.gt
    __ge__ = operators.ge
    __hash__ = TensorBase.__hash__  # binding __eq__ would remove it
    __contains__ = operators.contains
    __pos__ = elementary.positive
    __neg__ = elementary.neg
    __abs__ = elementary.abs
    __invert__ = logic.bitwise_not

    # NumPy's spellings
    astype = copies.astype
    tobytes = python_values.tobytes
    __array_priority__ = numpy_protocols.PRIORITY
    __array_function__ = numpy_functions.ArrayFunction()
    __array_wrap__ = numpy_protocols.array_wrap

    # Exchange
    __reduce_ex__ = pickling.reduce_tensor
    __getstate__ = pickling.own_state
    __copy__ = pickling.shallow_copy
    __deepcopy__ = pickling.deep_copy
    __array_interface__ = property(numpy_protocols.array_interface)
    __buffer__ = numpy_protocols.buffer
    __dlpack__ = dlpack.export_dlpack
    __dlpack_device__ = dlpack.dlpack_device

    # Copies and casts. These come last, because some hide a builtin from the annotations after them.
    contiguous = copies.contiguous
    clone = copies.clone
    copy_ = copies.copy_
    fill_ = copies.fill_
    zero_ = copies.zero_
    cpu = copies.cpu
    cuda = copies.cuda
    to = copies.to
    type = copies.cast_to_type
    type_as = copies.type_as
    bool = copies.to_bool
    byte = copies.to_uint8
    char = copies.to_int8
    short = copies.to_int16
    int = copies.to_int32
    long = copies.to_int64
    half = copies.to_float16
    bfloat16 = copies.to_bfloat16
    float = copies.to_float32
    double = copies.to_float64
    cfloat = copies.to_complex64
    cdouble = copies.to_complex128


for _name in TENSOR_MEMBERS:
    setattr(Tensor, _name, LeftOut(_name))
TensorBase._plain_class = Tensor
numba_typing.teach_numba()
