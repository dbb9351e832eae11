"""Views that read the same bytes as another dtype."""

from ... import dtypes
from ...base import T, TensorBase, assemble, checked_tensor, expect_tensor
from ...layout import Layout, dense, memoised, strided
from ...storage import TypedStorage
from ...support.errors import refusal


def view_dtype(tensor: T, dtype: dtypes.dtype) -> T:
    """Another item size changes the size of the last axis, which must be dense."""
    old, new = tensor._dtype.itemsize, dtype.itemsize
    if old == new:
        return assemble(type(tensor), tensor._storage, tensor._layout, tensor._offset, dtype)
    offset, leftover = divmod(tensor._offset * old, new)
    if isinstance(layout := _resized(tensor._layout, old, new, leftover != 0), str):
        failure = f"cannot read {tensor._dtype} with {tensor._layout} at offset {tensor._offset} as {dtype}"
        raise refusal(RuntimeError, f"{failure}: {layout}")
    make = assemble if layout.numel else checked_tensor  # the offset of an empty view may be any number
    return make(type(tensor), tensor._storage, layout, offset, dtype)


@memoised
def _resized(layout: Layout, old: int, new: int, is_misaligned: bool) -> Layout | str:
    """The layout of the same bytes in items of a `new` size, or the reason why there is none."""
    if not layout.shape:
        return "a 0-d tensor has no axis to resize"
    *outer, last = layout.shape
    if layout.strides[-1] != 1 and last != 1 and layout.numel:
        return "the last stride must be 1"
    followed = [stride for size, stride in zip(outer, layout.strides) if size != 1]
    if is_misaligned or any(count * old % new for count in (last, *followed)):
        return f"the last size, the other strides and the offset must divide by {new // old}"
    return strided((*outer, last * old // new), (*(stride * old // new for stride in layout.strides[:-1]), 1))


def _rebuilt(tensor: T, layout: Layout, dtype: dtypes.dtype, shift: int = 0) -> T:
    offset = max(tensor._offset * tensor._dtype.itemsize // dtype.itemsize + shift, 0)  # only an empty view can be < 0
    return checked_tensor(type(tensor), tensor._storage, layout, offset, dtype)


def _part(tensor: T, last_axis: tuple[int, ...], shift: int) -> T:
    if not expect_tensor(tensor)._dtype.is_complex:
        raise refusal(RuntimeError, f"expected a complex tensor, got {tensor._dtype}")
    strides = [2 * stride for stride in tensor._layout.strides] + [1] * len(last_axis)
    layout = strided(tensor._layout.shape + last_axis, strides)
    return _rebuilt(tensor, layout, dtypes.REAL_OF[tensor._dtype], shift)


def view_as_real(input: T) -> T:
    """A complex tensor as floats, with a new last axis for the real and imaginary parts."""
    return _part(input, (2,), 0)


def real(input: T) -> T:
    """A view of the real parts. A tensor that is not complex is its own."""
    return _part(input, (), 0) if expect_tensor(input)._dtype.is_complex else input


def imag(input: T) -> T:
    """A view of the imaginary parts of a complex tensor."""
    return _part(input, (), 1)


def view_as_complex(input: T) -> T:
    """Floats whose last axis has size 2 and stride 1, as complex numbers."""
    dtype = dtypes.COMPLEX_OF.get(expect_tensor(input)._dtype)
    if dtype is None or input._layout.shape[-1:] != (2,):
        raise refusal(
            RuntimeError,
            f"expected float32 or float64 with a last size of 2, got {input._dtype} of shape {input._layout.shape}",
        )
    pairs = view_dtype(input, dtype)._layout
    return _rebuilt(input, strided(pairs.shape[:-1], pairs.strides[:-1]), dtype)


def storage(self: TensorBase) -> TypedStorage:
    """The items that this tensor shares with its views, in the order of memory."""
    layout = dense((self._storage._nbytes // self._dtype.itemsize,))
    return TypedStorage(self._storage, self._dtype, assemble(type(self), self._storage, layout, 0, self._dtype))
