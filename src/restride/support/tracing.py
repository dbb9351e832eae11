"""The hook through which passes over memory are reported."""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from time import perf_counter
from typing import NamedTuple

from .errors import public_call


class Origin(NamedTuple):
    """A public operation, and the line that called it."""

    operation: str
    filename: str
    lineno: int


class Event(NamedTuple):
    """A pass. Under `compile` it may do the work of earlier `steps`, and if it had been put off, it has a `cause`.

    One that runs several `phases` on each block of rows lists the steps of each.
    """

    nbytes: int
    seconds: float
    is_copy: bool
    steps: tuple[Origin, ...]
    cause: str
    phases: tuple[tuple[Origin, ...], ...]


Listener = Callable[[Event], None]
"""Called on the thread that asked for the pass, right after it."""

listeners: ContextVar[tuple[Listener, ...]] = ContextVar("restride.listeners", default=())
current_listeners = listeners.get


def origin() -> Origin:
    operation, caller = public_call(sys._getframe(1))
    return Origin(operation, caller.f_code.co_filename, caller.f_lineno)


def report(
    nbytes: int,
    start: float,
    is_copy: bool = True,
    steps: tuple[Origin, ...] = (),
    cause: str = "",
    phases: tuple[tuple[Origin, ...], ...] = (),
) -> None:
    """Tell the listeners of a pass that has just written so many bytes, and began when `perf_counter` gave `start`."""
    for listener in current_listeners():
        listener(Event(nbytes, perf_counter() - start, is_copy, steps, cause, phases))
