"""Fusing tasks: where an input is a view of the result of a map that has not run, read that map's inputs instead.

The result is dense, so an offset into it is a number in mixed radix, with one digit for each of the map's axes. If no
step of the view carries from one digit to the next, the view has strides in each of the map's inputs too. An axis of
the view that spans several digits is split.
"""

from collections.abc import Hashable, Sequence
from itertools import accumulate, pairwise
from operator import mul
from typing import NamedTuple

from ...kernels.expressions.nodes import Node, in_order, leaves, renumbered, substituted
from ...layout import memoised, strided
from .axes import Axis, advanced, simplify, volume
from .tasks import Pass, Task

MOST_NODES = 96  # the time to compile grows with them
MOST_ITEM_INPUTS = 10  # each takes a register, a buffer and one of the CPU's few streams of prefetching


class Unrun(NamedTuple):
    """An input that starts `offset` bytes into the result of a `map`."""

    map: Pass
    offset: int


class Fused(NamedTuple):
    """Input `k` of `merged` is the word numbered `picks[k]` among all that were offered, plus `shifts[k]` bytes."""

    merged: Pass
    picks: tuple[int, ...]
    shifts: tuple[int, ...]


class Refused(NamedTuple):
    """The input that must be computed first, and why."""

    input: int
    reason: str


@memoised
def fused(reader: Pass, inputs: tuple[Unrun | None, ...], identities: tuple[int, ...]) -> Fused | Refused:
    """Each input offers its own word, or else all of its map's. Words with equal `identities` are the same."""
    task, axes = reader.task, reader.axes
    factors = [[[Axis(axis.size, *axis.strides[: task.outputs])] for axis in axes]]
    shifts: list[int] = []
    for index, input in enumerate(inputs):
        view = [Axis(axis.size, axis.strides[task.outputs + index]) for axis in axes]
        if input is not None and not volume(view):
            return Refused(index, "an empty view of it was reduced")
        found = ([[axis] for axis in view], [0]) if input is None else _in_inputs(view, input)
        if found is None or (volume(view) and _cuts([*factors, found[0]]) is None):
            return Refused(index, "its view has no strides in its inputs")
        if task.keeps_axes and any(len(parts) > 1 for parts in found[0]):
            return Refused(index, "fusing would change the order of a sum")
        factors.append(found[0])
        shifts += found[1]

    axes = _refined(factors)
    strides = [tuple(axis.strides[task.outputs + word] for axis in axes) for word in range(len(shifts))]
    nodes, words = _inlined(task, inputs, list(zip(identities, shifts, strides)))
    if len(in_order(nodes)) > MOST_NODES or sum(leaf.name == "item" for leaf in leaves(nodes)) > MOST_ITEM_INPUTS:
        lengths = {index: len(in_order(input.map.task.nodes)) for index, input in enumerate(inputs) if input}
        return Refused(max(lengths, key=lengths.__getitem__), "the chain is as long as one pass takes")

    codes = "".join(code if input is None else input.map.task.codes for code, input in zip(task.codes, inputs))
    merged = task.varied(nodes=nodes, codes="".join(codes[word] for word in words))
    slots, shape = [*range(task.outputs), *(task.outputs + word for word in words)], [axis.size for axis in axes]
    layouts = [
        strided(shape, [axis.strides[slot] // (unit or 1) for axis in axes]) for slot, unit in zip(slots, merged.units)
    ]
    return Fused(Pass(merged, layouts, reader.nbytes), words, tuple(shifts[word] for word in words))


def _inlined(
    task: Task, inputs: Sequence[Unrun | None], readings: Sequence[Hashable]
) -> tuple[tuple[Node, ...], tuple[int, ...]]:
    """The task's nodes with each unrun input's expression in its place, and the offered words that they still read.

    Words with equal `readings` give the same items, so one leaf serves for them all.
    """
    numbers: dict[Hashable, int] = {}
    words: list[int] = []

    def leaf_over(word: int, like: Node) -> Node:
        if (key := (readings[word], like.name, like.format)) not in numbers:
            numbers[key] = len(words)
            words.append(word)
        return renumbered(like, numbers[key])

    firsts = list(accumulate([1 if input is None else len(input.map.task.codes) for input in inputs], initial=0))
    replacements = {}
    for leaf in (leaf for leaf in leaves(task.nodes) if leaf.name != "state"):
        first, input = firsts[leaf.detail], inputs[leaf.detail]
        if input is None:
            replacements[leaf] = leaf_over(first, leaf)
        else:
            inner = {own: leaf_over(first + own.detail, own) for own in leaves(input.map.task.nodes)}
            (replacements[leaf],) = substituted(input.map.task.nodes, inner)
    return substituted(task.nodes, replacements), tuple(words)


Factors = list[list[Axis]]
"""For each axis of a task, the parts that some operands split it into, innermost first, with their strides."""


def _in_inputs(view: Sequence[Axis], unrun: Unrun) -> tuple[Factors, list[int]] | None:
    """A view of a map's result as strides in the map's inputs, and where it starts in each."""
    digits, still = simplify(unrun.map.axes), [0] * len(unrun.map.task.codes)
    lowest = [unrun.offset // digit.target % digit.size for digit in digits]
    starts = [0, *still]
    for digit, position in zip(digits, lowest):
        starts = advanced(starts, digit, position)
    highest, factors = lowest.copy(), []
    for size, stride in view:
        parts = []
        while size > 1 and stride:
            index = max(index for index, digit in enumerate(digits) if digit.target <= abs(stride))
            digit = digits[index]
            step, leftover = divmod(stride, digit.target)
            count = size if (size - 1) * abs(step) < digit.size else digit.size // abs(step)
            if leftover or count < 2 or size % count:
                return None
            (highest if step > 0 else lowest)[index] += (count - 1) * step
            parts.append(Axis(count, *(step * own for own in digit.strides[1:])))
            size, stride = size // count, stride * count
        factors.append(parts or [Axis(size, *still)])
    if any(low < 0 or high >= digit.size for low, high, digit in zip(lowest, highest, digits)):
        return None
    return factors, starts[1:]


def _cuts(operands: Sequence[Factors]) -> list[list[int]] | None:
    """For each axis, the sizes of its inner parts so far at each split, if all the operands' splits nest."""
    cuts = [
        sorted({1, *(cut for parts in splits for cut in accumulate([part.size for part in parts], mul))})
        for splits in zip(*operands)
    ]
    return None if any(outer % inner for sizes in cuts for inner, outer in pairwise(sizes)) else cuts


def _refined(operands: Sequence[Factors]) -> list[Axis]:
    """Axes that are split wherever any operand splits them, with the strides of all."""

    def strides_at(parts: list[Axis], positions: int) -> list[int]:
        while positions >= parts[0].size:
            positions, parts = positions // parts[0].size, parts[1:]
        return [positions * stride for stride in parts[0].strides]

    return [
        Axis(outer // inner, *(stride for parts in splits for stride in strides_at(parts, inner)))
        for splits, sizes in zip(zip(*operands), _cuts(operands) or [])
        for inner, outer in reversed(list(pairwise(sizes)))
    ]
