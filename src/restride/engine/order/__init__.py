"""Sorting, selecting, grouping and searching in dense lines."""

from .grouping import find_modes, grouped, sort_rows
from .ranking import is_long, ranked
from .searching import search, tally, translate

__all__ = ["find_modes", "grouped", "is_long", "ranked", "search", "sort_rows", "tally", "translate"]
