"""The stretches of a program within which results wait."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from typing import Concatenate, ParamSpec, TypeVar

from ..base import T
from ..kernels.native import generated_count
from ..storage import UntypedStorage, deferred, deferred_storages
from .deferral import may_change
from .pending import LostStorage, Scope, compute, scopes
from .restraint import Restraint

FEWEST_FUSED_ITEMS = 1 << 22  # the steps of a smaller operation leave their results in the last cache, and start sooner

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def fused(definition: Callable[Concatenate[T, Parameters], Result]) -> Callable[Concatenate[T, Parameters], Result]:
    """An operation of several steps, which runs as if compiled when its first tensor is large."""

    @functools.wraps(definition)
    def operation(input: T, /, *arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        if input._layout.numel < FEWEST_FUSED_ITEMS or (threading.get_ident() in scopes and not may_change(input)):
            return definition(input, *arguments, **keywords)
        with deferring(True, Restraint(), "the operation ended"):
            return definition(input, *arguments, **keywords)

    return operation


@contextlib.contextmanager
def deferring(assume_unchanged: bool, restraint: Restraint, end: str = "the function ended") -> Iterator[None]:
    """Defer this thread's large maps, and at the end compute those that are still alive.

    A block within another is part of it, unless it makes a promise that ends with it.
    """
    thread = threading.get_ident()
    outer = scopes.get(thread)
    if outer.assumes_unchanged >= assume_unchanged if outer else restraint.is_resting:
        yield
        return
    scope = Scope(assume_unchanged, outer)
    try:
        scopes[thread] = scope
        yield
    finally:
        _enter(thread, outer)
        failure = _settle(scope, end)
        restraint.note_call(generated_count() - scope.kernels_at_entry)
    if failure:  # the function's own exception comes first
        raise failure


@contextlib.contextmanager
def eagerly() -> Iterator[None]:
    """Compute what this thread has put off, and put nothing off during the block."""
    thread = threading.get_ident()
    scope = innermost = scopes.get(thread)
    try:
        _enter(thread, None)
        while scope:
            for storage in _waiting_in(scope):
                compute(storage, "a function with compiling disabled was called")
            scope = scope.outer
        yield
    finally:
        _enter(thread, innermost)


def _enter(thread: int, scope: Scope | None) -> None:
    if scope:
        scopes[thread] = scope
    else:
        scopes.pop(thread, None)


def _waiting_in(scope: Scope) -> Iterator[UntypedStorage]:
    return (storage for storage in deferred_storages() if storage._pending.scope is scope)


def _settle(scope: Scope, cause: str) -> Exception | None:
    """Leave nothing of the scope waiting. Returns the first failure."""
    failure = None
    for storage in _waiting_in(scope):
        try:
            compute(storage, cause, _waiting_in(scope))
        except Exception as error:
            failure = failure or error
            with storage._pending.lock:
                deferred.pop(id(storage), None)
                storage._pending.value, storage._pending.failure = None, str(error)
                storage.__class__ = LostStorage
    return failure
