"""`__torch_function__`, by which a subclass of `Tensor` takes over the operations on it.

torchvision's images and boxes rely on it: most results are plain tensors, and a clone keeps a box's format.
Only such a subclass gets wrapped methods, so a plain tensor's cost nothing more.
"""

import functools
import inspect
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FunctionType
from typing import Any

from ..base import TensorBase, assemble
from ..scope import CPU, refuse_device
from ..tensor_class import Tensor

_overriders: set[type] = set()
_is_overriding = ContextVar("is_overriding", default=True)
_NEVER_OVERRIDDEN = {
    "as_subclass", "as_tensor", "__new__", "__init_subclass__", "__repr__", "__hash__", "__iter__",
    "__copy__", "__deepcopy__", "__reduce_ex__", "__getstate__",
}  # fmt: skip
_VIEWS = ("T", "mT", "data", "real", "imag")


@contextmanager
def without_overrides() -> Iterator[None]:
    token = _is_overriding.set(False)
    try:
        yield
    finally:
        _is_overriding.reset(token)


class _Operation:
    """What `__torch_function__` is given. It equals the `public` name, and its new results are plain tensors."""

    def __init__(self, function: Callable[..., Any], public: object) -> None:
        self._function, self._public, self.__name__ = function, public, function.__name__

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._public

    def __hash__(self) -> int:
        return hash(self._public)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        with without_overrides():
            return _plain(self._function(*arguments, **keywords), [*arguments, *keywords.values()])

    def dispatch(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if not (classes := _overriders_among([*arguments, *keywords.values()])):
            return self._function(*arguments, **keywords)
        if not _is_overriding.get():
            return self(*arguments, **keywords)
        for cls in classes:
            if (result := cls.__torch_function__(self, classes, arguments, keywords)) is not NotImplemented:
                return result
        if self.__name__.startswith("__"):  # Python then tries the other operand
            return NotImplemented
        raise TypeError(f"{self.__name__}: no __torch_function__ takes {[cls.__name__ for cls in classes]} together")


def _holds_tensors(value: object) -> bool:
    return isinstance(value, (list, tuple)) and len(value) > 0 and isinstance(value[0], Tensor)


def _overriders_among(values: list[Any]) -> tuple[Any, ...]:
    classes = dict.fromkeys(type(value) for group in (values, *filter(_holds_tensors, values)) for value in group)
    return tuple(cls for cls in classes if cls in _overriders)


def _plain(result: Any, given: list[Any]) -> Any:
    if type(result) in _overriders and not any(result is each for each in given):
        return assemble(Tensor, result._storage, result._layout, result._offset, result._dtype)
    if isinstance(result, tuple) and _holds_tensors(result):
        return tuple.__new__(type(result), [_plain(each, given) for each in result])
    return result


def overridable(function: Callable[..., Any], module: str) -> Callable[..., Any]:
    """One of restride's functions, as a function of this one of PyTorch's modules."""
    if function.__name__ in _NEVER_OVERRIDDEN:
        return function

    @functools.wraps(function)
    def public(*arguments: Any, **keywords: Any) -> Any:
        for value in (*arguments, *keywords.values()) if keywords else arguments:
            if type(value) in _overriders or _holds_tensors(value):
                return operation.dispatch(arguments, keywords)
        return function(*arguments, **keywords)

    public.__module__ = module
    operation = _Operation(function, public)
    return public


def _method(function: Callable[..., Any]) -> Callable[..., Any]:
    operation, name = _Operation(function, function), function.__name__
    is_reflected = name.startswith("__r") and hasattr(operator, f"__{name[3:]}")

    @functools.wraps(function)
    def method(*arguments: Any, **keywords: Any) -> Any:
        if is_reflected and isinstance(arguments[1], Tensor):  # Python asks a subclass first, even on the right
            return _Operation(ordinary := getattr(Tensor, f"__{name[3:]}"), ordinary).dispatch(arguments[::-1], {})
        return operation.dispatch(arguments, keywords)

    return method


def _adopt(cls: Any, /, **keywords: Any) -> None:
    super(Tensor, cls).__init_subclass__(**keywords)
    if cls.__torch_function__.__func__ is _keep_the_class:
        return
    _overriders.add(cls)
    cls._wins_from_the_right = False  # a plain tensor's own methods know nothing of overrides
    for name, member in {**vars(TensorBase), **vars(Tensor)}.items():
        if name in _NEVER_OVERRIDDEN or inspect.getattr_static(cls, name) is not member:
            continue
        if isinstance(member, FunctionType):
            setattr(cls, name, _method(member))
        elif name in _VIEWS:
            setattr(cls, name, member.getter(_method(member.fget)))
    if cls.__iter__ is Tensor.__iter__:
        cls.__iter__ = lambda self: iter(self.unbind(0))


def _keep_the_class(cls: type[Tensor], func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
    """What a subclass that overrides nothing does, for those that call `super()`."""
    if not all(issubclass(cls, each) for each in types):
        return NotImplemented
    result = func(*args, **kwargs or {})
    if isinstance(result, tuple) and _holds_tensors(result):
        return tuple.__new__(type(result), [each.as_subclass(cls) for each in result])
    return result.as_subclass(cls) if type(result) is Tensor else result


def pin_memory(self: Tensor) -> Tensor:
    refuse_device("pinned memory")


def extend_tensor() -> None:
    """Give `Tensor` the protocol, and answers to what libraries ask about kinds of tensor that restride lacks."""
    members = {
        "__init_subclass__": classmethod(_adopt),
        "__torch_function__": classmethod(_keep_the_class),
        "pin_memory": pin_memory,
        "is_cpu": property(lambda self: self.device is CPU),
        **dict.fromkeys(("is_meta", "is_mps", "is_nested", "is_quantized", "is_sparse", "is_xpu"), False),
    }
    for name, member in members.items():
        setattr(Tensor, name, member)
