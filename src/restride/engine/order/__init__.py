"""Sorting, selecting, grouping and searching in dense lines."""

from .grouping import grouped, mode_places, sort_rows
from .ranking import ranked
from .searching import search, tally, translate

__all__ = ["grouped", "mode_places", "ranked", "search", "sort_rows", "tally", "translate"]
