"""How `@njit` kernels use emitted code, and reach memory by its address."""

import inspect
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .simd import I64, Integer


def emitter(emit: Callable[..., Any], result: Any = Integer) -> Callable[..., Any]:
    """Make `emit(*integers)` callable from kernels. It runs at compile time, on `Integer`s.

    It returns nothing, an `Integer` or a named tuple of them, as its annotation says, or else `result`.
    """
    names, result = list(inspect.signature(emit).parameters), emit.__annotations__.get("return", result)
    fields = getattr(result, "_fields", ())
    kind = types.NamedUniTuple(types.int64, len(fields), result) if fields else types.int64 if result else types.void

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        own = ir.IRBuilder(builder.block)  # a builder keeps its variables in scope
        value = emit(*(Integer(own, argument) for argument in arguments))
        builder.position_at_end(own.block)
        if fields:
            return context.make_tuple(builder, kind, [field.value for field in value])
        return value.value if result else context.get_dummy_value()

    def declare(_context: Any, *_arguments: Any) -> Any:
        return kind(*[types.int64] * len(names)), generate

    declare.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in ("_context", *names)]
    )
    return intrinsic(declare)  # type: ignore[no-any-return]


def reader(record: Any) -> Callable[..., Any]:
    """`Integer.record` for kernels."""
    return emitter(lambda table, index: table.record(record, index), record)


@intrinsic  # type: ignore[untyped-decorator]
def integers_at(_context: Any, address: Any) -> Any:
    """A table that can be indexed."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], I64.as_pointer())

    return types.CPointer(types.int64)(types.int64), generate
