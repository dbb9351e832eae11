"""A tensor cut along one axis into a tuple of views."""

import itertools
from collections.abc import Iterable
from typing import SupportsIndex

from ... import dtypes
from ...base import T, TensorBase, existing_dim, layout_of
from ...support.arguments import Ints, as_int, as_ints, dim_or_axis
from ...support.errors import refusal
from .slices import narrow, select


def _axis(tensor: TensorBase, dim: SupportsIndex, axis: SupportsIndex | None) -> tuple[int, int]:
    """The axis to cut, and its size."""
    index = existing_dim(tensor, dim_or_axis(dim, axis, 0), RuntimeError)
    return index, tensor._layout.shape[index]


def _pieces(tensor: T, dim: int, lengths: Iterable[int]) -> tuple[T, ...]:
    ends = itertools.accumulate(lengths, initial=0)
    return tuple(narrow(tensor, dim, start, end - start) for start, end in itertools.pairwise(ends))


def _is_sequence(value: object) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def split(
    tensor: T, split_size_or_sections: Ints, dim: SupportsIndex = 0, *, axis: SupportsIndex | None = None
) -> tuple[T, ...]:
    """Views of one length, of which the last may be shorter, or of the listed lengths."""
    index, size = _axis(tensor, dim, axis)
    if _is_sequence(split_size_or_sections):
        lengths = as_ints("the sections", (split_size_or_sections,))
        if sum(lengths) != size or min(lengths, default=0) < 0:
            raise refusal(RuntimeError, f"lengths must be non-negative and sum to {size} at dim {index}, got {lengths}")
        return _pieces(tensor, index, lengths)
    length = as_int("the size", split_size_or_sections)
    if length < 0 or (size and not length):
        raise refusal(RuntimeError, f"the length must be positive for dim {index} of size {size}, got {length}")
    return _pieces(tensor, index, [min(length, size - start) for start in range(0, size, length)] if size else [0])


def split_method(
    self: T, split_size: Ints, dim: SupportsIndex = 0, *, axis: SupportsIndex | None = None
) -> tuple[T, ...]:
    """Views of one length, of which the last may be shorter, or of the listed lengths."""
    return split(self, split_size, dim, axis=axis)


def chunk(
    input: T, chunks: SupportsIndex, dim: SupportsIndex = 0, *, axis: SupportsIndex | None = None
) -> tuple[T, ...]:
    """At most `chunks` views of one length, of which the last may be shorter."""
    index, size = _axis(input, dim, axis)
    if (count := as_int("chunks", chunks)) < 1:
        raise refusal(RuntimeError, f"the number of chunks must be positive, got {count}")
    return split(input, -(-size // count) if size else [0] * count, index)


def tensor_split(
    input: T,
    tensor_indices_or_sections: Ints | None = None,
    dim: SupportsIndex = 0,
    *,
    sections: SupportsIndex | None = None,
    indices: Ints | None = None,
    axis: SupportsIndex | None = None,
) -> tuple[T, ...]:
    """Exactly `sections` views whose lengths differ by at most 1, or the views between the listed `indices`."""
    index, size = _axis(input, dim, axis)
    given = [value for value in (tensor_indices_or_sections, sections, indices) if value is not None]
    if len(given) != 1:
        raise refusal(TypeError, f"expected either sections or indices, got {given}")
    (cuts,) = given
    if isinstance(cuts, TensorBase) and (cuts._dtype is not dtypes.int64 or cuts.ndim > 1):
        raise refusal(RuntimeError, f"expected 0-d or 1-d int64 cuts, got {cuts._dtype} of {cuts._layout.shape}")
    if _is_sequence(cuts):
        bounds = itertools.pairwise([0, *as_ints("indices", (cuts,)), size])
        spans = [range(size)[start:end] for start, end in bounds]
        return tuple(narrow(input, index, span.start, len(span)) for span in spans)
    if (count := as_int("sections", cuts)) < 1:
        raise refusal(RuntimeError, f"the number of sections must be positive, got {count}")
    length, longer = divmod(size, count)
    return _pieces(input, index, [length + 1] * longer + [length] * (count - longer))


def hsplit(input: T, indices_or_sections: Ints) -> tuple[T, ...]:
    """`tensor_split` of axis 1, or of a vector. A number of sections must divide the size."""
    return _split_evenly(input, indices_or_sections, 1 if len(layout_of(input).shape) > 1 else 0, least_rank=1)


def vsplit(input: T, indices_or_sections: Ints) -> tuple[T, ...]:
    """`tensor_split` of axis 0, of two or more. A number of sections must divide the size."""
    return _split_evenly(input, indices_or_sections, 0, least_rank=2)


def dsplit(input: T, indices_or_sections: Ints) -> tuple[T, ...]:
    """`tensor_split` of axis 2. A number of sections must divide the size."""
    return _split_evenly(input, indices_or_sections, 2, least_rank=3)


def _split_evenly(tensor: T, cuts: Ints, dim: int, least_rank: int) -> tuple[T, ...]:
    if len(shape := layout_of(tensor).shape) < least_rank:
        raise refusal(RuntimeError, f"expected at least {least_rank} dimensions, got shape {shape}")
    if not _is_sequence(cuts) and (count := as_int("sections", cuts)) and shape[dim] % count:
        raise refusal(RuntimeError, f"{count} sections do not divide dim {dim}, which has size {shape[dim]}")
    return tensor_split(tensor, cuts, dim)


def unbind(input: T, dim: SupportsIndex = 0, *, axis: SupportsIndex | None = None) -> tuple[T, ...]:
    """The view at each position of an axis, without that axis."""
    index = existing_dim(input, dim_or_axis(dim, axis, 0))
    return tuple(select(input, index, position) for position in range(input._layout.shape[index]))
