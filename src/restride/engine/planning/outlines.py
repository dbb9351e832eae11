"""An outline (`kernels/outline.py`), read as axes whose sizes and strides may be `Measure`s."""

from array import array
from collections.abc import Sequence

from ...kernels.outline import LARGEST_EXACT_SIZE, LONGEST_EXACT_STRIDE, NO_AXIS, largest_in_class
from .axes import Axis
from .measures import Given, Measure


def axes_of(outline: bytes, units: Sequence[int]) -> list[Axis]:
    """One for each row of the geometry. `units` are the bytes in an item of each operand."""
    words, pitch = array("q", outline), 1 + 2 * len(units)
    rows = range(1 + len(units), (len(words) // pitch + 1) * (1 + len(units)), 1 + len(units))
    sizes = [
        size if size <= LARGEST_EXACT_SIZE else Measure(size, largest_in_class(size), Given(row))
        for size, row in zip(words[::pitch], rows)
    ]

    def strides_of(slot: int) -> list[int]:
        inners, strides = words[1 + 2 * slot :: pitch], list(words[2 + 2 * slot :: pitch])
        reach = longest = units[slot] * LONGEST_EXACT_STRIDE
        for axis in sorted(range(len(sizes)), key=lambda axis: abs(strides[axis])):
            sign, inner = -1 if strides[axis] < 0 else 1, inners[axis]
            if inner != NO_AXIS:
                strides[axis] = sign * sizes[inner] * abs(strides[inner])
            elif abs(strides[axis]) > longest:
                strides[axis] = Measure(sign * 2 * reach, 0, Given(rows[axis] + 1 + slot))
            reach = max(reach, int(sizes[axis]) * abs(int(strides[axis])))
        return strides

    return list(map(Axis, sizes, *map(strides_of, range(len(units)))))
