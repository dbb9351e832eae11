"""Resizing by separable windows. What the windows are is the caller's business."""

from .launch import resample
from .windows import Windows

__all__ = ["Windows", "resample"]
