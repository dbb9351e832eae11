"""Views that read the same bytes as another dtype."""

from typing import Any

from ... import dtypes
from ...base import T, assemble, checked_tensor, expect_tensor
from ...layout import Layout, dense, strided
from ...storage import TypedStorage


def view_dtype(tensor: T, dtype: dtypes.dtype, operation: str = "view") -> T:
    """Another item size changes the size of the last axis, which must be dense."""
    layout, old, new = tensor._layout, tensor._dtype.itemsize, dtype.itemsize
    if old == new:
        return assemble(type(tensor), tensor._storage, layout, tensor._offset, dtype)
    failure = f"{operation}: cannot read {tensor._dtype} with {layout} at offset {tensor._offset} as {dtype}"
    if not layout.shape:
        raise RuntimeError(f"{failure}: a 0-d tensor has no axis to resize")
    *outer, last = layout.shape
    if layout.strides[-1] != 1 and last != 1 and layout.numel:
        raise RuntimeError(f"{failure}: the last stride must be 1")
    followed = [stride for size, stride in zip(outer, layout.strides) if size != 1]
    if any(count * old % new for count in (last, tensor._offset, *followed)):
        raise RuntimeError(f"{failure}: the last size, the other strides and the offset must divide by {new // old}")
    strides = [stride * old // new for stride in layout.strides[:-1]]
    return _rebuilt(operation, tensor, strided(operation, (*outer, last * old // new), (*strides, 1)), dtype)


def _rebuilt(operation: str, tensor: T, layout: Layout, dtype: dtypes.dtype, shift: int = 0) -> T:
    offset = max(tensor._offset * tensor._dtype.itemsize // dtype.itemsize + shift, 0)  # only an empty view can be < 0
    return checked_tensor(operation, type(tensor), tensor._storage, layout, offset, dtype)


def _part(operation: str, tensor: T, last_axis: tuple[int, ...], shift: int) -> T:
    if not expect_tensor(operation, tensor)._dtype.is_complex:
        raise RuntimeError(f"{operation}: expected a complex tensor, got {tensor._dtype}")
    strides = [2 * stride for stride in tensor._layout.strides] + [1] * len(last_axis)
    layout = strided(operation, tensor._layout.shape + last_axis, strides)
    return _rebuilt(operation, tensor, layout, dtypes.REAL_OF[tensor._dtype], shift)


def view_as_real(input: T) -> T:
    """A complex tensor as floats, with a new last axis for the real and imaginary parts."""
    return _part("view_as_real", input, (2,), 0)


def real(input: T) -> T:
    """A view of the real parts. A tensor that is not complex is its own."""
    return _part("real", input, (), 0) if expect_tensor("real", input)._dtype.is_complex else input


def imag(input: T) -> T:
    """A view of the imaginary parts of a complex tensor."""
    return _part("imag", input, (), 1)


def view_as_complex(input: T) -> T:
    """Floats whose last axis has size 2 and stride 1, as complex numbers."""
    dtype = dtypes.COMPLEX_OF.get(expect_tensor("view_as_complex", input)._dtype)
    if dtype is None or input._layout.shape[-1:] != (2,):
        raise RuntimeError(
            "view_as_complex: expected float32 or float64 with a last size of 2, "
            f"got {input._dtype} of shape {input._layout.shape}"
        )
    pairs = view_dtype(input, dtype, "view_as_complex")._layout
    return _rebuilt("view_as_complex", input, strided("view_as_complex", pairs.shape[:-1], pairs.strides[:-1]), dtype)


def storage(self: Any) -> TypedStorage:
    """The items that this tensor shares with its views, in the order of memory."""
    layout = dense("storage", (self._storage._nbytes // self._dtype.itemsize,))
    return TypedStorage(self._storage, self._dtype, assemble(type(self), self._storage, layout, 0, self._dtype))
