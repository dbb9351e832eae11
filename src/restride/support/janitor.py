"""A thread that gives back what has lain idle. It lives only while there is something to give back."""

import _thread
import os
import sys
import time
from collections.abc import Callable

IDLE_SECONDS = 2.0  # several times what it costs to fill a whole pool with new pages


class Janitor:
    """Calls `chore(since)` for what has been idle since that moment of `now`, one or two periods after each `remind`.

    Finalisers use it, on any thread and while the interpreter takes modules apart. So it waits for no lock, and what
    they call reads no global.
    """

    now, _is_exiting = staticmethod(time.monotonic), staticmethod(sys.is_finalizing)

    def __init__(self, chore: Callable[[float], None]) -> None:
        self._chore = chore
        self._forget_thread()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget_thread)

    def _forget_thread(self) -> None:
        self._on_duty, self._is_reminded = _thread.allocate_lock(), False

    def remind(self) -> None:
        """Call this once something has become idle."""
        self._is_reminded = True
        if not self._is_exiting() and self._on_duty.acquire(blocking=False):
            try:
                _thread.start_new_thread(self._serve, ())  # `threading` has locks that a finaliser could find taken
            except RuntimeError:  # past the system's limit on threads
                self._on_duty.release()

    def _serve(self) -> None:
        try:
            while self._is_reminded:
                self._is_reminded, since = False, self.now()
                time.sleep(IDLE_SECONDS)
                self._chore(since)
        finally:
            self._on_duty.release()
        if self._is_reminded:  # as this thread was leaving
            self.remind()
