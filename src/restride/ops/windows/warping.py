"""Reading an image or a volume at any coordinates."""

from collections.abc import Sequence
from typing import SupportsIndex, get_args

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, pinned
from ...kernels.expressions.nodes import Node, item, operation
from ...kernels.windows.coordinates import Lookup, Mode, Outside
from ...layout import dense, memoised
from ...support.arguments import as_ints
from ...support.errors import refusal
from ..creation.ranges import linspace
from ..pointwise.arithmetic import div, mul
from ..rules.result_class import result_class
from ..values.numpy_arithmetic import compute_dtype
from ..views.shapes import view
from ..views.slices import WHOLE, sliced

_LONGEST_FLOAT32_AXIS = 2**24  # beyond it, float32 cannot tell positions apart


def grid_sample(
    input: T,
    grid: TensorBase,
    mode: Mode = "bilinear",
    padding_mode: Outside = "zeros",
    align_corners: bool | None = None,
) -> T:
    """The values of (N, C, H, W) at each (x, y) of a grid (N, H', W', 2), or of a volume at each (x, y, z).

    The coordinates -1 and 1 are the outer edges of the corner pixels, or with `align_corners` their centres. Integers
    are blended as floats and rounded, and "nearest" takes any real dtype.

    >>> image, middle = restride.tensor([[[[0.0, 10], [20, 30]]]]), restride.zeros(1, 1, 1, 2)
    >>> restride.nn.functional.grid_sample(image, middle).item()
    15.0
    """
    for name, given, known in ("mode", mode, Mode), ("padding_mode", padding_mode, Outside):
        if given not in get_args(known):
            raise refusal(ValueError, f"{name} must be one of {get_args(known)}, got {given!r}")
    input, grid = pinned(input), pinned(grid)
    _check_shapes(shape := input._layout.shape, points := grid._layout.shape, mode)
    _check_dtypes(dtype := input._dtype, grid._dtype, mode)
    engine.common_place((input, grid))
    cls, layout = result_class(input, grid), dense((*shape[:2], *points[1:-1]))
    if not layout.numel:
        return engine.blank_on(input.device, cls, layout, dtype)  # type: ignore[no-any-return]
    precision = dtypes.float64 if max(shape[2:]) > _LONGEST_FLOAT32_AXIS else compute_dtype(grid._dtype)
    working = dtype if mode == "nearest" else precision
    core = engine.Warp(layout.shape, working, Lookup(mode, padding_mode, bool(align_corners), points[-1]), precision)
    value = item(0, working._format)
    if working is not dtype and not dtype.is_floating_point:
        value = np.rint(value).to(dtype._format, saturate=True)
    return engine.through(core, (input, grid), value, (), cls, layout, dtype)  # type: ignore[no-any-return]


def _check_shapes(shape: tuple[int, ...], points: tuple[int, ...], mode: Mode) -> None:
    if len(shape) not in (4, 5) or len(points) != len(shape) or (points[0], points[-1]) != (shape[0], len(shape) - 2):
        expected = "(N, C, H, W) and (N, H', W', 2), or (N, C, D, H, W) and (N, D', H', W', 3)"
        raise refusal(RuntimeError, f"expected {expected}; got shapes {shape} and {points}")
    if 0 in shape[2:]:
        raise refusal(RuntimeError, f"only the input's batch and channels may be empty, got shape {shape}")
    if mode == "bicubic" and len(shape) == 5:
        raise refusal(RuntimeError, f"mode 'bicubic' takes only images, got shape {shape}")


def _check_dtypes(dtype: dtypes.dtype, coordinates: dtypes.dtype, mode: Mode) -> None:
    if dtype.is_floating_point and dtype is not coordinates:
        raise refusal(RuntimeError, f"a floating-point input must have the grid's dtype, got {dtype} and {coordinates}")
    if dtype.is_complex or not coordinates.is_floating_point:
        raise refusal(
            NotImplementedError, f"expected a real input and a floating-point grid, got {dtype} and {coordinates}"
        )
    if not dtype.is_floating_point and mode != "nearest" and (dtype.itemsize > 2 or dtype is dtypes.bool):
        raise refusal(
            NotImplementedError, f"mode {mode!r} blends integers of 8 or 16 bits, got {dtype}; labels take 'nearest'"
        )


def affine_grid(theta: T, size: Sequence[SupportsIndex], align_corners: bool | None = None) -> T:
    """The grid that shows an input through matrices of shape (N, 2, 3) or (N, 3, 4), for a result of this `size`.

    >>> restride.nn.functional.affine_grid(restride.eye(2, 3)[None], (1, 1, 1, 2)).tolist()
    [[[[-0.5, 0.0], [0.5, 0.0]]]]
    """
    theta, shape = pinned(theta), as_ints("size", (size,))
    dtype, rank = theta._dtype, len(shape) - 2
    if not dtype.is_floating_point:
        raise refusal(ValueError, f"theta must have a floating-point dtype, got {dtype}")
    if rank not in (2, 3):
        raise refusal(NotImplementedError, f"size must be (N, C, H, W) or (N, C, D, H, W), got {shape}")
    if theta._layout.shape[1:] != (rank, rank + 1) or min(shape) < 1:
        raise refusal(
            ValueError,
            f"expected positive sizes and theta of (N, {rank}, {rank + 1}), got {shape} and {theta._layout.shape}",
        )
    if len(theta) != shape[0]:
        raise refusal(RuntimeError, f"theta must have a matrix for each of a batch of {shape[0]}, got {len(theta)}")
    lines = [
        view(_centres(length, dtype, align_corners), -1, *[1] * (axis + 1)) for axis, length in enumerate(shape[:1:-1])
    ]
    columns = [sliced(theta, (WHOLE, *[None] * rank, WHOLE, column)) for column in range(rank + 1)]
    inputs: list[TensorBase] = [*lines, *columns]
    grid = engine.map_for(_affine(dtype, rank), dense((shape[0], *shape[2:], rank)), dtype, inputs)
    return grid.new(type(theta), inputs)


def _centres(length: int, dtype: dtypes.dtype, align_corners: bool | None) -> TensorBase:
    line = linspace(-1 if length > 1 else 0, 1, length, dtype=dtype)
    return line if align_corners else div(mul(line, length - 1), length)


@memoised
def _affine(dtype: dtypes.dtype, rank: int) -> Node:
    """Of each coordinate, and then each column. It adds from x onward and the shift last, where BLAS may not."""
    first, *given, shift = (
        item(input, dtype._format).to(compute_dtype(dtype)._format) for input in range(2 * rank + 1)
    )
    coordinates, (column, *columns) = given[: rank - 1], given[rank - 1 :]
    total = first * column
    for coordinate, column in zip(coordinates, columns):
        total = operation("multiply_add", coordinate, column, total)
    return total + shift
