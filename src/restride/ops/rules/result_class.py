"""The class of a result, when the operands are instances of subclasses of `Tensor`."""

from typing import Any

from ...base import T, TensorBase, assemble


def result_class(*operands: object) -> type[Any]:
    """The class of the first tensor, unless a later one has a subclass of it."""
    chosen = TensorBase
    for operand in operands:
        if isinstance(operand, chosen) and (operand._wins_from_the_right or chosen is TensorBase):
            chosen = type(operand)
    return TensorBase._plain_class if chosen is TensorBase else chosen


def classed_with(tensor: T, *others: object) -> T:
    """`tensor`, or the same elements as the `result_class` of it and the other operands."""
    if (cls := result_class(tensor, *others)) is type(tensor) or not isinstance(tensor, TensorBase):
        return tensor
    return assemble(cls, tensor._storage, tensor._layout, tensor._offset, tensor._dtype)  # type: ignore[no-any-return]
