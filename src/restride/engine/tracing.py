"""The hook through which the engine reports its copies."""

from collections.abc import Callable
from contextvars import ContextVar

Listener = Callable[[int, float], None]
"""Told the bytes written and the seconds taken, on the thread that asked for the copy, right after it."""

listeners: ContextVar[tuple[Listener, ...]] = ContextVar("restride.listeners", default=())
