"""An interpreter for the part of pickle that builds plain data.

Overriding `pickle.Unpickler.find_class` is not enough. With a few bytes a pickle can still set attributes of whatever
it may name, grow the memo to gigabytes, or overflow the C stack by hashing a deep tuple. Here a file can call only an
allowed constructor and change only containers that it built, and it pays for each copy out of an allowance.
"""

import pickletools
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pickle import UnpicklingError
from typing import Any, TypeVar

from ...errors import refusal
from ..limits import MAX_EXPANSION, MAX_NESTING, allowance

Value = TypeVar("Value")

_LITERALS = {
    *("BININT", "BININT1", "BININT2", "LONG1", "LONG4", "BINFLOAT"),
    *("SHORT_BINUNICODE", "BINUNICODE", "SHORT_BINBYTES", "BINBYTES", "BYTEARRAY8"),
}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_EMPTY = {"EMPTY_LIST": list, "EMPTY_DICT": dict, "EMPTY_SET": set}
_OPERAND_COUNTS = {"APPEND": 1, "SETITEM": 2, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}  # the others reach back to a mark
_CONTAINERS = tuple, list, set, frozenset, dict
_WORD = 8  # the bytes that a container spends on an item


@dataclass(frozen=True, eq=False)
class Global:
    """An allowed function or class. A pickle can pass it on, or call its constructor, but never return it."""

    name: str
    constructor: Callable[..., Any] | None = None


def expect(kind: type[Value], value: object) -> Value:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}, got {type(value).__name__}")
    return value


class Unpickler:
    """`allowed` gives what each dotted name stands for, beyond Python's own containers."""

    def __init__(self, data: bytes, allowed: Mapping[str, object], persistent_load: Callable[[Any], object]) -> None:
        self._data, self._persistent_load = data, persistent_load
        self._allowance = allowance(len(data))
        self._stack: list[Any] = []
        self._marked: list[list[Any]] = []  # the stacks below each open mark
        self._memo: dict[int, Any] = {}
        constructors: dict[str, Callable[..., Any]] = {
            "collections.OrderedDict": lambda: OrderedDict(),
            "collections.Counter": lambda counts: Counter(dict(self._pairs(expect(dict, counts).items()))),
            "builtins.set": lambda members: set(self._keys(expect(list, members))),
            "builtins.frozenset": lambda members: frozenset(self._keys(expect(list, members))),
            "builtins.complex": lambda real, imag: complex(expect(float, real), expect(float, imag)),
            "builtins.bytes": lambda: b"",
            "builtins.bytearray": lambda data=b"": bytearray(expect(bytes, data)),
            "_codecs.encode": _latin1,
        }
        self._allowed = {name: Global(name, constructor) for name, constructor in constructors.items()} | dict(allowed)

    def load(self) -> Any:
        position: int | None = 0
        try:
            for opcode, argument, position in pickletools.genops(self._data):  # noqa: B007
                self._execute(opcode.name, argument)
            result = self._stack.pop()
        except (LookupError, TypeError, ValueError) as error:
            raise refusal(UnpicklingError, f"the pickle is damaged near byte {position}: {error!s:.200}") from error
        finally:  # the constructors refer to us, and that cycle would keep every tensor until the next collection
            self._allowed.clear()
        _check_result(result)
        return result

    def _execute(self, instruction: str, argument: Any) -> None:
        stack = self._stack
        match instruction:
            case "BINPUT" | "LONG_BINPUT":
                self._memo[argument] = stack[-1]
            case "MEMOIZE":
                self._memo[len(self._memo)] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(self._memo[argument])
            case _ if instruction in _LITERALS:
                stack.append(argument)
            case _ if instruction in _CONSTANTS:
                stack.append(_CONSTANTS[instruction])
            case _ if instruction in _EMPTY:
                stack.append(_EMPTY[instruction]())
            case "MARK":
                _check_nesting(len(self._marked))
                self._marked.append(stack)
                self._stack = []
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                items = self._operands(instruction)
                self._stack.append(tuple(items))
            case "APPEND" | "APPENDS":
                items = self._operands(instruction)
                expect(list, self._stack[-1]).extend(items)
            case "SETITEM" | "SETITEMS":
                items = self._operands(instruction)
                mapping = expect(dict, self._stack[-1])
                for key, value in self._pairs(zip(items[::2], items[1::2], strict=True)):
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
            case "REDUCE":
                arguments = expect(tuple, stack.pop())
                stack.append(self._call(expect(Global, stack.pop()), arguments))
            case "BUILD":
                attributes = expect(dict, stack.pop())
                self._set_attributes(expect(OrderedDict, stack[-1]), attributes)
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

    def _find(self, module: str, name: str) -> object:
        dotted = f"{'builtins' if module == '__builtin__' else module}.{name}"
        if dotted not in self._allowed:
            raise refusal(
                UnpicklingError,
                f"the file asks for {dotted!r:.200}, which is not allowed. Whatever weights_only says, restride "
                "rebuilds only dense tensors of its own dtypes and plain Python data, and runs no code from a file",
            )
        return self._allowed[dotted]

    def _call(self, function: Global, arguments: tuple[Any, ...]) -> Any:
        if function.constructor is None:
            raise refusal(UnpicklingError, f"calling {function.name} is not allowed")
        self._spend(_WORD * len(arguments) + sum(len(text) for text in arguments if isinstance(text, str | bytes)))
        return function.constructor(*arguments)

    def _set_attributes(self, mapping: OrderedDict[Any, Any], attributes: dict[Any, Any]) -> None:
        """This is how a state dict gets its `_metadata`."""
        for name, value in self._pairs(attributes.items()):
            if expect(str, name).startswith("__") or hasattr(OrderedDict, name):
                raise refusal(UnpicklingError, f"replacing the attribute {name!r:.80} of an OrderedDict is not allowed")
            setattr(mapping, name, value)

    def _pairs(self, pairs: Iterable[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
        listed = list(pairs)
        self._keys([key for key, _ in listed])
        return listed

    def _keys(self, keys: Any, depth: int = 0) -> Any:
        """Pay for hashing and comparing `keys`, which visits a shared part each time that it appears."""
        _check_nesting(depth)
        self._spend(4 * _WORD * len(keys))
        for key in keys:
            if isinstance(key, tuple | frozenset):
                self._keys(key, depth + 1)
            elif isinstance(key, str | bytes | int):
                self._spend((key.bit_length() if isinstance(key, int) else len(key)) // _WORD)
        return keys

    def _spend(self, nbytes: int) -> None:
        self._allowance -= nbytes
        if self._allowance < 0:
            raise refusal(UnpicklingError, f"the pickle expands past the limit of {MAX_EXPANSION} times its size")


def _latin1(text: object, encoding: object) -> bytes:
    """Protocol 2 spells bytes as encoded text."""
    if expect(str, encoding) != "latin1":
        raise ValueError("bytes must be encoded as latin1")
    return expect(str, text).encode("latin1")


def _check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise refusal(UnpicklingError, f"containers nest deeper than the limit of {MAX_NESTING}")


def _check_result(result: object) -> None:
    """Visit each container once, level by level, since they may share parts or hold themselves."""
    level, seen, depth = [result], set(), 0
    while level:
        _check_nesting(depth)
        below: list[object] = []
        for value in level:
            if isinstance(value, Global):
                raise refusal(UnpicklingError, f"the file holds {value.name} itself as a value, which is not allowed")
            if isinstance(value, _CONTAINERS) and id(value) not in seen:
                seen.add(id(value))
                below += value
                if isinstance(value, dict):
                    below += *value.values(), *getattr(value, "__dict__", {}).values()
        level, depth = below, depth + 1
