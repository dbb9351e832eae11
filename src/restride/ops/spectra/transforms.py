"""What all Fourier transforms share: their checks, their steps, and the order in memory of PyTorch's results."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import dtypes, engine
from ...base import T, blank, existing_dim, layout_of
from ...interop.numpy_views import as_array
from ...layout import Layout, dense, dense_in_order, dense_like, memoised, strided
from ...support.arguments import as_int, as_ints
from ...support.errors import refusal
from ..movement.copies import cast, clone
from ..rules.out import deliver_exactly
from ..rules.result_layout import suggested_format
from ..values.numpy_arithmetic import computable
from .routines import Routine, Scaling, check_precision, hermitian_fft, transform_lines, whole_fft, whole_ifft


class Transform(NamedTuple):
    """The routine for the `last` of the axes, which alone may be real, and the one for the `others`."""

    last: Routine
    others: Routine
    takes_reals: bool = False
    gives_reals: bool = False


FFT, IFFT = Transform(whole_fft, whole_fft), Transform(whole_ifft, whole_ifft)
RFFT, IHFFT = Transform(np.fft.rfft, whole_fft, True), Transform(np.fft.ihfft, whole_ifft, True)
IRFFT, HFFT = Transform(np.fft.irfft, whole_ifft, False, True), Transform(hermitian_fft, whole_fft, False, True)


class _Step(NamedTuple):
    """A transform along the last of some `axes`, into a new tensor with this `layout`."""

    routine: Routine
    points: int
    axes: tuple[int, ...]
    layout: Layout


def along_one(transform: Transform, input: T, n: Any, dim: Any, norm: Scaling | None, out: T | None) -> T:
    axis, points = existing_dim(input, dim), None if n is None else as_int("n", n)
    return deliver_exactly(_transformed(transform, input, (axis,), (points,), norm), out)


def along_several(transform: Transform, input: T, s: Any, dim: Any, norm: Scaling | None, out: T | None) -> T:
    rank, sizes = len(layout_of(input).shape), None if s is None else as_ints("s", (s,))
    if dim is not None:
        axes = tuple([existing_dim(input, each) for each in as_ints("dim", (dim,))])
    else:
        axes = tuple(range(0 if sizes is None else max(rank - len(sizes), 0), rank))
    if len(set(axes)) < len(axes) or (sizes is not None and len(sizes) != len(axes)):
        raise refusal(RuntimeError, f"expected distinct dims and a size for each, got dims {axes} and s={sizes}")
    if not axes and (transform.takes_reals or transform.gives_reals):
        raise refusal(RuntimeError, "needs at least one dim to transform")
    points = (None,) * len(axes) if sizes is None else tuple([None if size == -1 else size for size in sizes])
    return deliver_exactly(_transformed(transform, input, axes, points, norm), out)


def _transformed(
    transform: Transform, input: T, axes: tuple[int, ...], points: tuple[int | None, ...], norm: Scaling | None
) -> T:
    dtype = input._dtype if input._dtype._format.is_inexact else dtypes.get_default_dtype()
    check_precision(dtype)
    if dtype.is_complex and transform.takes_reals:
        raise refusal(RuntimeError, f"takes real values, got {dtype}")
    if norm not in (None, "backward", "ortho", "forward"):
        raise refusal(RuntimeError, f"norm must be 'backward', 'ortho' or 'forward', got {norm!r}")
    complexes = dtypes.COMPLEX_OF.get(dtype, dtype)
    if not axes:
        return clone(cast(input, complexes))
    stays_real = transform.takes_reals or (len(axes) == 1 and not transform.gives_reals)  # in PyTorch
    used, steps = _steps(
        transform, input._layout, axes, points, input._dtype is not (dtype if stays_real else complexes)
    )
    result_dtype = dtypes.REAL_OF[complexes] if transform.gives_reals else complexes
    if not input._layout.numel:
        return engine.blank_beside(input, steps[-1].layout, result_dtype, zeroed=True)
    values = computable(input, dtype)[tuple(map(slice, used))]
    for step in steps:
        result = blank(type(input), step.layout, result_dtype if step is steps[-1] else complexes)
        source, values = values.transpose(step.axes), as_array(result)
        transform_lines(step.routine, values.transpose(step.axes), source, step.points, norm or "backward")
    return result


@memoised
def _steps(
    transform: Transform, layout: Layout, axes: tuple[int, ...], given: tuple[int | None, ...], is_cast: bool
) -> tuple[list[int], list[_Step]]:
    """How much of each axis is used, and the steps."""
    last, points = axes[-1], {axis: layout.shape[axis] if n is None else n for axis, n in zip(axes, given)}
    if transform.gives_reals and given[-1] is None:
        points[last] = 2 * points[last] - 2
    if min(points.values()) < 1:
        raise refusal(RuntimeError, f"needs at least one point, got {[*points.values()]} for dims {axes} of {layout}")
    half = {last: points[last] // 2 + 1}
    inputs, outputs = (
        points | half if is_half else points for is_half in (transform.gives_reals, transform.takes_reals)
    )
    layout = dense_like(layout, None) if is_cast else layout
    used = [min(size, inputs.get(axis, size)) for axis, size in enumerate(layout.shape)]
    resized = tuple([inputs.get(axis, size) for axis, size in enumerate(layout.shape)])
    if list(resized) != used:
        layout = dense(resized, suggested_format(strided(used, layout.strides)))
    order, shape, steps = _result_order(transform, layout, axes), used.copy(), []
    for axis in axes if transform.gives_reals else reversed(axes):
        shape[axis] = outputs[axis]
        lines = *(each for each in reversed(order) if each != axis), axis
        routine = transform.last if axis == last else transform.others
        steps.append(_Step(routine, points[axis], lines, dense_in_order(shape, order)))
    return used, steps


def _result_order(transform: Transform, layout: Layout, axes: Sequence[int]) -> list[int]:
    """The axes, innermost first. Each of PyTorch's calls of its library puts some innermost, and keeps the rest."""
    *others, last = axes
    if transform is IHFFT:
        calls = [[last], others]
    else:
        calls = [others, [last]] if transform.takes_reals or transform.gives_reals else [[*others, last]]
    order = sorted(range(len(layout.shape)), key=lambda axis: (abs(layout.strides[axis]), -axis))
    for inner in calls:
        order = [axis for axis in order if axis in inner] + [axis for axis in order if axis not in inner]
    return order
