"""Kernels that are emitted as LLVM IR and skip Numba's front end, which would take eight times as long.

Their machine code stays loaded for as long as a plan holds them, or they are among the most recent.
"""

import hashlib
import inspect
import threading
import weakref
from collections import deque
from collections.abc import Callable, Hashable
from functools import cache, partial, wraps
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core.codegen import initialize_llvm

from . import cache as disk_cache
from .cpu import cpu_class
from .simd import I64, Integer
from .undisturbed import undisturbed

KEPT_KERNELS = 256  # beyond those that plans hold; each takes about 20 KiB

Emit = Callable[..., Integer | None]
"""Emits the body of a function of 64-bit integers."""


class Code:
    """A kernel at an `address`, which is valid while this object lives."""

    __slots__ = ("__weakref__", "address")

    def __init__(self, address: int) -> None:
        self.address = address


class Entry:
    """How Python calls a kernel, which is made on first use. A `prototype` of ctypes passes `bytes` by address."""

    __slots__ = ("_code", "_kernel", "_prototype", "call")

    def __init__(self, kernel: Callable[[], Code], prototype: Callable[[int], Any]) -> None:
        self._kernel, self._prototype = kernel, prototype
        self._code: Code | None = None
        self.call: Callable[..., Any] = lambda *arguments: self.load()(*arguments)

    def load(self) -> Callable[..., Any]:
        """`call`, with no Python left in it."""
        if self._code is None:
            code = self._kernel()
            self.call, self._code = self._prototype(code.address), code
        return self.call


_loaded: dict[Hashable, tuple[weakref.ref[Code], Any]] = {}  # with the linker that owns its memory
_recent: deque[Code] = deque(maxlen=KEPT_KERNELS)
_this_thread = threading.local()


def generated(variant: Hashable, emit: Emit, arguments: int = 2) -> Code:
    """`variant` is all that the code depends on, and is told apart by its `repr`."""
    if code := _find(variant):
        return code
    _this_thread.count = generated_count() + 1
    return undisturbed(lambda: _find(variant) or _load(variant, emit, arguments))


def emitted(emit: Emit) -> Callable[..., Code]:
    """Declare a family of kernels. Its positional parameters pick a member, whose own are the keyword-only ones."""
    names, family = inspect.getfullargspec(emit).kwonlyargs, (emit.__module__, emit.__name__)

    def emit_member(variant: tuple[Hashable, ...], *integers: Integer) -> Integer | None:
        return emit(*variant, **dict(zip(names, integers)))

    @wraps(emit)
    def member(*variant: Hashable) -> Code:
        return _find(key := family + variant) or generated(key, partial(emit_member, variant), len(names))

    return member


def generated_count() -> int:
    """How many times this thread has waited for a kernel to be generated, or loaded from disk."""
    return getattr(_this_thread, "count", 0)


def _find(variant: Hashable) -> Code | None:
    entry = _loaded.get(variant)
    return entry[0]() if entry else None


def _load(variant: Hashable, emit: Emit, arguments: int) -> Code:
    for unused in [key for key, (code, _) in _loaded.items() if code() is None]:
        _loaded.pop(unused)[1].close()  # here, and not in a finaliser, which may interrupt LLVM
    name = f"emitted_{hashlib.sha256(repr(variant).encode()).hexdigest()[:32]}"
    if (machine_code := disk_cache.read(name)) is None:
        machine_code = _machine().emit_object(module_of(name, emit, arguments, _machine(), llvm.get_host_cpu_name()))
        disk_cache.write(name, machine_code)
    linker = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _new_machine())  # it takes over its machine
    linker.add_object_file(llvm.ObjectFileRef.from_data(machine_code))
    linker.finalize_object()
    _recent.append(code := Code(linker.get_function_address(name)))
    _loaded[variant] = weakref.ref(code), linker
    return code


def module_of(name: str, emit: Emit, arguments: int, machine: Any, tuned_for: str = "generic") -> Any:
    """It needs no optimiser: the IR is vector code already, and has its invariants outside its loops.

    The model that it is `tuned_for` decides the order of instructions, but not which ones it may use.
    """
    module = ir.Module()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    function = ir.Function(module, ir.FunctionType(I64, [I64] * arguments), name)
    function.attributes.add("nounwind")
    builder = ir.IRBuilder(function.append_basic_block())
    result = emit(*(Integer(builder, argument) for argument in function.args))
    builder.ret(I64(0) if result is None else result.value)
    return llvm.parse_assembly(str(module).replace("nounwind", f'nounwind "tune-cpu"="{tuned_for}"', 1))


def _new_machine() -> Any:
    initialize_llvm()
    triple, name, features = cpu_class()
    return llvm.Target.from_triple(triple).create_target_machine(name, features, codemodel="jitdefault", jit=True)


_machine = cache(_new_machine)
