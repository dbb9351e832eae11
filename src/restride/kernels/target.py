"""Numba's CPU target, cut down to integers and compiling for a class of CPU. Users' own functions never see it.

The whole target takes half a second to start: it loads NumPy's functions, containers, SciPy's BLAS and an allocator.
"""

import re
from functools import cached_property, partial
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core import codegen, compiler, cpu, registry, target_extension, typing

from .cpu import cpu_class

NAME = "restride"
_IDLE_PASSES = "Inline|Literal|Rewrite|Prune|WithLifting|MakeFunction|SSA|StripPhis"


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    """Without the passes for closures, arrays, literals and inlining."""

    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.passes = [entry for entry in passes.passes if not re.search(_IDLE_PASSES, entry[0].__name__)]
        return [passes]


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """One light round of optimisation in place of three. The vector code is written by hand."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = str(self.codegen.target_data)

    def _optimize_final_module(self) -> None:
        options = llvm.create_pipeline_tuning_options(speed_level=1)
        options.loop_unrolling = options.loop_vectorization = options.slp_vectorization = False
        builder = llvm.create_pass_builder(self.codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class _Codegen(codegen.JITCPUCodegen):  # type: ignore[misc]
    _library_class = _Library

    def _get_host_cpu_name(self) -> str:
        return cpu_class().name

    def _get_host_cpu_features(self) -> str:
        return cpu_class().features


class _Context(cpu.CPUContext):  # type: ignore[misc]
    def init(self) -> None:
        super().init()
        self._internal_codegen = _Codegen(NAME)

    def load_additional_registries(self) -> None:
        from numba.cpython import builtins, iterators, numbers, rangeobj, tupleobj  # noqa: F401

    def post_lowering(self, _module: Any, _library: Any) -> None:
        """Kernels never allocate, so no runtime is linked."""


class _Descriptor(registry.CPUTarget):  # type: ignore[misc]
    typing_context = cached_property(lambda _self: typing.BaseContext())
    target_context = cached_property(lambda self: _Context(self.typing_context, NAME))


class _Dispatcher(registry.CPUDispatcher):  # type: ignore[misc]
    targetdescr = _Descriptor(NAME)


class _Target(target_extension.CPU):  # type: ignore[misc]
    pass


target_extension.target_registry[NAME] = _Target
target_extension.dispatcher_registry[_Target] = _Dispatcher
target_extension.jit_registry[_Target] = partial(numba.jit, _target=NAME)
