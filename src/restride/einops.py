"""Importing this module lets einops take tensors.

>>> import einops, restride, restride.einops
>>> einops.rearrange(restride.zeros(2, 3, 4), "batch channel time -> batch (time channel)").shape
restride.Size([2, 12])
"""

from collections.abc import Sequence

from .interop.numpy_views import Array
from .ops.linalg import einsum
from .ops.movement import joins
from .support.extras import needs_extra
from .tensor_class import Tensor

with needs_extra("einops"):
    from einops._backends import AbstractBackend

__all__: list[str] = []

_METHOD_OF = {"min": "amin", "max": "amax"}  # sum, mean, prod, any and all keep their names


class _Backend(AbstractBackend):
    """einops finds its backends by listing the subclasses of `AbstractBackend`, so defining this one registers it."""

    framework_name = "restride"

    def is_appropriate_type(self, tensor: object) -> bool:
        return isinstance(tensor, Tensor)

    def to_numpy(self, x: Tensor) -> Array:
        return x.numpy()

    def is_float_type(self, x: Tensor) -> bool:
        return x.is_floating_point()

    def transpose(self, x: Tensor, axes: Sequence[int]) -> Tensor:
        return x.permute(axes)

    def add_axes(self, x: Tensor, n_axes: int, pos2len: dict[int, int]) -> Tensor:
        for position in sorted(pos2len):
            x = x.unsqueeze(position)
        return x.expand([pos2len.get(position, -1) for position in range(n_axes)])

    def reduce(self, x: Tensor, operation: str, axes: tuple[int, ...]) -> Tensor:
        reduced: Tensor = getattr(x, _METHOD_OF.get(operation, operation))(axes)
        return reduced

    def stack_on_zeroth_dimension(self, tensors: Sequence[Tensor]) -> Tensor:
        return joins.stack(tensors)

    def concat(self, tensors: Sequence[Tensor], axis: int) -> Tensor:
        return joins.cat(tensors, axis)

    def einsum(self, pattern: str, *x: Tensor) -> Tensor:
        product: Tensor = einsum.einsum(pattern, *x)
        return product
