"""Non-maximum suppression of boxes."""

import numpy as np

from ... import dtypes
from ...base import T, layout_of
from ...interop.numpy_views import adopt, as_array
from ...support.errors import refusal
from ..values.numpy_arithmetic import quietly
from .sorting import argsort


def nms(boxes: T, scores: T, iou_threshold: float) -> T:
    """The indices of the boxes, from the best score down, that overlap no better kept one by more than the threshold.

    A box is `(x1, y1, x2, y2)`, and an overlap is the area of an intersection over that of the union.
    """
    shape = layout_of(boxes).shape
    if len(shape) != 2 or shape[1] != 4 or layout_of(scores).shape != shape[:1]:
        raise refusal(RuntimeError, f"expected shapes (n, 4) and (n,), got {shape} and {layout_of(scores).shape}")
    if boxes._dtype not in (dtypes.float32, dtypes.float64) or scores._dtype is not boxes._dtype:
        raise refusal(RuntimeError, f"expected float32 or float64 for both, got {boxes._dtype} and {scores._dtype}")
    left = as_array(argsort(scores, dim=0, descending=True, stable=True))
    corners, kept = as_array(boxes).T.take(left, axis=1), []
    with quietly():  # two empty boxes overlap by NaN, and both stay
        areas = (corners[2] - corners[0]) * (corners[3] - corners[1])
        while len(left):
            kept.append(left[0])
            best, corners = corners[:, :1], corners[:, 1:]
            width, height = np.fmax(np.minimum(corners[2:], best[2:]) - np.maximum(corners[:2], best[:2]), 0)
            shared = width * height
            stays = ~(shared / (areas[0] + areas[1:] - shared) > np.float64(iou_threshold))
            left, corners, areas = left[1:][stays], corners.compress(stays, axis=1), areas[1:][stays]
    return adopt(type(boxes), np.array(kept, np.int64))
