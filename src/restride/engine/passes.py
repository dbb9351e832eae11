"""What maps, reductions and gathers share: running their task on tensors and numbers."""

from collections.abc import Callable, Sequence

from ..base import TensorBase
from ..kernels.addresses import BYTES_HEADER
from ..kernels.walk import STACK_SCRATCH
from ..storage import deferred
from ..tracing import listeners
from . import deferral
from .deferral import Input
from .launching import Word, launch, plan_of
from .planning.plan import Plan, Task

_SMALL_TABLES = 8192  # bytes; the plans that passes keep escape the bound on all plans' tables


class PreparedPass:
    """A task that writes `nbytes`. For small tensors, the Python around a kernel is the whole cost, so a plan that is
    one call of one kernel is kept here, and called directly.
    """

    __slots__ = ("_is_copy", "_nbytes", "_task", "direct")

    def __init__(self, task: Task, nbytes: int, is_copy: bool) -> None:
        self._task, self._nbytes, self._is_copy = task, nbytes, is_copy
        self.direct: tuple[Callable[..., None], int, Plan] | None = None

    def _run(self, words: list[Word], inputs: Sequence[Input], in_place: bool = False) -> None:
        """The outputs have these `words`. Any deferred inputs are fused in."""
        if deferred and any(isinstance(input, TensorBase) and deferral.is_deferred(input) for input in inputs):
            with deferral.resolved(self._task, inputs) as work:
                work.run(words, self._nbytes, self._is_copy, in_place)
            return
        for input in inputs:
            if isinstance(input, TensorBase):
                words.append(input._storage._address + input._offset * input._dtype.itemsize)
            else:
                words.append(input)
        if self.direct and not listeners.get():
            kernel, program, plan = self.direct
            frame = plan.pack(*words)
            kernel(program, id(frame) + BYTES_HEADER, 0, 0, 1)
            return
        plan = plan_of(self._task, in_place)
        first, *others = plan.launches
        # One tile overlaps no other, so the plan is right whether or not it is run in place.
        if (
            first.units == 1
            and not others
            and plan.scratch_bytes <= STACK_SCRATCH
            and plan.table_bytes <= _SMALL_TABLES
        ):
            self.direct = first.kernel.compiled(), first.program, plan
        launch(plan, words, self._nbytes, self._is_copy)
