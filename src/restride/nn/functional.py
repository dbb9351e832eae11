"""The functions of `torch.nn.functional` that move, resize, filter and scale data, and the simplest layers."""

from ..base import T, layout_of
from ..dtypes import DTypeLike
from ..ops.layers.losses import mse_loss
from ..ops.layers.weighted import batch_norm, embedding, linear
from ..ops.movement.channels import channel_shuffle, one_hot, pixel_shuffle, pixel_unshuffle
from ..ops.movement.padding import pad
from ..ops.pointwise import elementary
from ..ops.pointwise.activations import gelu, silu, softplus
from ..ops.random.distributions import dropout
from ..ops.reduce import normalising
from ..ops.reduce.normalising import cosine_similarity, layer_norm, normalize
from ..ops.windows.convolution import conv1d, conv2d, conv3d, conv_transpose1d, conv_transpose2d, conv_transpose3d
from ..ops.windows.patches import fold, unfold
from ..ops.windows.pooling import (
    adaptive_avg_pool1d,
    adaptive_avg_pool2d,
    adaptive_avg_pool3d,
    adaptive_max_pool1d,
    adaptive_max_pool2d,
    adaptive_max_pool3d,
    avg_pool1d,
    avg_pool2d,
    avg_pool3d,
    max_pool1d,
    max_pool2d,
    max_pool3d,
)
from ..ops.windows.pooling_with_indices import (
    adaptive_max_pool1d_with_indices,
    adaptive_max_pool2d_with_indices,
    adaptive_max_pool3d_with_indices,
    max_pool1d_with_indices,
    max_pool2d_with_indices,
    max_pool3d_with_indices,
)
from ..ops.windows.resize import interpolate
from ..ops.windows.warping import affine_grid, grid_sample
from ..support.naming import name_exports as _name_exports

__all__ = [
    "adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_avg_pool3d", "adaptive_max_pool1d",
    "adaptive_max_pool1d_with_indices", "adaptive_max_pool2d", "adaptive_max_pool2d_with_indices",
    "adaptive_max_pool3d", "adaptive_max_pool3d_with_indices", "affine_grid", "avg_pool1d", "avg_pool2d", "avg_pool3d",
    "batch_norm", "channel_shuffle", "conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d",
    "conv_transpose3d", "cosine_similarity", "dropout", "embedding", "fold", "gelu", "grid_sample", "interpolate",
    "layer_norm", "linear", "log_softmax", "max_pool1d", "max_pool1d_with_indices", "max_pool2d",
    "max_pool2d_with_indices", "max_pool3d", "max_pool3d_with_indices", "mse_loss", "normalize", "one_hot", "pad",
    "pixel_shuffle", "pixel_unshuffle", "relu", "sigmoid", "silu", "softmax", "softplus", "unfold",
]  # fmt: skip


def relu(input: T, inplace: bool = False) -> T:
    """The elements, with 0 in place of the negative ones."""
    return elementary.relu_(input) if inplace else elementary.relu(input)


def sigmoid(input: T) -> T:
    """`1 / (1 + exp(-input))`."""
    return elementary.sigmoid(input)


def softmax(input: T, dim: int | None = None, _stacklevel: int = 3, dtype: DTypeLike | None = None) -> T:
    """`restride.softmax`. Without `dim`, it is along axis 0 if there are 0, 1 or 3 axes, and else along axis 1."""
    return normalising.softmax(input, _dim_or_implied(input, dim), dtype)


def log_softmax(input: T, dim: int | None = None, _stacklevel: int = 3, dtype: DTypeLike | None = None) -> T:
    """`restride.log_softmax`, with the `dim` of `softmax`."""
    return normalising.log_softmax(input, _dim_or_implied(input, dim), dtype)


def _dim_or_implied(input: T, dim: int | None) -> int:
    return int(len(layout_of(input).shape) not in (0, 1, 3)) if dim is None else dim


_name_exports(globals(), __all__)
