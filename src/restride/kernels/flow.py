"""Loops and branches for code that is being emitted, written as Python's own.

    total = Variable(count.like(0))
    for index in loop(count):            # the body runs once, now, and is emitted inside a loop
        with when(table.entry(index) > 0):
            total.value += index

Only a `Variable` carries a value out of a body, or to its next turn. Python's `break` and `return` cannot leave one.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Generic, TypeVar

from llvmlite import ir

from .simd import I32, Integer, Lanes

Value = TypeVar("Value", Integer, Lanes)


class Variable(Generic[Value]):
    """A `value` that may be set anew within a loop or a branch."""

    def __init__(self, value: Value) -> None:
        self.value: Value = value
        _variables(value.builder).append(self)


def _variables(builder: Any) -> list[Variable[Any]]:
    """Those that are in scope."""
    return vars(builder).setdefault("variables", [])  # type: ignore[no-any-return]


def loop(stop: Integer, step: Integer | int = 1, *, start: Integer | int = 0) -> Iterator[Integer]:
    """`range(start, stop, step)`, for a positive step."""
    index = Variable(stop.like(start))
    for _ in loop_while(lambda: index.value < stop, stop):
        yield index.value
        index.value += step
    _variables(stop.builder).remove(index)


def unrolled(stop: Integer, times: int) -> Iterator[Integer]:
    """`loop(stop)`, whose body is emitted so many times for each turn, and once more for what is left."""
    whole = stop - stop % times
    for first in loop(whole, times):
        yield from (first + index for index in range(times))
    if times > 1:
        yield from loop(stop, start=whole)


def loop_while(holds: Callable[[], Integer], anchor: Integer) -> Iterator[None]:
    """`anchor` is any value of the same function."""
    builder = anchor.builder
    with when(holds()):  # the test then goes at the bottom, which saves a jump on each turn
        variables, before = _variables(builder).copy(), builder.block
        top, after = builder.append_basic_block(), builder.append_basic_block()
        builder.branch(top)
        builder.position_at_end(top)
        merged = [_merged([(variable.value, before)]) for variable in variables]
        _restore(builder, variables, merged)
        yield
        goes_on = holds().is_true()
        for variable, value in zip(variables, merged):
            value.value.add_incoming(variable.value.value, builder.block)
        builder.cbranch(goes_on, top, after).set_metadata("llvm.loop", _rolled(builder.module))
        builder.position_at_end(after)


def cases(condition: Integer, is_usual: bool = False) -> Iterator[bool]:
    """`for holds in cases(condition):` emits its body twice, as the two sides of a branch."""
    builder = condition.builder
    variables = _variables(builder).copy()
    earlier, outcomes = [variable.value for variable in variables], []
    then, otherwise, after = (builder.append_basic_block() for _ in range(3))
    branch = builder.cbranch(condition.is_true(), then, otherwise)
    if is_usual:
        branch.set_weights([99, 1])
    for block in then, otherwise:
        builder.position_at_end(block)
        _restore(builder, variables, earlier)
        yield block is then
        outcomes.append([(variable.value, builder.block) for variable in variables])
        builder.branch(after)
    builder.position_at_end(after)
    _restore(builder, variables, [ways[0][0] if ways[0][0] is ways[1][0] else _merged(ways) for ways in zip(*outcomes)])


@contextmanager
def when(condition: Integer) -> Iterator[None]:
    for holds in cases(condition):
        if holds:
            yield


def _merged(ways: Any) -> Any:
    """The value that came by whichever way was taken. A way is a value and the block that it comes from."""
    model = ways[0][0]
    phi = model.builder.phi(model.value.type)
    for value, block in ways:
        phi.add_incoming(value.value, block)
    return replace(model, value=phi)


def _restore(builder: Any, variables: list[Variable[Any]], values: list[Any]) -> None:
    _variables(builder)[:] = variables
    for variable, value in zip(variables, values):
        variable.value = value


def _rolled(module: Any) -> Any:
    """The mark of a loop that LLVM must leave as it is: unrolling a short one only adds branches and compile time."""
    mark = ir.MDValue(module, [], name=str(len(module.metadata)))
    mark.operands = (
        mark,
        module.add_metadata(["llvm.loop.unroll.disable"]),
        module.add_metadata(["llvm.loop.isvectorized", I32(1)]),
    )
    return mark
