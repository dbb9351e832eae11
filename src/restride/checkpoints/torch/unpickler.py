"""An interpreter for pickles that builds only data.

Overriding `pickle.Unpickler.find_class` is not enough. With a few bytes a pickle can still set attributes of whatever
it may name, grow the memo to gigabytes, or overflow the C stack by hashing a deep tuple. Here a name is never more
than a `Placeholder`, a file can call only the functions of a `Vocabulary` and change only containers that it built,
and it pays for each copy out of a `Budget`.
"""

import pickletools
from argparse import Namespace
from collections import OrderedDict
from collections.abc import Callable
from pickle import UnpicklingError
from typing import Any

from ...base import TensorBase
from ...support.errors import refusal
from .placeholder import Placeholder
from .vocabulary import WORD, Budget, Vocabulary, as_text, check_nesting, expect, name_of

_LITERALS = {
    *("INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "LONG4", "BINFLOAT"),
    *("SHORT_BINUNICODE", "BINUNICODE", "SHORT_BINBYTES", "BINBYTES", "BYTEARRAY8"),
}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_EMPTY = {"EMPTY_LIST": list, "EMPTY_DICT": dict, "EMPTY_SET": set}
_OPERAND_COUNTS = {"APPEND": 1, "SETITEM": 2, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}  # the others reach back to a mark
_RENAMED_MODULES = {"__builtin__": "builtins", "copy_reg": "copyreg"}
_CONTAINERS = tuple, list, set, frozenset, dict, Namespace, Placeholder, TensorBase


class Unpickler:
    """Reads one pickle. What `vocabulary` lacks is refused, unless placeholders may stand for it."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        budget: Budget,
        persistent_load: Callable[[Any], object],
        *,
        allows_placeholders: bool,
        encoding: str,
    ) -> None:
        self._vocabulary, self._budget, self._persistent_load = vocabulary, budget, persistent_load
        self._allows_placeholders, self._encoding = allows_placeholders, encoding
        self._stack: list[Any] = []
        self._marked: list[list[Any]] = []  # the stacks below each open mark
        self._memo: dict[int, Any] = {}
        self._finished: dict[Placeholder, Any] = {}  # the memo still holds what stood for these

    def run(self, pickled: bytes) -> Any:
        """The object, before `check` has seen it."""
        position: int | None = 0
        try:
            for opcode, argument, position in pickletools.genops(pickled):  # noqa: B007
                self._execute(opcode.name, argument)
            return self._stack.pop()
        except (LookupError, OverflowError, TypeError, ValueError) as error:
            raise refusal(UnpicklingError, f"the pickle is damaged near byte {position}: {error!s:.200}") from error

    def check(self, result: object) -> None:
        """Visit each container once, level by level, since they may share parts or hold themselves."""
        level, seen, depth = [result], set(), 0
        while level:
            check_nesting(depth)
            below: list[object] = []
            for value in level:
                if isinstance(value, _CONTAINERS) and id(value) not in seen:
                    seen.add(id(value))
                    if isinstance(value, Placeholder):
                        self._admit_foreign(f"holds {value.name!r:.200} as a value")
                    below += _parts(value)
            level, depth = below, depth + 1

    def _execute(self, instruction: str, argument: Any) -> None:
        stack = self._stack
        match instruction:
            case "BINPUT" | "LONG_BINPUT":
                self._memo[argument] = stack[-1]
            case "MEMOIZE":
                self._memo[len(self._memo)] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                value = self._memo[argument]
                stack.append(self._finished.get(value, value) if isinstance(value, Placeholder) else value)
            case _ if instruction in _LITERALS:
                stack.append(argument)
            case _ if instruction in _CONSTANTS:
                stack.append(_CONSTANTS[instruction])
            case _ if instruction in _EMPTY:
                stack.append(_EMPTY[instruction]())
            case "SHORT_BINSTRING" | "BINSTRING":
                stack.append(self._old_string(argument.encode("latin1")))
            case "MARK":
                check_nesting(len(self._marked))
                self._marked.append(stack)
                self._stack = []
            case "POP":
                stack.pop()
            case "POP_MARK":
                self._operands(instruction)
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                items = self._operands(instruction)
                self._stack.append(tuple(items))
            case "APPEND" | "APPENDS":
                items, target = self._operands(instruction), self._stack[-1]
                (target.items if isinstance(target, Placeholder) else expect(list, target)).extend(items)
            case "SETITEM" | "SETITEMS":
                items, target = self._operands(instruction), self._stack[-1]
                mapping = target.entries if isinstance(target, Placeholder) else expect(dict, target)
                for key, value in zip(self._keys(items[::2]), items[1::2], strict=True):
                    mapping[key] = value
            case "ADDITEMS":
                items = self._operands(instruction)
                expect(set, self._stack[-1]).update(self._keys(items))
            case "FROZENSET":
                items = self._operands(instruction)
                self._stack.append(frozenset(self._keys(items)))
            case "GLOBAL":
                stack.append(self._find(*argument.split(" ", 1)))
            case "STACK_GLOBAL":
                name, module = expect(str, stack.pop()), expect(str, stack.pop())
                stack.append(self._find(module, name))
            case "REDUCE" | "NEWOBJ" | "NEWOBJ_EX":
                keywords = expect(dict, stack.pop()) if instruction == "NEWOBJ_EX" else {}
                arguments = expect(tuple, stack.pop())
                stack.append(self._call(stack.pop(), arguments, keywords))
            case "OBJ":  # an instance of one of Python 2's classic classes
                cls, *items = self._operands(instruction)
                self._stack.append(self._call(cls, tuple(items), {}))
            case "BUILD":
                state = stack.pop()
                stack.append(self._build(stack.pop(), state))
            case "BINPERSID":
                stack.append(self._persistent_load(stack.pop()))
            case "PROTO" | "FRAME" | "STOP":
                pass
            case _:
                raise refusal(UnpicklingError, f"the pickle instruction {instruction} is not allowed")

    def _operands(self, instruction: str) -> list[Any]:
        if count := _OPERAND_COUNTS.get(instruction):
            return [self._stack.pop() for _ in range(count)][::-1]
        items, self._stack = self._stack, self._marked.pop()
        return items

    def _keys(self, keys: list[Any]) -> list[Any]:
        self._budget.pay_for_keys(keys)
        return keys

    def _old_string(self, data: bytes) -> str | bytes:
        """Python 2 had one type for text and for data. What does not decode was data."""
        try:
            return data if self._encoding == "bytes" else data.decode(self._encoding)
        except UnicodeDecodeError:
            return data

    def _find(self, module: str, name: str) -> object:
        self._budget.spend(len(module) + len(name))
        # PyTorch pickles a memory format by its full name, inside whichever module happened to import torch.
        dotted = name if name in self._vocabulary.constants else f"{_RENAMED_MODULES.get(module, module)}.{name}"
        if dotted not in self._vocabulary:
            self._admit_foreign(f"asks for {dotted!r:.200}")
        return self._vocabulary.constants.get(dotted) or Placeholder(dotted)

    def _call(self, function: object, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        texts = (text for text in arguments if isinstance(text, str | bytes))
        self._budget.spend(WORD * len(arguments) + sum(map(len, texts)))
        if (name := name_of(function)) is None:  # the result of another call, such as a nested class
            name, arguments = "operator.call", (function, *arguments)
        if name in self._vocabulary.constructors and not keywords:
            try:
                return self._vocabulary.constructors[name](*arguments)
            except TypeError as error:
                self._budget.pay_for_keys(arguments)  # the attempt may have visited them all
                self._admit_foreign(f"calls {name!r} in an unknown way ({error!s:.200})")
        elif name not in self._vocabulary.finishers:
            self._admit_foreign(f"calls {name!r:.200}")
        return Placeholder(name, arguments, keywords)

    def _build(self, target: object, state: object) -> object:
        if not isinstance(target, Placeholder):
            self._set_attributes(target, state)
            return target
        if finish := self._vocabulary.finishers.get(target.name):
            self._budget.pay_for_keys([state])  # for visiting it
            try:
                self._finished[target] = finish(target, state)
                return self._finished[target]
            except TypeError as error:
                self._admit_foreign(f"holds a {target.name!r} of an unknown kind ({error!s:.200})")
        target.state = state
        return target

    def _set_attributes(self, target: object, attributes: object) -> None:
        """This is how a state dict gets its `_metadata`, and a namespace all that it holds."""
        if not isinstance(target, OrderedDict | Namespace):
            raise TypeError(f"a {type(target).__name__} takes no state")
        attributes = expect(dict, attributes)
        for key in self._keys(list(attributes)):
            name = as_text(key) if isinstance(key, bytes) else key
            if isinstance(target, Namespace) or not (as_text(name).startswith("__") or hasattr(OrderedDict, name)):
                vars(target)[name] = attributes[key]
            elif not self._allows_placeholders:  # or else it is dropped, and the dict keeps its methods
                raise refusal(UnpicklingError, f"replacing the attribute {name!r:.80} of an OrderedDict is not allowed")

    def _admit_foreign(self, deed: str) -> None:
        if not self._allows_placeholders:
            raise refusal(
                UnpicklingError,
                f"the file {deed}, which restride does not rebuild. With weights_only=False it becomes an inert "
                "placeholder and the rest loads; no code from the file runs either way",
            )


def _parts(container: Any) -> list[object]:
    parts = list(getattr(container, "__dict__", {}).values())
    if isinstance(container, dict):
        parts += container.values()
    return parts if isinstance(container, Namespace | Placeholder | TensorBase) else [*parts, *container]
