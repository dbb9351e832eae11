"""How a Python function becomes a kernel: one signature, compiled on first use, cached on disk."""

import hashlib
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba.core.registry import cpu_target

from . import cache as disk_cache
from .undisturbed import undisturbed

_OPTIONS = {"error_model": "numpy", "boundscheck": False, "_nrt": False}  # kernels never allocate


class Kernel:
    """An `@njit` function. Python calls `run`; other kernels call `address`."""

    def __init__(self, function: Callable[..., Any], signature: str, variant: object, nogil: bool) -> None:
        # Numba names symbols after the function, so variants that share a name would share code.
        function.__qualname__ = f"{function.__name__}_{hashlib.sha256(repr(variant).encode()).hexdigest()[:16]}"
        self.function = function
        self.signature = signature
        self.run: Callable[..., Any] = self._compile_and_run
        self._nogil = nogil
        self._dispatcher: Any = None
        self._address = 0

    @property
    def address(self) -> int:
        self.compiled()
        return self._address

    def compiled(self) -> Callable[..., Any]:
        """`run`, with no Python left in it."""
        if not self._address:
            undisturbed(self._compile)
        return self.run

    def _compile_and_run(self, *arguments: Any) -> Any:
        return self.compiled()(*arguments)

    def _compile(self) -> None:
        if numba.config.DISABLE_JIT:
            raise RuntimeError("restride: kernels emit machine code and cannot run while NUMBA_DISABLE_JIT is set")
        if self._dispatcher is None:
            dispatcher = numba.njit(self.function, nogil=self._nogil, **_OPTIONS)
            disk_cache.attach(dispatcher, self.function.__qualname__)
            dispatcher.compile(self.signature)
            self._dispatcher = dispatcher
        (result,) = self._dispatcher.overloads.values()
        self.run = result.entry_point  # skips Numba's dispatch on types, half the cost of a call
        self._address = result.library.get_pointer_to_function(result.fndesc.llvm_cfunc_wrapper_name)


def kernel(
    signature: str | None = None, *, variant: object = None, nogil: bool = False
) -> Callable[[Callable[..., Any]], Kernel]:
    """Declare a kernel. Without a signature it takes 64-bit integers and returns nothing.

    A factory passes everything that its closure depends on as `variant`, which is told apart by its `repr`.
    """

    def declare(function: Callable[..., Any]) -> Kernel:
        integers = ", ".join(["i8"] * function.__code__.co_argcount)
        return Kernel(function, signature or f"void({integers})", variant, nogil)

    return declare


@cache
def codegen() -> Any:
    """Numba's code generator, which knows the CPU to compile for."""
    return undisturbed(lambda: cpu_target.target_context.codegen())


@cache
def cpu_features() -> frozenset[str]:
    """What the code generator may use, which under `NUMBA_CPU_NAME` is less than the CPU has."""
    triple, _name, features = codegen().magic_tuple()
    architecture = triple.split("-")[0]
    return frozenset([architecture, *(feature[1:] for feature in features.split(",") if feature.startswith("+"))])


def vector_bytes() -> int:
    """The width of a vector register."""
    return 64 if "avx512bw" in cpu_features() else 32 if "avx2" in cpu_features() else 16
