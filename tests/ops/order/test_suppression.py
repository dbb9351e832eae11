"""`make test-libraries` compares `nms` with torchvision's own."""

import pytest

import restride
from restride.ops.order.suppression import nms

BOXES = restride.tensor([[0.0, 0, 4, 4], [0, 0, 4, 2], [0, 1, 4, 2], [9, 9, 9, 9], [9, 9, 9, 9]])


@pytest.mark.parametrize(
    ("scores", "threshold", "kept"),
    [
        ([5, 4, 3, 2, 1], 0.5, [0, 1, 2, 3, 4]),  # an overlap of just the threshold stays, and so do empty boxes
        ([5, 4, 3, 2, 1], 0.4, [0, 2, 3, 4]),  # a box that was dropped drops no other
        ([4, 5, 3, 6, 7], 0.4, [4, 3, 1]),
        ([1, 1, 1, 1, 1], 0.2, [0, 3, 4]),
    ],
)
def test_the_best_boxes_stay(scores, threshold, kept):
    assert nms(BOXES, restride.tensor(scores).float(), threshold).tolist() == kept


def test_no_boxes_give_no_indices():
    assert (kept := nms(BOXES[:0], BOXES[:0, 0], 0.5)).shape == (0,)
    assert kept.dtype is restride.int64


@pytest.mark.parametrize(
    ("boxes", "scores"), [(BOXES[:, :3], BOXES[:, 0]), (BOXES, BOXES[0]), (BOXES, BOXES[:, 0].double())]
)
def test_bad_operands_are_refused(boxes, scores):
    with pytest.raises(RuntimeError, match="nms: expected"):
        nms(boxes, scores, 0.5)
