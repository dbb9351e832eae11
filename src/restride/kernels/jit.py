"""How a Python function becomes an `@njit` kernel: one signature, compiled on first use, cached on disk."""

import contextlib
import pickle
from collections.abc import Callable
from typing import Any

import numba
from numba.core import caching, compiler, serialize, target_extension

from . import cache as disk_cache, target
from .undisturbed import undisturbed

_OPTIONS = {"error_model": "numpy", "boundscheck": False, "_nrt": False}  # kernels never allocate


class Kernel:
    """A function of 64-bit integers. Python calls `run` if it has a `result`, and else other kernels call `address`."""

    def __init__(self, function: Callable[..., Any], result: str | None) -> None:
        self.function, self._result = function, result
        self.run: Callable[..., Any] = lambda *arguments: self.compiled().entry_point(*arguments)
        self.dispatcher: Any = None
        self._address = 0

    @property
    def address(self) -> int:
        self.compiled()
        return self._address

    def compiled(self) -> Any:
        if self.dispatcher is None:
            undisturbed(self._compile)
        (result,) = self.dispatcher.overloads.values()
        return result

    def _compile(self) -> None:
        if self.dispatcher is not None:  # by another thread, while this one waited
            return
        if numba.config.DISABLE_JIT:
            raise RuntimeError("restride: kernels emit machine code and cannot run while NUMBA_DISABLE_JIT is set")
        options = {"_target": target.NAME, "no_cfunc_wrapper" if self._result else "no_cpython_wrapper": True}
        with target_extension.target_override(target.NAME):
            dispatcher = numba.njit(self.function, pipeline_class=target.Pipeline, **options, **_OPTIONS)
            dispatcher._cache = _OnDisk(self.function.__name__)
            dispatcher.compile(f"{self._result or 'void'}({', '.join(['i8'] * self.function.__code__.co_argcount)})")
        (result,) = dispatcher.overloads.values()
        if self._result:
            self.run = result.entry_point  # skips Numba's dispatch on types, half the cost of a call
        else:
            self._address = result.library.get_pointer_to_function(result.fndesc.llvm_cfunc_wrapper_name)
        self.dispatcher = dispatcher


def kernel(result: str | None = None) -> Callable[[Callable[..., Any]], Kernel]:
    """Declare a kernel, with the type of its result as Numba spells it."""
    return lambda function: Kernel(function, result)


class _OnDisk(caching.NullCache):  # type: ignore[misc]
    """Numba's own cache misses edits to callees, is keyed by the CPU's model and never heals a damaged file."""

    def __init__(self, name: str) -> None:
        self._name = name

    def load_overload(self, _signature: Any, context: Any) -> Any:
        with contextlib.suppress(Exception):
            if payload := disk_cache.read(self._name):
                return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, _signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            disk_cache.write(self._name, serialize.dumps(compiled._replace(type_annotation="")._reduce()))
