"""How much a file may ask of a reader. Each limit lies far above what real models need."""

from collections.abc import Mapping
from typing import Any, TypeGuard

from ..layout import MAX_INDEX, MAX_RANK

MAX_HEADER_BYTES = 100_000_000  # of a safetensors header, as in its own library, and of an index or a pickle
MAX_NESTING = 100
MAX_EXPANSION = 100  # what a zip's records hold, or what a pickle copies, over its own size
_FREE_BYTES = 1 << 20  # so that no ratio refuses a small file

EXTENTS = f"at most {MAX_RANK} integers in [0, 2**63 - 1]"


def allowance(nbytes: int) -> int:
    """The most that `nbytes` of input may expand to."""
    return MAX_EXPANSION * nbytes + _FREE_BYTES


def is_text_mapping(value: object) -> bool:
    return isinstance(value, Mapping) and all(isinstance(text, str) for pair in value.items() for text in pair)


def are_extents(values: Any) -> TypeGuard[list[int] | tuple[int, ...]]:
    """Whether `values` can be a shape, strides or offsets. Check this before computing with them or printing them."""
    if not isinstance(values, (list, tuple)) or len(values) > MAX_RANK:
        return False
    for value in values:  # noqa: SIM110, since `all` takes thrice as long, and a header asks for each tensor
        if type(value) is not int or not 0 <= value <= MAX_INDEX:
            return False
    return True
