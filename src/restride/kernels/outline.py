"""From the layouts of a pass's operands to its geometry, which the walk reads, and its outline, which picks its plan.

The geometry is a table of the fewest axes that mean the same as the layouts, innermost first in the first operand. A
row is a size, and each operand's stride in bytes. One more row comes before them, with each operand's start.

The outline is as much of that as a choice of kernels and tiles can depend on, so that many shapes share one:

    a size      the least and the most that it may be: itself if it is small, and else any with the same leading bits
    a stride    which axis it continues, if any; and then exactly if it is short, and else its sign and its rank
"""

from typing import NamedTuple

from .flow import Variable, cases, loop, loop_while, when
from .native import emitted
from .simd import Integer

LARGEST_EXACT_SIZE = 8  # the most channels that a weave takes
LONGEST_EXACT_STRIDE = 16  # items; the longest step that a weave takes
LARGE_PASS = 1 << 22  # items; so many repay a plan that fits them closely
LEADING_BITS, LEADING_BITS_IF_LARGE = 2, 4
NO_AXIS = MISMATCH = -1


class Request(NamedTuple):
    """It is followed by the bytes in an item of each operand, and then by the operands' layouts.

    Each layout is a rank, sizes and strides.
    """

    operands: int
    writes_first: int  # then an axis is dropped where the first operand stays, and reversed where it runs backward
    may_coalesce: int


def bytes_per_dim(operands: int) -> int:
    """A geometry or an outline takes so many for each dim, and as many again, at the most."""
    return 16 * (operands + 1)


@emitted
def outliner(*, request: Integer, geometry: Integer, outline: Integer) -> Integer:
    """The geometry starts as zeros. Returns the bytes of the outline, or `MISMATCH` if a layout does not broadcast."""
    axes = _Axes(request, geometry)
    axes.collect()
    with when(axes.may_coalesce):
        axes.coalesce()
    return (axes.describe(outline) - outline).replace(axes.mismatches(), MISMATCH)


class _Axes:
    """An axis is the address of its row."""

    def __init__(self, request: Integer, geometry: Integer) -> None:
        self._operands, self._writes_first, self.may_coalesce = request.record(Request)
        self._units, self._starts = request + 8 * len(Request._fields), geometry
        self._leader, self._pitch = self._units + self._operands * 8, (self._operands + 1) * 8
        self._first = geometry + self._pitch
        self._end = Variable(self._first)

    def mismatches(self) -> Integer:
        leader = self._leader
        layout, found = Variable(leader), Variable[Integer](leader.like(0))
        for _ in loop(self._operands):
            rank = layout.value.entry(0)
            found.value |= rank > leader.entry(0)
            for back in loop(rank.at_most(leader.entry(0))):
                found.value |= (size := _size(layout.value, back)).differs(1) & size.differs(_size(leader, back))
            layout.value = _next(layout.value)
        return found.value

    def collect(self) -> None:
        """An insertion sort, from the last dim of the layouts to the first."""
        leader = self._leader
        for back in loop(leader.entry(0)):
            size, lead = _size(leader, back), _stride(leader, back) * self._units.entry(0)
            with when(size.differs(1) & (lead.differs(0) | self._writes_first.equals(0))):
                axis, layout = self._room_for(lead), Variable(leader)
                axis.set_entry(0, size)
                is_reversed = self._writes_first & (lead < 0)
                for slot in loop(self._operands):
                    stride = _stride(layout.value, back) * self._units.entry(slot)
                    axis.set_entry(slot + 1, stride.replace(is_reversed, -stride))
                    self._starts.set_entry(slot + 1, self._starts.entry(slot + 1) + is_reversed * (size - 1) * stride)
                    layout.value = _next(layout.value)
                self._end.value += self._pitch

    def _room_for(self, lead: Integer) -> Integer:
        def is_outside(stride: Integer) -> Integer:
            return lead.differs(0) & (stride.equals(0) | (abs(stride) > abs(lead)))

        axis, pitch = Variable[Integer](self._end.value), self._pitch
        for _ in loop_while(lambda: (axis.value > self._first) & is_outside((axis.value - pitch).entry(1)), lead):
            self._copy(axis.value, axis.value - pitch)
            axis.value -= pitch
        return axis.value

    def coalesce(self) -> None:
        """Two axes are one if the outer continues the inner in every operand, or is written with the same strides."""
        last = Variable(self._first)
        for axis in loop(self._end.value, self._pitch, start=self._first + self._pitch):
            size, continues, repeats = last.value.entry(0), Variable(axis.like(1)), Variable(self._writes_first)
            for column in loop(self._operands + 1, start=1):
                continues.value &= axis.entry(column).equals(size * last.value.entry(column))
                repeats.value &= axis.entry(column).equals(last.value.entry(column))
            for is_one in cases(continues.value | repeats.value):
                if is_one:
                    last.value.set_entry(0, (size * axis.entry(0)).replace(repeats.value, size + axis.entry(0) - 1))
                else:
                    last.value += self._pitch
                    self._copy(last.value, axis)
        self._end.value = self._end.value.at_most(last.value + self._pitch)

    def _copy(self, target: Integer, source: Integer) -> None:
        for column in loop(self._operands + 1):
            target.set_entry(column, source.entry(column))

    def describe(self, outline: Integer) -> Integer:
        """Returns the end of the outline."""
        items, end = Variable(outline.like(1)), Variable(outline)
        for axis in loop(self._end.value, self._pitch, start=self._first):
            items.value *= axis.entry(0)
        bits = outline.like(LEADING_BITS).replace(items.value >= LARGE_PASS, LEADING_BITS_IF_LARGE)
        for axis in loop(self._end.value, self._pitch, start=self._first):
            _append(end, *_size_in_outline(axis.entry(0), bits))
            for slot in loop(self._operands):
                _append(end, *self._stride_in_outline(axis.entry(slot + 1), slot))
        return end.value

    def _stride_in_outline(self, stride: Integer, slot: Integer) -> tuple[Integer, Integer]:
        """The number of the axis that it continues, and the stride itself or else a longer one that has its rank."""
        longest = self._units.entry(slot) * LONGEST_EXACT_STRIDE
        inner, ranked = Variable(slot.like(NO_AXIS)), Variable(longest + 1)
        for other in loop(self._end.value, self._pitch, start=self._first):
            length = abs(other.entry(slot + 1))
            with when((length < abs(stride)) & (length > 0)):
                ranked.value += 1
                with when((length * other.entry(0)).equals(abs(stride))):
                    inner.value = (other - self._first) // self._pitch
        return inner.value, stride.replace(abs(stride) > longest, ranked.value.replace(stride < 0, -ranked.value))


def _size_in_outline(size: Integer, bits: Integer) -> tuple[Integer, Integer]:
    open_bits = (size.like(1) << (size.bit_length() - bits).at_least(0)) - 1
    most = size.replace(size > LARGEST_EXACT_SIZE, size | open_bits)
    return size.replace(size > LARGEST_EXACT_SIZE, (most - open_bits).at_least(LARGEST_EXACT_SIZE + 1)), most


def _append(end: Variable[Integer], *words: Integer) -> None:
    for word in words:
        end.value.set_entry(0, word)
        end.value += 8


def _next(layout: Integer) -> Integer:
    return layout + layout.entry(0) * 16 + 8


def _size(layout: Integer, back: Integer) -> Integer:
    """Of the dim that is so far from the last."""
    return layout.entry(layout.entry(0) - back)


def _stride(layout: Integer, back: Integer) -> Integer:
    """In items. It is 0 if the layout is broadcast there."""
    rank, stride = layout.entry(0), Variable(layout.like(0))
    with when(back < rank):
        stride.value = layout.entry(rank * 2 - back) * _size(layout, back).differs(1)
    return stride.value
