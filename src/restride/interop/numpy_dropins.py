"""NumPy's copying functions, arrays in and arrays out, run on the engine.

Whatever the engine cannot do with NumPy's very result goes to NumPy, and so does every error.
"""

from time import perf_counter
from typing import Any, Literal, get_args

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import ArrayLike, DTypeLike

from .. import dtypes, engine
from ..base import TensorBase
from ..layout import may_overlap_itself, strided
from ..storage import deferred, make_way
from ..support.errors import refusal
from ..support.tracing import report
from .numpy_views import Array, as_bits, as_if_native, from_array, lent_array, obstacle_to_sharing, reported_if_new

_WORTH_PLANNING = 8192  # elements; NumPy copies fewer before the engine has looked at their strides
Casting = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
_CASTING_RULES = get_args(Casting)


def ascontiguousarray(a: ArrayLike, dtype: DTypeLike | None = None, *, like: Array | None = None) -> Array:
    """`numpy.ascontiguousarray`: an array in C order with at least one axis, which is `a` itself if that is one.

    >>> import numpy as np
    >>> restride.ascontiguousarray(np.zeros((200, 300), np.uint8).T, np.float32).strides
    (800, 4)
    """
    copy = _in_order(a, dtype, "C") if like is None else None
    start = perf_counter()
    return reported_if_new(np.ascontiguousarray(a, dtype, like=like), a, start) if copy is None else copy


def asfortranarray(a: ArrayLike, dtype: DTypeLike | None = None, *, like: Array | None = None) -> Array:
    """`numpy.asfortranarray`: an array in Fortran order with at least one axis, which is `a` itself if that is one."""
    copy = _in_order(a, dtype, "F") if like is None else None
    start = perf_counter()
    return reported_if_new(np.asfortranarray(a, dtype, like=like), a, start) if copy is None else copy


def copyto(dst: Array, src: ArrayLike, casting: Casting = "same_kind", where: ArrayLike = True) -> None:
    """`numpy.copyto`: write `src` into `dst`, broadcast and cast, and as if `src` were read first."""
    target, source = _plain_array(dst) if isinstance(dst, np.ndarray) else None, _plain_array(src)
    if target is not None and source is not None and where is True and _can_write(target, source, casting):
        _copy(target, source)
    else:
        if deferred and isinstance(dst, np.ndarray):
            make_way(*byte_bounds(dst), "one of its inputs was about to be written")
        start = perf_counter()
        np.copyto(dst, src, casting, where)
        report(dst.nbytes, start)


def _in_order(a: object, dtype: DTypeLike | None, order: Literal["C", "F"]) -> Array | None:
    """A copy in this order, if one is needed and the engine should make it."""
    source = _plain_array(a)
    if source is None or source.size < _WORTH_PLANNING:
        return None
    wanted = source.dtype if dtype is None else np.dtype(dtype)
    is_in_order = source.flags.c_contiguous if order == "C" else source.flags.f_contiguous
    if (is_in_order and wanted == source.dtype) or not _casts_alike(wanted, source.dtype):
        return None
    target = np.empty(source.shape, wanted, order)
    _copy(target, source)
    return target


def _plain_array(value: object) -> Array | None:
    """The array over `value`'s memory, if a tensor can lie over it and its class leaves NumPy's functions alone."""
    if isinstance(value, TensorBase):
        return lent_array(value)
    if not isinstance(value, np.ndarray) or type(value).__array_function__ is not np.ndarray.__array_function__:
        return None
    array = np.asarray(value)
    return array if dtypes.from_numpy_dtype(array.dtype) and not obstacle_to_sharing(as_if_native(array)) else None


def _can_write(target: Array, source: Array, casting: Casting) -> bool:
    return (
        target.size >= _WORTH_PLANNING
        and target.flags.writeable
        and not may_overlap_itself(strided(target.shape, target.strides))
        and source.ndim <= target.ndim
        and all(size in (1, wanted) for size, wanted in zip(reversed(source.shape), reversed(target.shape)))
        and casting in _CASTING_RULES
        and np.can_cast(source.dtype, target.dtype, casting)
        and _casts_alike(target.dtype, source.dtype)
    )


def _casts_alike(target_type: np.dtype[Any], source_type: np.dtype[Any]) -> bool:
    """Whether the engine's cast gives NumPy's value for every input."""
    target, source = dtypes.from_numpy_dtype(target_type), dtypes.from_numpy_dtype(source_type)
    if target is None or source is None:
        return False
    if target is source or target is dtypes.bool:
        return True
    if source.is_complex and not target.is_complex:
        return False  # NumPy warns of the lost part
    if not target._format.is_inexact:
        return not source._format.is_inexact  # NaN and floats out of range become other integers
    if target in dtypes.BITS_OF and (target, source) != (dtypes.bfloat16, dtypes.float32):
        return False  # ml_dtypes rounds twice, and does not saturate
    # The engine reports no overflow or underflow, which matters once `np.errstate` asks for more than a warning.
    handling = np.geterr()
    return handling["over"] in ("ignore", "warn") and handling["under"] == "ignore"


def _copy(target: Array, source: Array) -> None:
    """Bytes in another order are swapped on the way, unless they only move."""
    written, read = (from_array(TensorBase, as_if_native(array)) for array in (target, source))
    value = engine.leaf_for(0, read._dtype)
    if target.dtype != source.dtype:
        value = value.swapped(not source.dtype.isnative).to(written._dtype._format).swapped(not target.dtype.isnative)
    engine.map_for(value, written._layout, written._dtype, [read], is_copy=True).write(written, [read])


def may_share_memory(a: TensorBase | Array, b: TensorBase | Array) -> bool:
    """Whether the address ranges of two tensors or arrays overlap. It is quick, and errs only towards yes."""
    return np.may_share_memory(_memory(a), _memory(b))


def shares_memory(a: TensorBase | Array, b: TensorBase | Array) -> bool:
    """Whether two tensors or arrays have a byte in common. It is exact, so unusual strides can make it slow."""
    return np.shares_memory(_memory(a), _memory(b))


def _memory(value: object) -> Array:
    if not isinstance(value, TensorBase | np.ndarray):
        raise refusal(TypeError, f"expected a tensor or an array, got {type(value).__name__}")
    return as_bits(value) if isinstance(value, TensorBase) else value
