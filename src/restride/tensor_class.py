"""The `Tensor` class: a table that binds each operation as a method."""

from __future__ import annotations

from typing import Self

from . import base
from .base import TensorBase
from .ops import copies, extract, indexing, reinterpret, slices, splits, views


class Tensor(TensorBase):
    """An n-dimensional view of a storage: a shape, strides, an offset and a dtype, none of which ever changes."""

    __slots__ = ()

    # Metadata
    numel = base.numel
    is_floating_point = base.is_floating_point
    is_complex = base.is_complex
    storage = reinterpret.storage

    # Views
    view = views.view
    view_as = views.view_as
    can_view = views.can_view
    reshape = views.reshape
    reshape_as = views.reshape_as
    flatten = views.flatten
    unflatten = views.unflatten
    ravel = views.ravel
    permute = views.permute
    transpose = views.transpose
    swapaxes = views.swapaxes
    t = views.t
    movedim = views.movedim
    squeeze = views.squeeze
    unsqueeze = views.unsqueeze
    expand = views.expand
    expand_as = views.expand_as
    broadcast_to = views.broadcast_to
    as_strided = views.as_strided
    detach = views.detach
    select = slices.select
    narrow = slices.narrow
    diagonal = slices.diagonal
    unfold = slices.unfold
    split = splits.split_method
    chunk = splits.chunk
    tensor_split = splits.tensor_split
    unbind = splits.unbind
    __iter__ = slices.rows
    __getitem__ = indexing.getitem
    __setitem__ = indexing.setitem

    @property
    def T(self) -> Self:
        """The view with all axes in reverse order."""
        return views.reverse_axes(self)

    @property
    def mT(self) -> Self:
        """The view with the last two axes swapped."""
        return views.transpose_matrices(self)

    @property
    def real(self) -> Self:
        """A view of the real parts."""
        return reinterpret.real(self)

    @real.setter
    def real(self, value: object) -> None:
        self.real[...] = value

    @property
    def imag(self) -> Self:
        """A view of the imaginary parts of a complex tensor."""
        return reinterpret.imag(self)

    @imag.setter
    def imag(self, value: object) -> None:
        self.imag[...] = value

    @property
    def data(self) -> Self:
        """A new tensor over the same elements. Assigning to it only completes `t.data += x` and its kin."""
        return views.detach(self)

    @data.setter
    def data(self, value: Self) -> None:
        if not base.is_alias(self, base.expect_tensor("data", value)):
            raise RuntimeError("data: a tensor's storage and layout never change; use copy_ to write its values")

    # Values
    numpy = extract.numpy
    tolist = extract.tolist
    item = extract.item
    __array__ = extract.array
    __bool__ = extract.as_bool
    __int__ = extract.as_int
    __float__ = extract.as_float
    __complex__ = extract.as_complex
    __index__ = extract.as_index

    # Copies and casts. These come last, because some hide a builtin from the annotations after them.
    contiguous = copies.contiguous
    clone = copies.clone
    copy_ = copies.copy_
    fill_ = copies.fill_
    zero_ = copies.zero_
    cpu = copies.cpu
    to = copies.to
    type = copies.cast_to_type
    type_as = copies.type_as
    bool = copies.to_bool
    byte = copies.to_uint8
    char = copies.to_int8
    short = copies.to_int16
    int = copies.to_int32
    long = copies.to_int64
    half = copies.to_float16
    bfloat16 = copies.to_bfloat16
    float = copies.to_float32
    double = copies.to_float64
