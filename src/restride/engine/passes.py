"""Running a pass on tensors and numbers."""

from collections.abc import Sequence

from ..base import TensorBase
from ..storage import deferred
from . import deferral
from .deferral import Input
from .launching import Word, launch
from .planning.tasks import Pass


def run(pass_: Pass, words: list[Word], inputs: Sequence[Input], in_place: bool = False) -> None:
    """`words` has its geometry and its outputs. Any deferred inputs are fused in."""
    if deferred and any(isinstance(input, TensorBase) and deferral.is_deferred(input) for input in inputs):
        with deferral.resolved(pass_, inputs) as work:
            work.run(words[1:], in_place)
        return
    for input in inputs:
        if isinstance(input, TensorBase):
            words.append(input._storage._address + input._offset * input._dtype.itemsize)
        else:
            words.append(input)
    launch(pass_.plans[in_place] or pass_.plan(in_place), words, pass_.nbytes, pass_.task.is_copy)
