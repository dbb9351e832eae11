"""What a tensor is: a storage, a layout, an offset and a dtype.

Kernels check nothing, and are safe because of one invariant: every item of a tensor lies inside its storage.
A view that only selects or rearranges items keeps it. Any other layout must pass `checked_tensor`.
Another thread may swap `_layout` for one over the same items, so take a shape and its strides from one read of it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, SupportsIndex, TypeVar, overload

from . import dtypes, scope
from .layout import MAX_INDEX, Layout, Size, contiguous_format, expanded, has_format, memory_format
from .storage import UntypedStorage, allocate
from .support.arguments import as_dim, dim_or_axis
from .support.errors import refusal

if TYPE_CHECKING:
    from .tensor_class import Tensor

T = TypeVar("T", bound="TensorBase")
_new = object.__new__
_new_tuple = tuple.__new__


class TensorBase:
    """A tensor's state and metadata. Operations are functions over this class, and `Tensor` binds them."""

    __slots__ = ("__weakref__", "_dtype", "_layout", "_offset", "_storage")

    _storage: UntypedStorage
    _layout: Layout
    _offset: int  # in items
    _dtype: dtypes.dtype

    _plain_class: ClassVar[type[Tensor]]  # the layers below it can import it only for its type
    _wins_from_the_right: ClassVar[bool] = True  # see `ops.rules.result_class`

    @property
    def shape(self) -> Size:
        """The size of each axis."""
        return _new_tuple(Size, self._layout.shape)  # skips the checks of `Size(...)`

    @property
    def dtype(self) -> dtypes.dtype:
        """The type of the items."""
        return self._dtype

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._layout.shape)

    @property
    def itemsize(self) -> int:
        """The bytes in one item."""
        return self._dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes that a contiguous copy would take."""
        return self._layout.numel * self._dtype.itemsize

    @property
    def device(self) -> scope.device:
        """Where the storage lies."""
        return self._storage.device

    @property
    def is_cuda(self) -> bool:
        """Whether the storage lies on a GPU."""
        return self._storage.device is not scope.CPU

    @property
    def layout(self) -> scope.StorageScheme:
        """Always `strided`."""
        return scope.strided

    @property
    def requires_grad(self) -> bool:
        """Always false."""
        return False

    @requires_grad.setter
    def requires_grad(self, value: bool) -> None:
        scope.check_placement(None, value)

    @property
    def grad(self) -> NoReturn:
        """Refused: autograd is out of scope."""
        scope.refuse_autograd()

    def backward(self, *_arguments: object, **_keywords: object) -> NoReturn:
        """Refused: autograd is out of scope."""
        scope.refuse_autograd()

    def requires_grad_(self: T, requires_grad: bool = True) -> T:
        """Accepts only `False`: autograd is out of scope."""
        self.requires_grad = requires_grad
        return self

    @overload
    def size(self, dim: None = None) -> Size: ...
    @overload
    def size(self, dim: SupportsIndex) -> int: ...
    @overload
    def size(self, *, axis: SupportsIndex) -> int: ...
    def size(self, dim: SupportsIndex | None = None, *, axis: SupportsIndex | None = None) -> Size | int:
        """The shape, or the size of one axis."""
        if dim is None and axis is None:
            return self.shape
        return self._layout.shape[existing_dim(self, dim_or_axis(dim, axis))]

    @overload
    def stride(self, dim: None = None) -> tuple[int, ...]: ...
    @overload
    def stride(self, dim: SupportsIndex) -> int: ...
    @overload
    def stride(self, *, axis: SupportsIndex) -> int: ...
    def stride(self, dim: SupportsIndex | None = None, *, axis: SupportsIndex | None = None) -> tuple[int, ...] | int:
        """How many items of the storage one step along each axis, or along `dim`, skips."""
        if dim is None and axis is None:
            return self._layout.strides
        return self._layout.strides[existing_dim(self, dim_or_axis(dim, axis))]

    def storage_offset(self) -> int:
        """How many items into the storage the first element lies."""
        return self._offset

    def dim(self) -> int:
        """The number of axes."""
        return len(self._layout.shape)

    def element_size(self) -> int:
        """The bytes in one item."""
        return self._dtype.itemsize

    def is_contiguous(self, memory_format: memory_format = contiguous_format) -> bool:
        """Whether the elements lie in memory without gaps, in the order of `memory_format`."""
        return has_format(self._layout, memory_format)

    def data_ptr(self) -> int:
        """The address of the first element, or 0 if there is none."""
        return self._storage.data_ptr() + self._offset * self._dtype.itemsize if self._layout.numel else 0

    def untyped_storage(self) -> UntypedStorage:
        """The bytes that this tensor shares with its views."""
        self._storage._expose()
        return self._storage

    def __len__(self) -> int:
        if not self._layout.shape:
            raise refusal(TypeError, "a 0-d tensor has no length")
        return self._layout.shape[0]


def numel(input: TensorBase) -> int:
    """The number of elements."""
    return layout_of(input).numel


def is_floating_point(input: TensorBase) -> bool:
    """Whether the dtype is a real floating-point one."""
    return expect_tensor(input)._dtype.is_floating_point


def is_complex(input: TensorBase) -> bool:
    """Whether the dtype is complex."""
    return expect_tensor(input)._dtype.is_complex


def expect_tensor(value: T) -> T:
    if not isinstance(value, TensorBase):
        raise refusal(TypeError, f"expected a tensor, got {type(value).__name__}")
    return value


def layout_of(value: TensorBase) -> Layout:
    """`expect_tensor(value)._layout`, at less cost."""
    try:
        return value._layout
    except AttributeError:
        return expect_tensor(value)._layout


def existing_dim(tensor: TensorBase, dim: Any, error: type[Exception] = IndexError) -> int:
    """`as_dim` for operations that a 0-d tensor does not have."""
    if not (rank := len(layout_of(tensor).shape)):
        raise refusal(error, f"a 0-d tensor has no dim {dim}")
    return as_dim(dim, rank)


def pointer(tensor: TensorBase) -> int:
    """`address`, on any device."""
    return tensor._storage._pointer + tensor._offset * tensor._dtype.itemsize


def address(tensor: TensorBase) -> int:
    return tensor._storage._address + tensor._offset * tensor._dtype.itemsize


def is_alias(a: TensorBase, b: TensorBase) -> bool:
    """Whether two tensors are the same elements at the same addresses."""
    same_layout = a._layout.shape == b._layout.shape and a._layout.strides == b._layout.strides
    if not same_layout or a._dtype is not b._dtype:
        return False
    if a._storage is b._storage:
        return a._offset == b._offset
    return type(a._storage) is type(b._storage) is UntypedStorage and address(a) == address(b)  # neither is deferred


def assemble(cls: type[T], storage: UntypedStorage, layout: Layout, offset: int, dtype: dtypes.dtype) -> T:
    """A tensor whose items the caller knows to lie inside `storage`."""
    tensor = _new(cls)
    tensor._storage = storage
    tensor._layout = layout
    tensor._offset = offset
    tensor._dtype = dtype
    return tensor


def derive(parent: T, layout: Layout, shift: int = 0) -> T:
    """A view of some of `parent`'s items, which starts `shift` items further on."""
    tensor = _new(type(parent))  # not through `assemble`: a call is a large part of the cost of a view
    tensor._storage = parent._storage
    tensor._layout = layout
    offset = parent._offset + shift
    tensor._offset = offset if offset > 0 else 0  # an empty view of a reversed axis could start before the storage
    tensor._dtype = parent._dtype
    return tensor


def pinned(tensor: T) -> T:
    """The same view, whose layout no other thread can swap."""
    return derive(tensor, layout_of(tensor))


def broadcast(tensor: T, shape: tuple[int, ...]) -> T:
    return derive(tensor, expanded(layout_of(tensor), shape))


def checked_tensor(cls: type[T], storage: UntypedStorage, layout: Layout, offset: int, dtype: dtypes.dtype) -> T:
    """The gate for strides from outside. It computes in Python integers, which cannot overflow."""
    if not 0 <= offset <= MAX_INDEX:
        raise refusal(RuntimeError, f"the storage offset must lie in [0, 2**63 - 1], got {offset}")
    lowest, past = layout.span
    first, end = (offset + lowest) * dtype.itemsize, (offset + past) * dtype.itemsize
    if layout.numel and (first < 0 or end > storage._nbytes):
        raise refusal(
            RuntimeError,
            f"{layout} at offset {offset} reach bytes {first} to {end} of {dtype} items, "
            f"which is out of bounds for a storage of {storage._nbytes} bytes",
        )
    return assemble(cls, storage, layout, offset, dtype)


def blank(cls: type[T], layout: Layout, dtype: dtypes.dtype, zeroed: bool = False) -> T:
    """A new tensor with a dense layout."""
    return assemble(cls, allocate(layout.numel * dtype.itemsize, zeroed), layout, 0, dtype)
