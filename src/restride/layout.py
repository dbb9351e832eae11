"""A layout is a shape and strides, counted in items. It knows no storage, and never changes.

Layouts are interned and hash by identity, so a function of a layout can be memoised cheaply. An equal layout that
was interned again after eviction costs only a miss.
"""

from __future__ import annotations

import enum
import math
import operator
import struct
from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Self, SupportsIndex, TypeVar, cast, overload

from .kernels import strides as kernels
from .kernels.addresses import BYTES_HEADER, table_of
from .kernels.jit import Kernel
from .support.errors import refusal

MAX_RANK = 64
MAX_INDEX = 2**63 - 1

Function = TypeVar("Function", bound=Callable[..., Any])


def memoised(function: Function) -> Function:
    """A bounded cache. Pass only layouts, dtypes, strings and true `int`s."""
    return cast(Function, lru_cache(maxsize=2048)(function))


class Size(tuple[int, ...]):
    """A shape: a tuple with `numel`."""

    __slots__ = ()

    def __new__(cls, sizes: Iterable[SupportsIndex] = (), /) -> Self:
        return super().__new__(cls, map(int, map(operator.index, sizes)))

    def numel(self) -> int:
        """The number of items in a tensor of this shape."""
        return math.prod(self)

    def __repr__(self) -> str:
        return f"restride.Size({list(self)})"

    @overload
    def __getitem__(self, index: SupportsIndex) -> int: ...
    @overload
    def __getitem__(self, index: slice) -> Size: ...
    def __getitem__(self, index: Any) -> Any:
        found = tuple.__getitem__(self, index)
        return tuple.__new__(Size, found) if type(index) is slice else found

    def __add__(self, other: tuple[int, ...]) -> Size:  # type: ignore[override]
        return Size((*self, *other)) if isinstance(other, tuple) else NotImplemented

    def __radd__(self, other: tuple[int, ...]) -> Size:
        return Size((*other, *self)) if isinstance(other, tuple) else NotImplemented

    def __mul__(self, count: SupportsIndex) -> Size:
        return Size(tuple.__mul__(self, count))

    __rmul__ = __mul__


class memory_format(enum.Enum):
    """An order of axes in memory."""

    contiguous_format = enum.auto()
    channels_last = enum.auto()
    channels_last_3d = enum.auto()
    preserve_format = enum.auto()

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"restride.{self.name}"

    __str__ = __repr__


contiguous_format, channels_last, channels_last_3d, preserve_format = memory_format
_CHANNELS_LAST_ORDERS = {channels_last: (1, 3, 2, 0), channels_last_3d: (1, 4, 3, 2, 0)}


_PACKERS = [struct.Struct(f"{rank + 1}N{rank}n").pack for rank in range(MAX_RANK + 1)]
_SIZES = BYTES_HEADER + 8
_DESCENDING = table_of(range(MAX_RANK - 1, -1, -1))
_ROW_MAJOR_ORDERS = [id(_DESCENDING) + BYTES_HEADER + 8 * (MAX_RANK - rank) for rank in range(MAX_RANK + 1)]


class Layout:
    """Make one with `strided` or `dense`."""

    __slots__ = ("_span", "_table", "is_contiguous", "is_expanded", "numel", "shape", "strides")

    def __init__(self, shape: tuple[int, ...], strides: tuple[int, ...]) -> None:
        self.shape, self.strides, self.numel, rank = shape, strides, math.prod(shape), len(shape)
        if not 0 < self.numel <= MAX_INDEX:
            check_shape(shape)
        try:
            self._table = table = _PACKERS[rank](rank, *shape, *strides)
        except (IndexError, struct.error):
            table = b""
        if rank and (not table or -(2**63) in strides):
            check_shape(shape)
            raise refusal(RuntimeError, f"a stride is at most 2**63 - 1, got strides {strides}")
        self._span: tuple[int, int] | None = None
        self.is_expanded = (
            0 in strides and self.numel > 0 and any(size > 1 and not stride for size, stride in zip(shape, strides))
        )
        self.is_contiguous = (
            self.numel < 2
            or kernels.first_gap.run(rank, id(table) + _SIZES, _ROW_MAJOR_ORDERS[rank]) == kernels.NO_AXIS
        )

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        """A pickled report holds a layout, with whatever slots its release had."""
        Layout.__init__(self, state[1]["shape"], state[1]["strides"])

    @property
    def span(self) -> tuple[int, int]:
        """The offset of the lowest item, and the offset past the highest, if there are any."""
        if self._span is None:
            reaches = [(size - 1) * stride for size, stride in zip(self.shape, self.strides)] if self.numel else []
            lowest = sum([reach for reach in reaches if reach < 0])
            self._span = lowest, sum(reaches) - lowest + 1
        return self._span

    def first_gap(self, order: Sequence[int]) -> int | None:
        """The first axis in `order`, innermost first, that keeps the layout from being dense in that order."""
        axes = table_of(order)
        axis: int = kernels.first_gap.run(len(self.shape), id(self._table) + _SIZES, id(axes) + BYTES_HEADER)
        return None if axis == kernels.NO_AXIS else axis

    def _restrided(self, rule: Kernel, shape: tuple[int, ...]) -> tuple[Any, tuple[int, ...]]:
        """What a rule of strides returns for this new shape, and the sizes and strides that it leaves."""
        table = array("q", shape * 2)
        verdict = rule.run(len(self.shape), id(self._table) + _SIZES, len(shape), table.buffer_info()[0])
        return verdict, tuple(table)

    def __str__(self) -> str:
        return f"shape {self.shape} and strides {self.strides}"


def check_shape(shape: Sequence[int]) -> None:
    if len(shape) > MAX_RANK:
        raise refusal(RuntimeError, f"a tensor has at most {MAX_RANK} dimensions, got {len(shape)}")
    if shape and min(shape) < 0:
        raise refusal(RuntimeError, f"a size cannot be negative, got shape {tuple(shape)}")
    if (math.prod(shape) or math.prod(filter(None, shape))) > MAX_INDEX:
        error = TypeError if max(shape) > MAX_INDEX else RuntimeError
        raise refusal(error, f"sizes multiply to at most 2**63 - 1, got shape {tuple(shape)}")


_interned = memoised(Layout)
POINT = _interned((), ())


def strided(shape: Iterable[int], strides: Iterable[int]) -> Layout:
    """The layout with this shape and these strides. It is not checked against any storage."""
    return _interned(tuple(shape), tuple(strides))


def dense_in_order(shape: Sequence[int], order: Iterable[int], least_size: int = 1) -> Layout:
    """The layout without gaps whose axes lie in `order`, innermost first. An empty axis counts as `least_size`."""
    strides, step = [0] * len(shape), 1
    for axis in order:
        strides[axis] = step
        step *= shape[axis] or least_size
    return strided(shape, strides)


def format_order(format: memory_format, rank: int) -> Sequence[int] | None:
    """The axes of a memory format, innermost first, if it exists for this rank."""
    order = _CHANNELS_LAST_ORDERS.get(format, range(rank - 1, -1, -1))
    return order if len(order) == rank else None


def _check_format(format: object) -> None:
    if not isinstance(format, memory_format):
        raise refusal(TypeError, f"memory_format must be one of {list(memory_format)}, got {format!r}")


@memoised
def dense(shape: tuple[int, ...], format: memory_format = contiguous_format) -> Layout:
    """The layout of a new tensor."""
    if format is contiguous_format:
        return dense_in_order(shape, range(len(shape) - 1, -1, -1))
    _check_format(format)
    if format is preserve_format:
        raise refusal(RuntimeError, f"{format} names no order of axes; use {contiguous_format}")
    if (order := format_order(format, len(shape))) is None:
        raise refusal(RuntimeError, f"{format} needs rank {len(_CHANNELS_LAST_ORDERS[format])}, got shape {shape}")
    return dense_in_order(shape, order, least_size=0)


@memoised
def has_format(layout: Layout, format: memory_format) -> bool:
    _check_format(format)
    if format not in _CHANNELS_LAST_ORDERS:
        return layout.is_contiguous
    order = format_order(format, len(layout.shape))
    return order is not None and layout.first_gap(order) is None


@memoised
def is_dense(layout: Layout) -> bool:
    """Whether some order of the axes is contiguous."""
    order = sorted(range(len(layout.shape)), key=layout.strides.__getitem__)
    return layout.is_contiguous or layout.first_gap(order) is None


@memoised
def may_overlap_itself(layout: Layout) -> bool:
    """Whether some axis does not step over all the finer ones, so that two elements may be one item."""
    reach = 0
    for stride, size in sorted(zip(map(abs, layout.strides), layout.shape)):
        if size > 1 and stride <= reach:
            return True
        reach += stride * (size - 1)
    return False


def memory_order(shape: Sequence[int], *operands: Sequence[int]) -> list[int]:
    """The axes, innermost first, by the strides of the first operand that tells them apart. PyTorch's rule."""

    def is_outside(axis: int, other: int) -> bool | None:
        for strides in operands:
            if strides[axis] and strides[other]:
                if abs(strides[axis]) != abs(strides[other]):
                    return abs(strides[axis]) > abs(strides[other])
                if shape[axis] > shape[other]:
                    return True
        return None

    # Zero strides make this no total order, so the result depends on its being an insertion sort.
    order = list(range(len(shape) - 1, -1, -1))
    for moving in range(1, len(order)):
        for earlier in range(moving - 1, -1, -1):
            verdict = is_outside(order[earlier], order[moving])
            if verdict:
                order[earlier], order[moving], moving = order[moving], order[earlier], earlier
            elif verdict is not None:
                break
    return order


@memoised
def dense_like(layout: Layout, format: memory_format | None) -> Layout:
    """The layout of a copy. `None` means `preserve_format`."""
    if format is not None and format is not preserve_format:
        return dense(layout.shape, format)
    if layout.is_contiguous or is_dense(layout):
        return layout
    return dense_in_order(layout.shape, memory_order(layout.shape, layout.strides))


class Obstacle(NamedTuple):
    """Why a shape is no view: it would merge two axes, for which `outer` would need the stride `needed`."""

    shape: tuple[int, ...]
    outer: int
    inner: int
    needed: int


@memoised
def viewed(layout: Layout, requested: tuple[int, ...]) -> Layout | Obstacle:
    """The same items in the same order, under a shape in which one size may be -1."""
    is_plain = 0 < len(requested) <= MAX_RANK and min(requested) > 0 and math.prod(requested) == layout.numel
    shape = requested if is_plain else infer_shape(requested, layout.numel)
    if not layout.numel and shape == layout.shape:
        return layout
    if not layout.numel or not layout.shape:
        return dense(shape)
    (outer, inner, needed), table = layout._restrided(kernels.view_strides, shape)
    return _interned(shape, table[len(shape) :]) if outer == kernels.NO_AXIS else Obstacle(shape, outer, inner, needed)


def infer_shape(requested: tuple[int, ...], numel: int) -> tuple[int, ...]:
    shape = requested
    if -1 in requested:
        if requested.count(-1) > 1:
            raise refusal(RuntimeError, f"only one size can be -1, got shape {requested}")
        if not (others := -math.prod(requested)):
            raise refusal(RuntimeError, f"-1 is ambiguous beside a size of 0, got shape {requested}")
        shape = tuple([numel // abs(others) if size == -1 else size for size in requested])
    check_shape(shape)
    if math.prod(shape) != numel:
        raise refusal(RuntimeError, f"shape {requested} cannot hold exactly {numel} elements")
    return shape


@memoised
def expanded(layout: Layout, requested: tuple[int, ...]) -> Layout:
    """Size-1 axes and new leading axes, repeated by a stride of 0. A size of -1 keeps an axis as it is."""
    if requested == layout.shape:
        return layout
    if len(requested) < len(layout.shape):
        raise refusal(RuntimeError, f"shape {layout.shape} cannot broadcast to {requested}, which has fewer axes")
    check_shape([1 if size == -1 else size for size in requested])
    axis, table = layout._restrided(kernels.expand_strides, requested)
    if axis != kernels.NO_AXIS:
        rule = "a new axis needs a size" if requested[axis] == -1 else "only a size of 1 can grow"
        raise refusal(RuntimeError, f"shape {layout.shape} cannot broadcast to {requested} at dim {axis}: {rule}")
    return _interned(table[: len(requested)], table[len(requested) :])


def common_shape(*shapes: Sequence[int]) -> tuple[int, ...]:
    """The shape that all of `shapes` broadcast to."""
    common = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, size in enumerate(shape, len(common) - len(shape)):
            if common[axis] == 1:
                common[axis] = size
            elif size not in (1, common[axis]):
                raise refusal(
                    RuntimeError,
                    f"shapes {' and '.join(str(tuple(shape)) for shape in shapes)} do not broadcast: "
                    f"at dim {axis}, {common[axis]} and {size} differ and neither is 1",
                )
    check_shape(common)
    return tuple(common)
