"""A whole copy, planned and written out as a program for the `walk` kernel."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from ...kernels.addresses import address_of
from ...kernels.program import SCRATCH, SOURCE, TARGET, Header, Stage
from ...kernels.stages.convert import Conversion
from .axes import Axis, Table, face_forward, offsets, simplify, volume
from .route import Route, Step
from .tiles import tile_extents, tile_loops

CACHED_BYTES = 12 << 20  # a larger target is streamed past the cache
PREFETCHED_BYTES = 1 << 20  # a smaller copy is likely in the cache already


class Plan:
    """How to copy between operands with these axes, at any addresses."""

    __slots__ = ("_tables", "nbytes", "program", "scratch_bytes", "step_names", "tile_count")

    def __init__(self, axes: Iterable[Axis], conversion: Conversion) -> None:
        axes, starts = face_forward(axes)
        axes = simplify(axes)
        target_size, source_size = conversion.target.itemsize, conversion.source.itemsize
        factor_size = conversion.arithmetic.itemsize if conversion.scales or conversion.shifts else 0
        extents = tile_extents(axes, target_size, source_size, max(target_size, source_size, factor_size))
        tile = [axis.resized(extent) for axis, extent in zip(axes, extents) if extent > 1]
        route = Route(tile, starts, conversion, streams=volume(axes) * target_size > CACHED_BYTES)
        loops = tile_loops(axes, extents)

        self.nbytes = volume(axes) * (target_size + source_size)
        self.tile_count = math.prod([loop.steps for loop in loops])
        self.scratch_bytes = route.scratch_bytes
        self.step_names = [step.work.name for step in route.steps]
        self._tables: list[Table] = []
        stages = [self._stage(step) for step in route.steps]
        prefetches = self.nbytes > PREFETCHED_BYTES
        self.program = self._keep(Header(len(loops), self._keep(loops), len(stages), self._keep(stages), prefetches))

    @property
    def table_bytes(self) -> int:
        return sum([table.nbytes for table in self._tables])

    def _stage(self, step: Step) -> Stage:
        work, places = step
        starts = [place.start for place in places]
        starts[SOURCE] += work.source_start
        unused = 4 - len(places)
        slots = [place.slot for place in places] + [SCRATCH] * unused
        lines = [self._keep(offsets(work.lines, slot) + start) for slot, start in enumerate(starts)] + [0] * unused
        cells = self._keep(work.target_cells), self._keep(work.source_cells)
        head = work.kernel.address, places[TARGET].depends_on
        return Stage._make((*head, *slots, volume(work.lines), *lines, work.width, work.height, *cells))

    def _keep(self, integers: Table | Sequence[int] | Sequence[Sequence[int]]) -> int:
        """The address of a table that lives as long as this plan."""
        self._tables.append(table := np.asarray(integers, np.int64).ravel())
        return int(address_of.run(table.view(np.uint8)))
