"""A bound on memoised plans by size, as well as by number: the tables of a resize can be larger than its data."""

from collections.abc import Callable
from typing import Any

MOST_PLANNED_BYTES = 32 << 20


class TableBudget:
    """Empties some `memos` whenever the tables of the plans that they have made add up to too much."""

    def __init__(self, *memos: Callable[..., Any]) -> None:
        self._memos, self._spent = memos, 0

    def spend(self, nbytes: int) -> None:
        self._spent += nbytes
        if self._spent > MOST_PLANNED_BYTES:
            for memo in self._memos:
                memo.cache_clear()  # type: ignore[attr-defined]
            self._spent = 0
