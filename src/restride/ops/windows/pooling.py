"""The poolings, with PyTorch's arguments, checks and memory formats."""

from collections.abc import Sequence
from typing import Literal, SupportsIndex, overload

from ... import dtypes, engine
from ...base import T, TensorBase, layout_of
from ...layout import contiguous_format, dense, memory_format
from ...support.arguments import Ints, as_int, as_ints
from ...support.errors import refusal
from ..reduce.statistics import mean
from ..rules.result_layout import suggested_format
from ..views.shapes import unsqueeze
from .patches import Slide, slides_over
from .pools import Pool, even_pool, maxima, maxima_and_places, means

OutputSize = SupportsIndex | Sequence[SupportsIndex | None]
"""One size for all axes or one for each, where `None` keeps the input's."""


@overload
def max_pool1d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: Literal[False] = False,
) -> T: ...
@overload
def max_pool1d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    *,
    return_indices: Literal[True],
) -> tuple[T, T]: ...
@overload
def max_pool1d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> T | tuple[T, T]: ...
def max_pool1d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> T | tuple[T, T]:
    """`max_pool2d` for (C, W) or (N, C, W)."""
    return _max_pool(1, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


@overload
def max_pool2d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: Literal[False] = False,
) -> T: ...
@overload
def max_pool2d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    *,
    return_indices: Literal[True],
) -> tuple[T, T]: ...
@overload
def max_pool2d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> T | tuple[T, T]: ...
def max_pool2d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> T | tuple[T, T]:
    """The largest value of each window, and on request its position in the flattened plane. NaN wins."""
    return _max_pool(2, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


@overload
def max_pool3d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: Literal[False] = False,
) -> T: ...
@overload
def max_pool3d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    *,
    return_indices: Literal[True],
) -> tuple[T, T]: ...
@overload
def max_pool3d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> T | tuple[T, T]: ...
def max_pool3d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> T | tuple[T, T]:
    """`max_pool2d` for (C, D, H, W) or (N, C, D, H, W)."""
    return _max_pool(3, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


def avg_pool1d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> T:
    """`avg_pool2d` for (C, W) or (N, C, W)."""
    return _avg_pool(1, input, kernel_size, stride, padding, ceil_mode, count_include_pad, None)


def avg_pool2d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> T:
    """The mean of each window. The padding is zeros, which count unless `count_include_pad` is false."""
    return _avg_pool(2, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)


def avg_pool3d(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> T:
    """`avg_pool2d` for (C, D, H, W) or (N, C, D, H, W)."""
    return _avg_pool(3, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)


@overload
def adaptive_max_pool1d(input: T, output_size: Ints, return_indices: Literal[False] = False) -> T: ...
@overload
def adaptive_max_pool1d(input: T, output_size: Ints, return_indices: Literal[True]) -> tuple[T, T]: ...
@overload
def adaptive_max_pool1d(input: T, output_size: Ints, return_indices: bool = False) -> T | tuple[T, T]: ...
def adaptive_max_pool1d(input: T, output_size: Ints, return_indices: bool = False) -> T | tuple[T, T]:
    """`adaptive_max_pool2d` for (C, W) or (N, C, W)."""
    return _adaptive_max_pool(1, input, output_size, return_indices)


@overload
def adaptive_max_pool2d(input: T, output_size: OutputSize, return_indices: Literal[False] = False) -> T: ...
@overload
def adaptive_max_pool2d(input: T, output_size: OutputSize, return_indices: Literal[True]) -> tuple[T, T]: ...
@overload
def adaptive_max_pool2d(input: T, output_size: OutputSize, return_indices: bool = False) -> T | tuple[T, T]: ...
def adaptive_max_pool2d(input: T, output_size: OutputSize, return_indices: bool = False) -> T | tuple[T, T]:
    """`max_pool2d` over as many windows as `output_size` says, which cover the image evenly and may overlap."""
    return _adaptive_max_pool(2, input, output_size, return_indices)


@overload
def adaptive_max_pool3d(input: T, output_size: OutputSize, return_indices: Literal[False] = False) -> T: ...
@overload
def adaptive_max_pool3d(input: T, output_size: OutputSize, return_indices: Literal[True]) -> tuple[T, T]: ...
@overload
def adaptive_max_pool3d(input: T, output_size: OutputSize, return_indices: bool = False) -> T | tuple[T, T]: ...
def adaptive_max_pool3d(input: T, output_size: OutputSize, return_indices: bool = False) -> T | tuple[T, T]:
    """`adaptive_max_pool2d` for (C, D, H, W) or (N, C, D, H, W)."""
    return _adaptive_max_pool(3, input, output_size, return_indices)


def adaptive_avg_pool1d(input: T, output_size: Ints) -> T:
    """`adaptive_avg_pool2d` for (C, W) or (N, C, W)."""
    return _adaptive_avg_pool(1, input, output_size)


def adaptive_avg_pool2d(input: T, output_size: OutputSize) -> T:
    """The means of as many windows as `output_size` says, which cover the image evenly and may overlap."""
    return _adaptive_avg_pool(2, input, output_size)


def adaptive_avg_pool3d(input: T, output_size: OutputSize) -> T:
    """`adaptive_avg_pool2d` for (C, D, H, W) or (N, C, D, H, W)."""
    return _adaptive_avg_pool(3, input, output_size)


def _max_pool(
    rank: int,
    input: T,
    size: Ints,
    stride: Ints | None,
    padding: Ints,
    dilation: Ints,
    ceil_mode: bool,
    with_indices: bool,
) -> T | tuple[T, T]:
    slides = _slides(rank, input, size, stride, padding, dilation, ceil_mode)
    if with_indices:
        return maxima_and_places(input, slides, _format(rank, input))
    return maxima(input, slides, _format(rank, input) if rank > 1 else contiguous_format)


def _avg_pool(
    rank: int,
    input: T,
    size: Ints,
    stride: Ints | None,
    padding: Ints,
    ceil_mode: bool,
    with_padding: bool,
    divisor: int | None,
) -> T:
    if len(shape := layout_of(input).shape) < 3 and rank == 2:
        raise refusal(IndexError, f"expected (C, H, W) or (N, C, H, W), got shape {shape}")
    slides = _slides(rank, input, size, stride, padding, 1, ceil_mode)
    if rank == 3 and any(slide.size > length for slide, length in zip(slides, shape[-3:])):
        raise refusal(
            RuntimeError, f"kernel_size must fit the volume without its padding, got {size} and shape {shape}"
        )
    if divisor is not None and not (divisor := as_int("divisor_override", divisor)):
        raise refusal(RuntimeError, "divisor_override cannot be 0")
    if not input._dtype.is_floating_point and input._dtype is not dtypes.int64:
        raise refusal(NotImplementedError, f"expected a floating-point dtype or int64, got {input._dtype}")
    return means(input, slides, _format(rank, input) if rank < 3 else contiguous_format, with_padding, divisor)


def _adaptive_max_pool(rank: int, input: T, output_size: OutputSize, with_indices: bool) -> T | tuple[T, T]:
    shape = _adapted(input, _output_sizes(rank, input, output_size), needs_channels=True)
    if 0 in shape:
        peaks, places = (engine.blank_beside(input, dense(shape), dtype) for dtype in (input._dtype, dtypes.int64))
        return (peaks, places) if with_indices else peaks
    format = _format(rank, input) if rank < 3 else contiguous_format
    return (maxima_and_places if with_indices else maxima)(input, _even_pools(rank, input, shape), format)


def _adaptive_avg_pool(rank: int, input: T, output_size: OutputSize) -> T:
    sizes = _output_sizes(rank, input, output_size)
    if sizes == [1] * rank and (rank > 1 or len(input._layout.shape) in (2, 3)):  # PyTorch then checks nothing else
        return mean(input, range(-rank, 0), keepdim=True)
    if 0 in (shape := _adapted(input, sizes, needs_channels=rank == 3)):
        return engine.blank_beside(input, dense(shape), input._dtype)
    return means(input, _even_pools(rank, input, shape), _format(rank, input) if rank < 3 else contiguous_format)


def _slides(
    rank: int, input: TensorBase, size: Ints, stride: Ints | None, padding: Ints, dilation: Ints, ceil_mode: bool
) -> list[Slide]:
    slides = slides_over(input, size, size if stride in (None, (), []) else stride, padding, dilation, ceil_mode, rank)
    if any(slide.padding > slide.size // 2 for slide in slides):
        raise refusal(RuntimeError, f"padding is at most half of kernel_size {size}, got {padding}")
    return slides


def _output_sizes(rank: int, input: TensorBase, output_size: OutputSize) -> list[int]:
    shape, given = layout_of(input).shape, output_size
    if rank > 1 and isinstance(given, Sequence):
        if len(shape) <= len(given):
            raise refusal(ValueError, f"output_size {given} needs more than {len(given)} axes, got shape {shape}")
        given = [length if size is None else size for size, length in zip(given, shape[len(shape) - len(given) :])]
    sizes = list(as_ints("output_size", (given,))) * (1 if isinstance(given, Sequence) else rank)
    if len(sizes) != rank or min(sizes) < 0:
        raise refusal(RuntimeError, f"output_size must be one size or {rank}, and none negative; got {output_size}")
    return sizes


def _adapted(input: TensorBase, sizes: list[int], needs_channels: bool) -> tuple[int, ...]:
    """The shape of an adaptive pooling's result."""
    shape, rank = input._layout.shape, len(sizes)
    if len(shape) - rank not in (1, 2) or 0 in shape[1 if needs_channels else -rank :]:
        raise refusal(
            RuntimeError,
            f"expected channels, perhaps after a batch, then {rank} more axes, none empty; got shape {shape}",
        )
    if not input._dtype.is_floating_point:
        raise refusal(NotImplementedError, f"expected a floating-point dtype, got {input._dtype}")
    return *shape[:-rank], *sizes


def _even_pools(rank: int, input: TensorBase, shape: tuple[int, ...]) -> list[Pool]:
    return list(map(even_pool, input._layout.shape[-rank:], shape[-rank:]))


def _format(rank: int, input: TensorBase) -> memory_format:
    """Only a batch can have its channels last. A signal counts as an image of one row."""
    if len(input._layout.shape) < rank + 2:
        return contiguous_format
    return suggested_format((unsqueeze(input, -2) if rank == 1 else input)._layout)
