"""Planning a gather: an expression gives the address of each element, or of each dense run, and a stage fetches it."""

from dataclasses import dataclass

from ...kernels.number_formats import INT64
from ...kernels.program import TARGET
from ...kernels.stages.fetch import fetcher
from ...kernels.walk import walk
from .axes import Axis, fuse, simplify, volume
from .moves import Work
from .plan import Launch, Plan, Task, arithmetic_bytes, tile_count
from .route import Route, Step
from .tiles import Region, deciding_inputs, tile_extents, tile_loops

FAULT = 1
_BYTES_PER_FETCH = 16  # what finding an element costs, beyond its own bytes


@dataclass(frozen=True, eq=False)
class FetchTask(Task):
    """Its node is an address, or 0. Its outputs are the target, and a word that is set if an address was 0.

    Its first input is the position in the source, apart from the axes that are indexed.
    """

    itemsize: int

    def planned(self, in_place: bool) -> Plan:
        plan, axes, element = Plan(self.outputs, self.codes), simplify(self.axes), self.itemsize
        if (
            axes
            and axes[0].target == axes[0].strides[self.outputs] == element
            and not any(axes[0].strides[self.outputs + 1 :])
        ):
            element *= axes.pop(0).size
        sides = {TARGET: element} | deciding_inputs(axes, self.itemsizes(self.nodes))
        extents = tile_extents(axes, sides, max(element, INT64.itemsize))
        region = Region(axes, [0] * (self.outputs + len(self.codes)), extents)
        route = Route(region.tile, region)
        route.bind(self.nodes, self.outputs)
        places = [route.operand(TARGET, is_written=True), *route.buffered(self.nodes), route.operand(FAULT)]
        tile = map(Axis, [axis.size for axis in region.tile], *[place.strides for place in places])
        line, *lines = fuse(tile) or [Axis(1, 0, 0, 0)]
        work = Work("fetch", fetcher(element), lines, line.size, element, steps=line.strides)
        route.steps.append(Step(work, places))
        sweeps = tile_loops(axes, extents, TARGET)
        nbytes = int(volume(axes) * (2 * element + _BYTES_PER_FETCH + arithmetic_bytes(self.nodes)))
        plan.launches.append(Launch(walk, plan.program(route, sweeps, nbytes), tile_count(sweeps), nbytes))
        return plan
