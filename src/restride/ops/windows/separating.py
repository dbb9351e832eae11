"""A kernel that is an outer product, as a blur's is, can be applied one axis at a time."""

import numpy as np

from ...interop.numpy_views import Array
from ..values.numpy_arithmetic import quietly

TOLERANCE = 16  # times `eps`, of each weight: what rounding does to a product or to `exp` of a sum


@quietly()
def factors_of(kernels: Array) -> list[Array] | None:
    """For kernels of shape (count, *sides), a factor of shape (count, side) for each side, if all have them.

    Weights with few digits, such as integers, may give exact sums. So their factors must be exact.
    """
    count, *sides = kernels.shape
    flat, limits = kernels.reshape(count, -1), np.finfo(kernels.dtype)
    sizes, is_short = np.abs(flat), not (np.frexp(flat)[0] * 2 ** (limits.nmant // 2) % 1).any()
    pivots = np.where(sizes > 0, sizes, np.inf).argmin(1) if is_short else sizes.argmax(1)
    each, places = np.arange(count), np.unravel_index(pivots, sides)
    factors, product = [], np.ones((count, 1))
    for axis in range(len(sides)):
        line = np.moveaxis(kernels, 1 + axis, -1)[(each, *places[:axis], *places[axis + 1 :])]
        factors.append(line / flat[each, pivots, None] if axis else line)
        product = (product[:, :, None] * factors[-1][:, None]).reshape(count, -1)
    return factors if (np.abs(product - flat) <= (0 if is_short else TOLERANCE * limits.eps) * sizes).all() else None
