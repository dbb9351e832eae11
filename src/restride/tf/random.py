"""`tf.random`. A seed repeats the numbers, but does not give TensorFlow's."""

import secrets

import numpy as np

from .. import dtypes
from ..dtypes import DTypeLike
from ..ops.creation.nested import Data
from ..ops.random.factories import rand, randint
from ..ops.random.streams import Stream, manual_seed
from ..support.arguments import Ints, as_int
from ..support.errors import refusal
from .tensor import Tensor
from .values import as_dtype, as_shape, converted, frozen

__all__ = ["set_seed", "uniform"]

_global_seed: list[int] = []  # empty until it is set
_streams: dict[int, Stream] = {}
"""One for each `seed` that an operation was given."""


def set_seed(seed: int | None) -> None:
    """`restride.manual_seed`, and a restart of each sequence that has a `seed` of its own. `None` undoes it."""
    _global_seed[:] = [] if seed is None else [as_int("seed", seed) % 2**64]
    manual_seed(_global_seed[0] if _global_seed else secrets.randbits(64))
    for own_seed, stream in list(_streams.items()):
        stream.seed([own_seed, *_global_seed])


def _generator(own_seed: int) -> np.random.Generator:
    if own_seed not in _streams:
        (stream := Stream()).seed([own_seed, *_global_seed])
        _streams.setdefault(own_seed, stream)
    return _streams[own_seed].generator


def uniform(
    shape: Ints,
    minval: Data | None = 0,
    maxval: Data | None = None,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers drawn uniformly from [minval, maxval). For floats `maxval` is 1 by default, and the bounds broadcast.

    As in TensorFlow, calls with one `seed` continue one sequence, which is the same in every run.
    """
    shape, dtype = as_shape(shape), as_dtype(dtype)
    generator = None if seed is None else _generator(as_int("seed", seed) % 2**64)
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
    return frozen(randint(minval, maxval, shape, generator=generator, dtype=dtype))  # type: ignore[arg-type]
