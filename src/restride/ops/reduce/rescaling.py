"""A second try for a reduction whose sum of powers has left the range of float64, though its result need not."""

from collections.abc import Callable

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase
from ...interop.numpy_views import Array
from ...layout import memoised
from ..rules import folds
from ..values.numpy_arithmetic import as_result, computable, compute_dtype, quietly
from ..values.python_values import tolist
from ..views.shapes import reshape
from .reduction import Reduction, reduction, run

_FEW = 64  # Python looks through so many sooner than NumPy starts
_SAFE_BITS = 900  # within so many binades of 1, a float64 sum neither overflows nor loses a term that counts


def in_range(measure: Callable[[T, Reduction], T], input: T, over: Reduction, power: float, degree: int = 1) -> T:
    """`measure(input, over)`, which sums this `power` of the elements, and grows as their power `degree` does.

    Where a result is extreme enough to be in doubt, its line is scaled to about 1 and measured again.
    """
    result, bound = measure(input, over), 2.0 ** (_SAFE_BITS / max(abs(power), degree) * degree)
    if not input._layout.numel or lies_within(result, 1 / bound, bound):
        return result
    with quietly():
        # A zero or a NaN is mostly true, which one more pass shows without a copy.
        peaks = computable(run(over, _weightiest(input._dtype, power > 0), input))
        is_extreme = np.isfinite(peaks) & (peaks > 0) & _is_beyond(peaks, bound ** (0.5 / degree))
        if not (is_doubtful := np.asarray(is_extreme & _is_beyond(found := computable(result), bound))).any():
            return result
        scales = peaks[is_doubtful]
        if abs(power) <= 2:  # a power of two then does as well, and changes no digit
            scales = np.ldexp(0.5, np.frexp(scales)[1])
        lines = _lines(computable(input), over, is_doubtful) / scales[:, None]
        scaled = as_result(type(input), lines, dtypes.as_dtype(lines.dtype))
        again, mended = computable(measure(scaled, reduction(scaled, 1, False, None, False))), np.array(found)
        mended[is_doubtful] = again * scales if degree == 1 else again * scales * scales
    return as_result(type(input), mended, result._dtype)


def lies_within(tensor: TensorBase, low: float, high: float) -> bool:
    """Whether the size of every element is strictly between the two."""
    if tensor._layout.numel <= _FEW and not tensor._dtype.is_complex:
        return all(low < abs(value) < high for value in tolist(reshape(tensor, -1)))
    with quietly():
        sizes = abs(computable(tensor))
        return low < float(sizes.min(initial=np.inf)) and float(sizes.max(initial=0)) < high


def _is_beyond(values: Array, bound: float) -> Array:
    sizes = abs(values).astype(np.float64)
    return np.asarray(~((1 / bound < sizes) & (sizes < bound)))


@memoised
def _weightiest(source: dtypes.dtype, is_largest: bool) -> engine.Summary:
    folded = folds.extreme(np.absolute(engine.leaf_for(0, source).to(compute_dtype(source)._format)), is_largest)
    return folded.giving(source, (folded.values[0], dtypes.float64))


def _lines(values: Array, over: Reduction, is_chosen: Array) -> Array:
    """A row for each chosen result."""
    values = np.moveaxis(values, over.axes, range(kept := values.ndim - len(over.axes), values.ndim))
    return values[is_chosen.reshape(values.shape[:kept])].reshape(-1, over.count)
