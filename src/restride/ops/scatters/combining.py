"""Combining values with the elements at chosen places, which may repeat."""

import math

import numpy as np

from ... import dtypes, engine
from ...base import TensorBase, blank, broadcast, derive
from ...interop.numpy_views import from_array
from ...kernels.scatter import How
from ...layout import dense, strided
from ..indexing.placing import offsets_of
from ..movement.copies import cast
from ..order.distinct import unique
from ..pointwise.arithmetic import add, sub
from ..values.numpy_arithmetic import NARROW_FLOATS

_BYTES_TO_FIND, _BYTES_TO_GATHER = 40, 6  # that `_gathered` holds for each position, and for each element


def combine(places: engine.Places, values: TensorBase, how: How, factor: TensorBase | None = None) -> None:
    """As if the values were read first. Narrow floats add and multiply in float32, and are rounded once."""
    values = engine.apart_from(places.target, values)
    if how not in ("add", "multiply") or places.target._dtype not in NARROW_FLOATS:
        engine.scatter(places, values, how, factor)
    elif 0 not in places.shape:
        target = places.target
        touched, working = (None, _widened(places)) if _is_crowded(places) else _gathered(places)
        engine.scatter(working, values, how, None if factor is None else cast(factor, dtypes.float32))
        if touched is None:
            engine.scatter(places, derive(working.target, strided(places.shape, places.strides)), "round")
        else:
            engine.scatter(touched, cast(working.target, target._dtype), "copy")


def _is_crowded(places: engine.Places) -> bool:
    """Whether it takes more memory to single out the slices that are touched than to widen all of them."""
    index = engine.unexpanded(places.positions)
    needed = _BYTES_TO_FIND * index._layout.numel + _BYTES_TO_GATHER * math.prod(places.shape)
    return needed >= dtypes.float32.itemsize * len(range(*places.target._layout.span))


def _widened(places: engine.Places) -> engine.Places:
    """The same places in a float32 copy of the target, which has its strides."""
    span = range(*(layout := places.target._layout).span)
    copy = derive(blank(TensorBase, dense((len(span),)), dtypes.float32), layout, -span.start)
    engine.copy(copy, places.target)
    return places._replace(target=copy)


def _gathered(places: engine.Places) -> tuple[engine.Places, engine.Places]:
    """Each slice that the places touch, once; and the same places in a float32 copy of those slices."""
    index = engine.unexpanded(broadcast(places.positions, places.shape))
    axes, whole, rank = [(index, len(places.valid), places.stride)], [], len(places.shape)
    if start := places.valid.start:  # offsets already, of a target with a negative stride
        axes[0] = sub(index, start), len(places.valid), 1
    for axis, (size, stride) in enumerate(zip(places.shape, places.strides)):
        if stride and index._layout.shape[axis] > 1:
            own = from_array(TensorBase, np.arange(size), dtypes.int64)
            axes.append((derive(own, dense((size, *[1] * (rank - axis - 1)))), size, stride))
        elif stride and size > 1:
            whole.append(axis)
    distinct, which = unique(add(offsets_of(axes), start), return_inverse=True)
    target, count = places.target, len(distinct)
    copy = blank(TensorBase, dense(shape := (count, *(places.shape[axis] for axis in whole))), target._dtype)
    column, strides = (
        derive(distinct, dense((count, *[1] * len(whole)))),
        (0, *(places.strides[axis] for axis in whole)),
    )
    engine.scatter(
        touched := engine.Places(target, shape, strides, column, 1, range(*target._layout.span)), copy, "fetch"
    )
    pitch, *steps = copy._layout.strides
    strides = tuple([steps[whole.index(axis)] if axis in whole else 0 for axis in range(rank)])
    return touched, engine.Places(cast(copy, dtypes.float32), places.shape, strides, which, pitch, range(count))
