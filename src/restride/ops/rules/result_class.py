"""The class of a result, when the operands are instances of subclasses of `Tensor`."""

from typing import Any

from ...base import T, TensorBase, assemble


def result_class(*operands: object) -> type[Any]:
    return class_among(*map(type, operands))


def class_among(*classes: type[Any]) -> type[Any]:
    """The first class of tensors, unless a later one is a subclass of it."""
    chosen = TensorBase
    for cls in classes:
        if issubclass(cls, chosen) and (cls._wins_from_the_right or chosen is TensorBase):
            chosen = cls
    return TensorBase._plain_class if chosen is TensorBase else chosen


def classed_with(tensor: T, *others: object) -> T:
    """`tensor`, or the same elements as the `result_class` of it and the other operands."""
    if (cls := result_class(tensor, *others)) is type(tensor) or not isinstance(tensor, TensorBase):
        return tensor
    return assemble(cls, tensor._storage, tensor._layout, tensor._offset, tensor._dtype)  # type: ignore[no-any-return]
