"""What the traces share: hearing of each pass, and the cells of their tables."""

import os
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..ops.creation import construct
from ..ops.rules import scalars
from ..support.tracing import Event, Origin, current_listeners, listeners, origin

_FROM_PYTHON_NUMBERS = {scalars.scalar.__code__, construct._from_nested.__code__}
"""These cast numbers, such as the 0 of `pad`, on their way into a tensor. That is no pass over a tensor."""


@contextmanager
def listening(record: Callable[[Event, Origin], None]) -> Iterator[None]:
    """Call `record` with each pass and the operation that asked for it, which is its last step if it was put off."""
    is_open = True

    def listener(event: Event) -> None:
        calls = (frame.f_code for frame, _line in traceback.walk_stack(sys._getframe(1)))
        # A task started in the block inherits the listener, and may outlive the block.
        if is_open and _FROM_PYTHON_NUMBERS.isdisjoint(calls):
            if event.cause and event.steps:
                record(event._replace(steps=event.steps[:-1]), event.steps[-1])
            else:
                record(event, origin())

    listeners.set((*current_listeners(), listener))
    try:
        yield
    finally:
        is_open = False
        # Not `reset`: blocks in generators can end in any order.
        listeners.set(tuple(other for other in current_listeners() if other is not listener))


def totals(records: Sequence[Any]) -> list[str]:
    """The milliseconds, the bytes and the count."""
    seconds, nbytes = sum(record.seconds for record in records), sum(record.nbytes for record in records)
    return [f"{1000 * seconds:,.3f}", f"{nbytes:,}", f"{len(records):,}"]


def line_of(filename: str, lineno: int) -> str:
    return f"{filename.removeprefix(os.getcwd() + os.sep)}:{lineno}"
