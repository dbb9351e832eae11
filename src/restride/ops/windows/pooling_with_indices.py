"""PyTorch's names for the poolings that always give indices too."""

from ...base import T
from ...support.arguments import Ints
from . import pooling
from .pooling import OutputSize


def max_pool1d_with_indices(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> tuple[T, T]:
    """`max_pool1d` and its indices, whatever `return_indices` says."""
    return pooling.max_pool1d(input, kernel_size, stride, padding, dilation, ceil_mode, return_indices=True)


def max_pool2d_with_indices(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> tuple[T, T]:
    """`max_pool2d` and its indices, whatever `return_indices` says."""
    return pooling.max_pool2d(input, kernel_size, stride, padding, dilation, ceil_mode, return_indices=True)


def max_pool3d_with_indices(
    input: T,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> tuple[T, T]:
    """`max_pool3d` and its indices, whatever `return_indices` says."""
    return pooling.max_pool3d(input, kernel_size, stride, padding, dilation, ceil_mode, return_indices=True)


def adaptive_max_pool1d_with_indices(input: T, output_size: Ints, return_indices: bool = False) -> tuple[T, T]:
    """`adaptive_max_pool1d` and its indices, whatever `return_indices` says."""
    return pooling.adaptive_max_pool1d(input, output_size, True)


def adaptive_max_pool2d_with_indices(input: T, output_size: OutputSize, return_indices: bool = False) -> tuple[T, T]:
    """`adaptive_max_pool2d` and its indices, whatever `return_indices` says."""
    return pooling.adaptive_max_pool2d(input, output_size, True)


def adaptive_max_pool3d_with_indices(input: T, output_size: OutputSize, return_indices: bool = False) -> tuple[T, T]:
    """`adaptive_max_pool3d` and its indices, whatever `return_indices` says."""
    return pooling.adaptive_max_pool3d(input, output_size, True)


def adaptive_max_pool1d(input: T, output_size: Ints) -> tuple[T, T]:
    """`nn.functional.adaptive_max_pool1d` and its indices."""
    return pooling.adaptive_max_pool1d(input, output_size, True)
