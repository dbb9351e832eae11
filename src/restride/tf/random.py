"""`tf.random`. The numbers are NumPy's, and `restride.manual_seed` seeds them."""

from functools import cache
from typing import Any

import numpy as np

from .. import dtypes
from ..arguments import as_int
from ..creation.random import rand, randint
from ..creation.streams import Stream
from ..errors import refusal
from ..tensor_class import Tensor
from .values import as_shape, converted, frozen

__all__ = ["uniform"]


@cache
def _stream(seed: int) -> np.random.Generator:
    return Stream(seed % 2**64).generator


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
    shape, dtype = as_shape(shape), dtypes.as_dtype(dtype)
    generator = None if seed is None else _stream(as_int("seed", seed))
    if dtype.is_floating_point:
        low = converted(minval, dtype)
        high = converted(1 if maxval is None else maxval, dtype)
        return frozen(rand(shape, generator=generator, dtype=dtype).mul_(high - low).add_(low))
    if dtype._format.kind not in ("int", "uint"):
        raise refusal(ValueError, f"expected a floating-point or integer dtype, got {dtype}")
    if minval is None and maxval is None:
        minval, maxval = dtypes.iinfo(dtype).min, dtypes.iinfo(dtype).max + 1
    if maxval is None:
        raise refusal(ValueError, f"{dtype} needs a maxval")
    return frozen(randint(minval, maxval, shape, generator=generator, dtype=dtype))
