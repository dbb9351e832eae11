"""`tf.random`. The numbers are NumPy's, and `restride.manual_seed` seeds them."""

from functools import cache
from typing import Any

import numpy as np

from .. import dtypes
from ..arguments import as_int
from ..creation.random import rand, randint
from ..tensor_class import Tensor
from .values import as_shape, converted, frozen

__all__ = ["uniform"]


@cache
def _stream(seed: int) -> np.random.Generator:
    return np.random.default_rng(seed % 2**64)


def uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers drawn uniformly from [minval, maxval). For floats `maxval` is 1 by default, and the bounds broadcast.

    As in TensorFlow, calls with one `seed` continue one sequence, which is the same in every run.
    """
    operation = "tf.random.uniform"
    shape, dtype = as_shape(operation, shape), dtypes.as_dtype(operation, dtype)
    generator = None if seed is None else _stream(as_int(operation, "seed", seed))
    if dtype.is_floating_point:
        low = converted(operation, minval, dtype)
        high = converted(operation, 1 if maxval is None else maxval, dtype)
        return frozen(rand(shape, generator=generator, dtype=dtype).mul_(high - low).add_(low))
    if dtype._format.kind not in ("int", "uint"):
        raise ValueError(f"{operation}: expected a floating-point or integer dtype, got {dtype}")
    if minval is None and maxval is None:
        minval, maxval = dtypes.iinfo(dtype).min, dtypes.iinfo(dtype).max + 1
    if maxval is None:
        raise ValueError(f"{operation}: {dtype} needs a maxval")
    return frozen(randint(minval, maxval, shape, generator=generator, dtype=dtype))
