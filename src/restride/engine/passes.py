"""Running a pass on tensors and numbers."""

from collections.abc import Sequence
from typing import Any

from ..base import TensorBase
from ..storage import deferred
from ..support.tracing import current_listeners
from . import deferral
from .launching import launch
from .pending import is_deferred
from .planning.tasks import Pass


def run(pass_: Pass, output: int, inputs: Sequence[Any], in_place: bool = False, more: Sequence[int] = ()) -> None:
    """Write at the address `output`, and at any `more`. Deferred inputs are fused in."""
    if deferred and any(isinstance(input, TensorBase) and is_deferred(input) for input in inputs):
        deferral.run_now(deferral.Call(pass_, inputs, more=more), output, in_place)
        return
    plan = pass_.plans[in_place] or pass_.plan(in_place)
    if (run_alone := plan.run_alone) and not more and (count := len(inputs)) <= 2 and not current_listeners():
        # The quick way in. For a small tensor, a loop and a list would take longer than all of the kernel.
        if isinstance(first := inputs[0], TensorBase):
            first = first._storage._address + first._offset * first._dtype.itemsize
        pack = plan.pack
        if count == 1:
            run_alone(pack(plan.job, pass_.geometry, output, first))
            return
        if isinstance(second := inputs[1], TensorBase):
            second = second._storage._address + second._offset * second._dtype.itemsize
        run_alone(pack(plan.job, pass_.geometry, output, first, second))
        return
    words = [pass_.geometry, output, *more]
    for input in inputs:
        is_tensor = isinstance(input, TensorBase)
        words.append(input._storage._address + input._offset * input._dtype.itemsize if is_tensor else input)
    launch(plan, words, pass_.nbytes, pass_.task.is_copy)
