"""What maps, reductions and gathers share: running their task on tensors and numbers."""

import math
from collections.abc import Callable, Sequence

from ..base import TensorBase
from ..kernels.addresses import BYTES_HEADER
from ..kernels.walk import STACK_SCRATCH
from ..storage import deferred
from ..tracing import listeners
from . import deferral
from .deferral import Input
from .launching import Word, best_plan, launch
from .planning import sketches
from .planning.plan import Plan, Task
from .planning.sketches import Sketch

_SMALL_TABLES = 8192  # bytes; the plans that passes keep escape the bound on all plans' tables


class PreparedPass:
    """A task that writes `nbytes`. For small tensors, the Python around a kernel is the whole cost. So a pass begins
    with a sketch and makes no `Task` until it is due a plan, and a plan that is one call of one kernel is kept here,
    and called directly.
    """

    __slots__ = ("_allowance", "_is_copy", "_made_task", "_nbytes", "_sketch", "direct")

    def __init__(self, nbytes: int, is_copy: bool) -> None:
        self._nbytes, self._is_copy = nbytes, is_copy
        self._made_task: Task | None = None
        self._sketch: Sketch | None = None
        self._allowance: float = sketches.PLANNING
        self.direct: tuple[Callable[..., None], int, Plan] | None = None

    def _make_task(self) -> Task:
        raise NotImplementedError

    def _make_sketch(self) -> Sketch | None:
        return None

    @property
    def _task(self) -> Task:
        task = self._made_task = self._made_task or self._make_task()
        return task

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
        if self._allowance > 0:
            self._sketch = self._sketch or self._make_sketch()
            sketched, width, waste = self._sketch or (None, 0, math.inf)
            self._allowance -= waste
            if sketched and self._allowance > 0:
                launch(sketched, [*words, width], self._nbytes, self._is_copy)
                return
        plan = best_plan(self._task, in_place)
        first, *others = plan.launches
        is_light = plan.scratch_bytes <= STACK_SCRATCH and plan.table_bytes <= _SMALL_TABLES
        # One tile overlaps no other, so the plan is right whether or not it is run in place.
        if first.units == 1 and is_light and not others and not plan.wanted:
            self.direct = first.kernel.compiled(), first.program, plan
        launch(plan, words, self._nbytes, self._is_copy)
