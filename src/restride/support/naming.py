"""Public functions and classes go by their public names: in errors, tracebacks, `help` and pickles.

`Tensor.half` is defined as `to_float16`, and `clip` is `clamp`. A wrapper would cost a call, so each such binding
gets a copy of the function under its own name.
"""

from collections.abc import Callable, Iterable
from functools import cache
from types import FunctionType, ModuleType
from typing import Any, TypeVar

from .errors import PACKAGE

Class = TypeVar("Class", bound=type)
Function = TypeVar("Function", bound=Callable[..., object])


def signed_as(model: Function) -> Callable[[Callable[..., object]], Function]:
    """A decorator for a function that passes its arguments on. Type checkers see the signatures of `model`."""
    return lambda function: function  # type: ignore[return-value]


def name_methods(cls: Class) -> Class:
    """A class decorator for methods that are defined elsewhere, or in its base."""
    for name, member in {**vars(cls.__mro__[1]), **vars(cls)}.items():
        if isinstance(member, FunctionType):
            method = _renamed(member, name)
            method.__module__, method.__qualname__ = PACKAGE, f"{cls.__name__}.{name}"
            setattr(cls, name, method)
    return cls


def export_imports(namespace: dict[str, Any], modules: Iterable[str]) -> None:
    """Export what a package imports without an underscore, and only these of its modules.

    `__all__` is set from here, because mypy reads a computed one as empty.
    """
    names = [name for name, value in namespace.items() if name[0] != "_" and not isinstance(value, ModuleType)]
    namespace["__all__"] = sorted([*modules, *names])
    name_exports(namespace, names)


def name_exports(namespace: dict[str, Any], names: Iterable[str]) -> None:
    """Make a module the home of the functions and classes that it exports, so that their files are free to move."""
    for name in names:
        if isinstance(namespace[name], FunctionType):
            function = namespace[name] = _renamed(namespace[name], name)
            function.__module__, function.__qualname__ = namespace["__name__"], name
        elif isinstance(namespace[name], type):
            namespace[name].__module__ = namespace["__name__"]


@cache  # so that `Tensor.clip` and `restride.clip` stay one function
def _renamed(function: FunctionType, name: str) -> FunctionType:
    code = function.__code__.replace(co_name=name, co_qualname=name)
    twin = FunctionType(code, function.__globals__, name, function.__defaults__, function.__closure__)
    twin.__kwdefaults__, twin.__annotations__ = function.__kwdefaults__, function.__annotations__
    twin.__doc__ = function.__doc__
    vars(twin).update(vars(function))
    return twin
