"""Work that must not be entered twice, such as compiling, kept away from signal handlers and finalisers.

Python runs both between any two bytecodes, and either may use a tensor. A lock cannot help, since they run on the
thread that holds it. But handlers run only on the main thread, and finalisers of cycles only in the collector.
"""

import _thread
import gc
import os
import queue
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from numba.core.compiler_lock import global_compiler_lock

Result = TypeVar("Result")

if hasattr(os, "register_at_fork"):
    # A child forked while another thread compiles would inherit a lock that nobody releases.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def undisturbed(work: Callable[[], Result]) -> Result:
    """`work()`, under Numba's compiler lock, on a thread of its own and with the collector paused."""
    if global_compiler_lock.is_locked():  # by this thread, so another would wait for ever
        return work()
    outcomes: queue.SimpleQueue[tuple[Any, BaseException | None]] = queue.SimpleQueue()

    def report() -> None:
        try:
            outcomes.put((_exclusively(work), None))
        except BaseException as error:
            outcomes.put((None, error))

    if sys.is_finalizing():  # a new thread would never run
        return _exclusively(work)
    try:
        _thread.start_new_thread(report, ())  # `threading` has locks of its own that a handler could find taken
    except RuntimeError:  # past the system's limit on threads
        return _exclusively(work)
    result, error = outcomes.get()
    if error is not None:
        raise error
    return result  # type: ignore[no-any-return]


def _exclusively(work: Callable[[], Result]) -> Result:
    with global_compiler_lock:
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return work()
        finally:
            if was_collecting:
                gc.enable()
