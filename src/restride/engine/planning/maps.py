"""Planning a pass that writes one value for each element: a copy, a cast, a fill or any pointwise expression."""

from collections.abc import Mapping

from ...kernels.expressions.nodes import Node
from ...kernels.program import TARGET
from ...layout import memoised
from ...support.machine import CACHES
from .axes import Axis, dense_prefix, order_of, volume
from .measures import typical
from .plan import Plan, Tables
from .programs import ProgramWriter
from .route import SMALL_PASS, Route
from .tasks import Task, arithmetic_bytes
from .tiles import (
    RUN,
    SMALLEST_STREAMED_TILE,
    SMALLEST_TILE,
    cut,
    deciding_inputs,
    has_long_runs,
    in_order_of,
    tile_extents,
)

CACHED_BYTES = max(CACHES.values()) * 3 // 8
"""A larger target is streamed past the cache, which could not hold it beside a source and whatever else is in use."""


class MapTask(Task):
    """Its one node goes to its one output."""

    def planned(self, axes: list[Axis], in_place: bool) -> Plan:
        tables, (result,), inputs = Tables(), self.nodes, self.itemsizes(self.nodes)
        itemsize, items, only_moves = result.format.itemsize, typical(volume(axes)), result.name == "item"
        deciding = inputs if only_moves else deciding_inputs(axes, inputs) if items > SMALL_PASS else {}
        sides = {TARGET: itemsize} | deciding
        streams = self.streams if self.is_in_block else items * itemsize > CACHED_BYTES and not in_place
        smallest = SMALLEST_STREAMED_TILE if streams else SMALLEST_TILE
        extents = tile_extents(axes, sides, max([itemsize, *inputs.values()]), smallest)
        tile, sweeps = cut(axes, extents, lambda _: not in_place)
        leader = TARGET if only_moves or not deciding or len(axes) < 2 else _leader(tile, sides, streams)
        tile = [tile[index] for index in order_of(tile, leader)]
        route = Route(tables, tile, items <= SMALL_PASS, volume(dense_prefix(tile, leader, sides[leader])))
        route.bind(self.nodes, self.outputs)
        if only_moves:
            route.copy(route.operand(TARGET, is_written=True), route.places[result], itemsize, streams)
        else:
            route.compute(self.nodes, [route.operand(TARGET, is_written=True)], streams)
        sweeps, stripe = in_order_of(sweeps, next(iter(deciding), TARGET))
        nbytes = int(items * (sum(sides.values()) + arithmetic_bytes(self.nodes)))
        launch = ProgramWriter(tables, len(axes), self, sweeps).launch(route.steps, nbytes, stripe)
        return Plan(self.frame_codes, tables, [launch], [step.work.name for step in route.steps])


@memoised
def task_for(node: Node, codes: str) -> MapTask:
    """Of a map that is a step of another pass."""
    return MapTask((node,), (node.format.itemsize,), codes, False)


def _leader(tile: list[Axis], itemsizes: Mapping[int, int], streams: bool) -> int:
    """The operand in whose order to compute: the one that leaves the fewest bytes to be moved into that order.

    But short runs come from memory sooner through a move, which reads several at once.
    """

    ordered = {slot: [tile[index] for index in order_of(tile, slot)] for slot in itemsizes}

    def run(slot: int) -> int:
        return volume(dense_prefix(ordered[slot], slot, itemsizes[slot])) * itemsizes[slot]

    def moved_bytes(leader: int) -> int:
        return sum(size for slot, size in itemsizes.items() if not has_long_runs(ordered[leader], slot, size))

    return min((slot for slot in itemsizes if slot == TARGET or not streams or run(slot) > RUN), key=moved_bytes)
