"""Which kernels resize a dtype."""

from functools import cache
from typing import NamedTuple

from ...kernels.jit import Kernel
from ...kernels.number_formats import Format
from ...kernels.resample import blending, picking
from ...kernels.resample.blending import Blend
from ...kernels.resample.halving import halve_row
from ...kernels.resample.sweep import fill_ring, sweep
from ...kernels.resample.turning import band_rows, gatherer, scatterer


class Passes(NamedTuple):
    format: Format
    working: Format | None
    gather: Kernel
    across: Kernel
    scatter: Kernel
    down_rows: Kernel
    down_planes: Kernel | None = None
    halve: Kernel | None = None


@cache
def passes_for(format: Format, working: Format | None, is_volume: bool) -> Passes:
    """All the kernels that a dtype needs at any size, so that no size ever waits for the compiler."""
    size = format.itemsize
    gather, scatter = gatherer(size), scatterer((working or format).itemsize, band_rows(size))
    if working is None:
        passes = Passes(format, None, gather, picking.across(size), scatter, picking.down(size))
    else:
        # Items are in the working format from the first blend to the last.
        across, last = blending.across(Blend(working, working, format)), blending.down(Blend(format, working, working))
        rows, planes = (blending.down(Blend(working, working, working)), last) if is_volume else (last, None)
        halve = None if working.mantissa else halve_row
        passes = Passes(format, working, gather, across, scatter, rows, planes, halve)
    for kernel in sweep, fill_ring, *passes:
        if isinstance(kernel, Kernel):
            kernel.compiled()
    return passes
