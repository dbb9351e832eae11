"""An outline (`kernels/outline.py`), read as axes whose sizes and strides may be `Measure`s."""

from array import array
from collections.abc import Sequence

from ...kernels.outline import LONGEST_EXACT_STRIDE, NO_AXIS
from .axes import Axis
from .measures import GeometryWord, Measure


def axes_of(outline: bytes, units: Sequence[int]) -> list[Axis]:
    """One for each row of the geometry. `units` are the bytes in an item of each operand."""
    words, pitch = array("q", outline), 2 * (1 + len(units))
    rows = range(1 + len(units), (len(words) // pitch + 1) * (1 + len(units)), 1 + len(units))
    sizes = [
        least if least == most else Measure(least, most, GeometryWord(row))
        for least, most, row in zip(words[::pitch], words[1::pitch], rows)
    ]

    def strides_of(slot: int) -> list[int]:
        inners, strides = words[2 + 2 * slot :: pitch], list(words[3 + 2 * slot :: pitch])
        reach = longest = units[slot] * LONGEST_EXACT_STRIDE
        for axis in sorted(range(len(sizes)), key=lambda axis: abs(strides[axis])):
            sign, inner = -1 if strides[axis] < 0 else 1, inners[axis]
            if inner != NO_AXIS:
                strides[axis] = sign * sizes[inner] * abs(strides[inner])
            elif abs(strides[axis]) > longest:
                strides[axis] = Measure(sign * 2 * reach, 0, GeometryWord(rows[axis] + 1 + slot))
            reach = max(reach, int(sizes[axis]) * abs(int(strides[axis])))
        return strides

    return list(map(Axis, sizes, *map(strides_of, range(len(units)))))
