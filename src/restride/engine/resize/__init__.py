"""Resizing by separable windows. What the windows are is the caller's business."""

from .launch import resized
from .windows import Ruler, Windows, parts_of

__all__ = ["Ruler", "Windows", "parts_of", "resized"]
