"""Planning a gather: an expression gives the address of each element, or of each dense run, and a stage fetches it."""

from ...kernels.number_formats import INT64
from ...kernels.program import ALWAYS, TARGET
from ...kernels.stages.fetch import fetcher
from .axes import Axis, coalesce, volume
from .measures import typical
from .moves import Work, piece_for
from .plan import Plan, Tables
from .programs import ProgramWriter
from .route import SMALL_PASS, Route, Step
from .tasks import Task, arithmetic_bytes
from .tiles import cut, deciding_inputs, in_order_of, tile_extents

FAULT = 1
_BYTES_PER_FETCH = 16  # what finding an element costs, beyond its own bytes


class FetchTask(Task):
    """Its node is an address, or 0. Its outputs are the target, and a word that is set if an address was 0.

    The address is a sum, whose first term is the position in the source, apart from the axes that are indexed.
    """

    def planned(self, axes: list[Axis], in_place: bool) -> Plan:
        tables, element, first = Tables(), self.output_sizes[TARGET], 0
        if axes and axes[0].target == element and axes[0].strides[self.outputs :] == self._along_a_run():
            element, first = element * axes[0].size, 1
        outer = axes[first:]
        sides = {TARGET: typical(element)} | deciding_inputs(outer, self.itemsizes(self.nodes))
        extents = tile_extents(outer, sides, max(sides[TARGET], INT64.itemsize))
        tile, sweeps = cut(outer, extents, lambda _: True, first)
        route = Route(tables, tile, volume(outer) <= SMALL_PASS)
        route.bind(self.nodes, self.outputs)
        places = [route.operand(TARGET, is_written=True), *route.buffered(self.nodes), route.operand(FAULT)]
        line, *lines = coalesce(route.axes_of(places)) or [Axis(1, 0, 0, 0)]
        work = Work("fetch", fetcher(*piece_for(element)), lines, line.size, element, steps=line.strides)
        nbytes = typical(volume(outer)) * (2 * sides[TARGET] + _BYTES_PER_FETCH + arithmetic_bytes(self.nodes))
        sweeps, stripe = in_order_of(sweeps, TARGET)
        program = ProgramWriter(tables, len(axes), self, sweeps)
        return Plan(
            self.frame_codes, tables, [program.launch([*route.steps, Step(work, places, ALWAYS)], int(nbytes), stripe)]
        )

    def _along_a_run(self) -> tuple[int, ...]:
        """The inputs' strides on an axis that is dense in the source, and on which no index changes."""
        source = self.nodes[0].arguments[-1]
        while source.arguments:  # fusing gives the inputs new numbers
            source = source.arguments[0]
        return tuple([self.output_sizes[TARGET] * (input == source.detail) for input in range(len(self.codes))])
