"""Sorting, selecting and searching in dense lines."""

from .ranking import ranked

__all__ = ["ranked"]
