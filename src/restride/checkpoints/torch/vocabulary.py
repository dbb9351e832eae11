"""The names that a pickle may use, and the budget from which it pays for what they do."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pickle import UnpicklingError
from typing import Any, TypeVar

from ...support.errors import refusal
from ..limits import MAX_EXPANSION, MAX_NESTING, allowance
from .placeholder import Placeholder

Value = TypeVar("Value")

WORD = 8  # the bytes that a container spends on an item
_HASHED_ITEM = 4 * WORD
_LONGEST_WORD = 255  # bytes; decoding so few needs no budget


@dataclass(frozen=True)
class Vocabulary:
    """What dotted names stand for. Its functions check every argument, since all come from a file.

    They raise `TypeError` for arguments of a form that they do not know, which makes the object foreign, and
    `ValueError` for those that no sound file holds.
    """

    constants: Mapping[str, object] = field(default_factory=dict)
    constructors: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    finishers: Mapping[str, Callable[[Placeholder, Any], Any]] = field(default_factory=dict)
    """For objects that a pickle first makes empty: from the call that did so, and the state that follows it."""
    tokens: frozenset[str] = frozenset()
    """Names that are only passed to the functions above."""

    def __or__(self, other: "Vocabulary") -> "Vocabulary":
        return Vocabulary(
            {**self.constants, **other.constants},
            {**self.constructors, **other.constructors},
            {**self.finishers, **other.finishers},
            self.tokens | other.tokens,
        )

    def __contains__(self, name: str) -> bool:
        return name in self.constants or name in self.constructors or name in self.finishers or name in self.tokens


class Budget:
    """The bytes that a pickle may still copy or hash."""

    def __init__(self, pickled: bytes) -> None:
        self._left = allowance(len(pickled))

    def spend(self, nbytes: int) -> None:
        self._left -= nbytes
        if self._left < 0:
            raise refusal(UnpicklingError, f"the pickle expands past the limit of {MAX_EXPANSION} times its size")

    def pay_for_keys(self, keys: Collection[Any], depth: int = 0) -> None:
        """Hashing and comparing `keys` visits a shared part each time that it appears."""
        check_nesting(depth)
        self.spend(_HASHED_ITEM * len(keys))
        for key in keys:
            if isinstance(key, tuple | frozenset):
                self.pay_for_keys(key, depth + 1)
            elif isinstance(key, str | bytes | int):
                self.spend((key.bit_length() if isinstance(key, int) else len(key)) // WORD)


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise refusal(UnpicklingError, f"containers nest deeper than the limit of {MAX_NESTING}")


def expect(kind: type[Value], value: object) -> Value:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}, got {type(value).__name__}")
    return value


def as_text(value: object) -> str:
    """A word of the format. From Python 2, under `encoding="bytes"`, it comes as bytes."""
    return value.decode("latin1") if isinstance(value, bytes) and len(value) <= _LONGEST_WORD else expect(str, value)


def name_of(value: object) -> str | None:
    """The name of a class or a function that a pickle passes on without calling it."""
    return value.name if isinstance(value, Placeholder) and value.args is None else None
