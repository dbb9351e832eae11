"""Stages that are generated as LLVM IR and skip Numba's front end, which would take eight times as long."""

import hashlib
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir

from . import cache as disk_cache
from .jit import codegen
from .simd import I64, Integer
from .undisturbed import undisturbed

Emit = Callable[[Integer, Integer], None]
"""Emits the body of `stage(record, slots)`."""

_addresses: dict[Hashable, int] = {}


def generated(variant: Hashable, emit: Emit) -> int:
    """The address of a stage. `variant` is all that its code depends on, and is told apart by its `repr`."""
    return _addresses.get(variant) or undisturbed(lambda: _link(variant, emit))


def generated_count() -> int:
    """How many stages this process has generated or loaded."""
    return len(_addresses)


def _link(variant: Hashable, emit: Emit) -> int:
    if variant not in _addresses:
        name = f"stage_{hashlib.sha256(repr(variant).encode()).hexdigest()[:32]}"
        if (code := disk_cache.read(codegen(), name)) is None:
            code = _machine().emit_object(module_of(name, emit, _machine()))
            disk_cache.write(codegen(), name, code)
        linker = _linker()
        linker.add_object_file(llvm.ObjectFileRef.from_data(code))
        linker.finalize_object()
        _addresses[variant] = linker.get_function_address(name)
    return _addresses[variant]


def module_of(name: str, emit: Emit, machine: Any) -> Any:
    """It needs no optimiser: the IR is vector code already, and has its invariants outside its loops."""
    module = ir.Module()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [I64, I64]), name)
    function.attributes.add("nounwind")
    builder = ir.IRBuilder(function.append_basic_block())
    emit(*(Integer(builder, argument) for argument in function.args))
    builder.ret_void()
    return llvm.parse_assembly(str(module))


def _new_machine() -> Any:
    triple, name, features = codegen().magic_tuple()
    return llvm.Target.from_triple(triple).create_target_machine(name, features, codemodel="jitdefault", jit=True)


_machine = cache(_new_machine)


@cache
def _linker() -> Any:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _new_machine())  # it takes over its machine
