"""`einsum`: PyTorch's reading of the equation, and NumPy's contraction."""

import functools
import re
import string
from collections import Counter
from collections.abc import Sequence
from types import EllipsisType
from typing import Any, SupportsIndex, overload

import numpy as np

from ... import dtypes
from ...base import T, TensorBase, expect_tensor
from ...layout import MAX_INDEX, check_shape
from ...support.arguments import as_int
from ...support.errors import refusal
from ..reduce import totals
from ..rules.promotion import promote_types
from ..rules.result_class import classed_with
from ..values.numpy_arithmetic import as_result, computable, quietly
from ..views.shapes import permute
from ..views.slices import diagonal

Label = str | int
"""A letter, or the position of an axis under `...`, counted from the right as -1, -2 and so on."""

Subscripts = Sequence[SupportsIndex | EllipsisType]

_LETTERS = string.ascii_uppercase + string.ascii_lowercase
_TERM = re.compile(r"([A-Za-z]*)(\.\.\.)?([A-Za-z]*)")


@overload
def einsum(equation: str, /, *operands: T) -> T: ...
@overload
def einsum(equation: str, operands: Sequence[T], /) -> T: ...
@overload
def einsum(operand: T, subscripts: Subscripts, /, *others: TensorBase | Subscripts) -> T: ...
def einsum(*args: Any) -> Any:
    """Multiply tensors and sum over the subscripts that the output lacks. Rearranging one tensor gives a view.

    The forms are `einsum("ij,jk->ik", a, b)`, `einsum("ij,jk->ik", [a, b])` and `einsum(a, [0, 1], b, [1, 2], [0, 2])`.

    >>> restride.einsum("ii", restride.tensor([[1, 2], [3, 4]])).item()
    5
    """
    equation, tensors = _equation_and_tensors(args)
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    if len(terms := inputs.split(",")) != len(tensors):
        raise refusal(RuntimeError, f"{equation!r} has {len(terms)} operands, got {len(tensors)} tensors")
    labels = [_input_labels(term, tensor.shape) for term, tensor in zip(terms, tensors)]
    kept = _output_labels(output if arrow else None, labels)
    operands = [_without_repeats(tensor, own) for tensor, own in zip(tensors, labels)]
    return _rearrange(*operands[0], kept) if len(operands) == 1 else _contract(operands, kept)


def _equation_and_tensors(args: Sequence[Any]) -> tuple[str, list[Any]]:
    if len(args) < 2:
        equation, tensors = "", []
    elif isinstance(args[0], str):
        equation, *tensors = args
        if len(tensors) == 1 and isinstance(tensors[0], list | tuple):
            tensors = list(tensors[0])
    else:
        tensors = list(args[:-1:2])
        equation = ",".join(map(_spell, args[1::2])) + (f"->{_spell(args[-1])}" if len(args) % 2 else "")
    if not tensors:
        raise refusal(ValueError, "expected an equation and at least one tensor, or tensors and their subscript lists")
    return equation, [classed_with(expect_tensor(tensor), *tensors) for tensor in tensors]


def _spell(subscripts: Sequence[Any]) -> str:
    subscripts = list(subscripts)
    if not all(entry is ... or 0 <= as_int("a subscript", entry) < len(_LETTERS) for entry in subscripts):
        raise refusal(ValueError, f"subscripts must lie in [0, {len(_LETTERS) - 1}], got {subscripts}")
    return "".join("..." if entry is ... else _LETTERS[entry] for entry in subscripts)


def _parts(term: str) -> tuple[str, bool, str]:
    """The letters before `...`, whether it is there, and the letters after it."""
    if not (match := _TERM.fullmatch(term)):
        raise refusal(RuntimeError, f"subscripts are letters and at most one '...', got {term!r}")
    return match[1], bool(match[2]), match[3]


def _input_labels(term: str, shape: tuple[int, ...]) -> list[Label]:
    before, has_ellipsis, after = _parts(term)
    unnamed = len(shape) - len(before + after)
    if unnamed < 0 or (unnamed and not has_ellipsis):
        raise refusal(RuntimeError, f"subscripts {term!r} do not match the {len(shape)} axes of shape {tuple(shape)}")
    return [*before, *range(-unnamed, 0), *after]


def _output_labels(term: str | None, inputs: list[list[Label]]) -> list[Label]:
    uses = Counter(label for labels in inputs for label in labels)
    unnamed = sorted(label for label in uses if isinstance(label, int))
    if term is None:
        return [*unnamed, *sorted(label for label in uses if isinstance(label, str) and uses[label] == 1)]
    before, has_ellipsis, after = _parts(term)
    labels: list[Label] = [*before, *(unnamed if has_ellipsis else ()), *after]
    if len(set(labels)) < len(labels) or not set(labels) <= uses.keys():
        raise refusal(RuntimeError, f"each output subscript must appear once, and also in an input; got {term!r}")
    return labels


def _without_repeats(tensor: T, labels: list[Label]) -> tuple[T, list[Label]]:
    """The diagonal of each pair of axes that share a label."""
    for second, label in enumerate(labels):
        if (first := labels.index(label)) < second:
            if tensor.shape[first] != tensor.shape[second]:
                raise refusal(RuntimeError, f"{label!r} repeats on unequal axes of shape {tensor._layout.shape}")
            others = labels[:first] + labels[first + 1 : second] + labels[second + 1 :]
            return _without_repeats(diagonal(tensor, 0, first, second), [*others, label])
    return tensor, labels


def _rearrange(tensor: T, labels: list[Label], kept: list[Label]) -> T:
    summed = [axis for axis, label in enumerate(labels) if label not in kept]
    arranged = permute(tensor, [*map(labels.index, kept), *summed])
    return totals.sum(arranged, range(len(kept), len(labels))) if summed else arranged


def _sizes(operands: list[tuple[T, list[Label]]]) -> dict[Label, int]:
    sizes: dict[Label, int] = {}
    for tensor, labels in operands:
        for label, size in zip(labels, tensor.shape):
            if sizes.get(label, 1) == 1:
                sizes[label] = size
            elif size not in (1, sizes[label]):
                name = label if isinstance(label, str) else "..."
                raise refusal(RuntimeError, f"{name!r} has sizes {sizes[label]} and {size}, which do not broadcast")
    return sizes


def _product_dtype(of_operands: set[dtypes.dtype], sharers: list[int]) -> dtypes.dtype:
    """`sharers` counts the operands along each summed label. PyTorch uses `sum` for one, and `matmul` for more."""
    dtype = functools.reduce(promote_types, of_operands)
    if max(sharers, default=0) > 1:
        if len(of_operands) > 1:
            raise refusal(RuntimeError, f"contracted tensors must have one dtype, got {sorted(of_operands, key=str)}")
        if dtype is dtypes.bool:
            raise refusal(NotImplementedError, f"cannot contract {dtypes.bool}; cast it first")
    return dtypes.int64 if 1 in sharers and not (dtype.is_floating_point or dtype.is_complex) else dtype


def _contract(operands: list[tuple[T, list[Label]]], kept: list[Label]) -> T:
    sizes = _sizes(operands)
    check_shape(shape := [sizes[label] for label in kept])
    # NumPy sees no axis of size 1, so it has nothing to broadcast, and needs fewer of its 52 labels.
    numbers = {label: number for number, label in enumerate(label for label in sizes if sizes[label] != 1)}
    if len(numbers) > len(_LETTERS):
        raise refusal(RuntimeError, f"at most {len(_LETTERS)} distinct axes can take part, got {len(numbers)}")
    axes = [[numbers[label] for label, size in zip(labels, tensor.shape) if size != 1] for tensor, labels in operands]
    output = [numbers[label] for label in kept if label in numbers]
    sharers = Counter(number for own in axes for number in own if number not in output)
    dtype = _product_dtype({tensor._dtype for tensor, _ in operands}, list(sharers.values()))
    arguments: list[Any] = []
    for (tensor, _), own in zip(operands, axes):
        arguments += computable(tensor, dtype).squeeze(), own
    with quietly():  # under its default limit on intermediate sizes, NumPy gives up BLAS for one naive loop
        product = np.einsum(*arguments, output, optimize=("greedy", MAX_INDEX))
    return as_result(type(operands[0][0]), np.reshape(product, shape), dtype)
