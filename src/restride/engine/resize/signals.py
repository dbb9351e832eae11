"""The launch of a resize of long signals, which needs no tables."""

import math
from fractions import Fraction

from ...base import TensorBase, address
from ...kernels.number_formats import Format
from ...kernels.resize.signals import STRETCH, Signals, stepper
from ..launching import launch
from ..planning.plan import Launch, Plan, Tables
from .windows import Ruler

_SAMPLE_COST = 16  # a sample takes about as long as copying so many bytes


def resize_signals(target: TensorBase, source: TensorBase, working: Format | None, ruler: Ruler) -> None:
    """Both have three axes."""
    (batch, channels, old), new, format = source._layout.shape, target._layout.shape[2], source._dtype._format
    unit = math.lcm(ruler.start.denominator, ruler.step.denominator)
    lengths = ruler.start, ruler.step, min(ruler.step * STRETCH, Fraction(old))
    places = [part for length in lengths for part in divmod(int(length * unit), unit)]
    strides = [
        stride * format.itemsize if size > 1 else 0
        for layout in (source._layout, target._layout)
        for size, stride in zip(layout.shape, layout.strides)
    ]
    tables, tasks = Tables(), batch * channels * -(-new // STRETCH)
    kernel = tables.keep_kernel(stepper(ruler.taking, format, working or format))
    program = tables.keep(Signals._make((old, new, unit, *places, channels, *strides)))
    cost = target._layout.numel * _SAMPLE_COST + source.nbytes * (ruler.taking == "mean")
    plan = Plan("qq", tables, [Launch(kernel, program, tasks, cost)])
    launch(plan, [address(target), address(source)], target.nbytes, False)
