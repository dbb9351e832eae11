"""A kernel that is an outer product, as a blur's is, can be applied one axis at a time."""

from functools import lru_cache
from typing import Any

import numpy as np

from ...interop.numpy_views import Array
from ..values.numpy_arithmetic import quietly

TOLERANCE = 16  # times `eps`, of each weight: what rounding does to a product or to `exp` of a sum


def factors_of(kernels: Array) -> list[Array] | None:
    """For kernels of shape (count, *sides), a factor of shape (count, side) for each side, if all have them."""
    first = kernels[0].tobytes()
    if (factors := _factors_of_one(first, kernels.shape[1:], kernels.dtype)) is None:
        return None
    is_repeated = kernels.tobytes() == first * len(kernels)
    return [factor.repeat(len(kernels), 0) for factor in factors] if is_repeated else _factors(kernels)


@lru_cache(maxsize=64)  # finding them takes longer than filtering a small image
def _factors_of_one(weights: bytes, sides: tuple[int, ...], dtype: np.dtype[Any]) -> list[Array] | None:
    return _factors(np.frombuffer(weights, dtype).reshape(1, *sides))


@quietly()
def _factors(kernels: Array) -> list[Array] | None:
    """Whole weights, and those with few digits, may give exact sums. So their factors must be exact."""
    count, *sides = kernels.shape
    flat, limits = kernels.reshape(count, -1), np.finfo(kernels.dtype)
    sizes, digits = np.abs(flat), np.frexp(flat)[0] * 2 ** (limits.nmant // 2)
    is_exact = ((flat % 1 == 0) | (digits % 1 == 0)).all(1)
    pivots = np.where(is_exact, np.where(sizes > 0, sizes, np.inf).argmin(1), sizes.argmax(1))
    each, places = np.arange(count), np.unravel_index(pivots, sides)
    factors, product = [], np.ones((count, 1))
    for axis in range(len(sides)):
        line = np.moveaxis(kernels, 1 + axis, -1)[(each, *places[:axis], *places[axis + 1 :])]
        factors.append(line / flat[each, pivots, None] if axis else line)
        product = (product[:, :, None] * factors[-1][:, None]).reshape(count, -1)
    underflow = np.minimum(limits.tiny, limits.eps**2 * sizes.max(1, keepdims=True))  # as in a narrow bell's corners
    slack = np.where(is_exact[:, None], 0, TOLERANCE * limits.eps * sizes + underflow)
    return factors if (np.abs(product - flat) <= slack).all() else None
