"""Planning a pass that writes one value for each element: a copy, a cast, a fill or any pointwise expression."""

from collections.abc import Mapping

from ...kernels.program import TARGET
from ...kernels.walk import walk
from ...machine import CACHES
from .axes import Axis, dense_prefix, face_forward, order_of, simplify, volume
from .plan import Launch, Plan, Task, arithmetic_bytes, tile_count
from .route import SMALL_PASS, Route
from .tiles import (
    RUN,
    SMALLEST_STREAMED_TILE,
    SMALLEST_TILE,
    Region,
    deciding_inputs,
    has_long_runs,
    tile_extents,
    tile_loops,
)

CACHED_BYTES = max(CACHES.values()) * 3 // 8
"""A larger target is streamed past the cache, which could not hold it beside a source and whatever else is in use."""


class MapTask(Task):
    """Its one node goes to its one output."""

    def planned(self, in_place: bool) -> Plan:
        plan, (result,) = Plan(self.outputs, self.codes), self.nodes
        axes, starts = face_forward(self.axes, self.outputs + len(self.codes))
        axes, inputs, itemsize = simplify(axes), self.itemsizes(self.nodes), result.format.itemsize
        is_copy = result.name == "item"
        deciding = inputs if is_copy else deciding_inputs(axes, inputs) if volume(axes) > SMALL_PASS else {}
        sides = {TARGET: itemsize} | deciding
        streams = volume(axes) * itemsize > CACHED_BYTES and not in_place
        smallest = SMALLEST_STREAMED_TILE if streams else SMALLEST_TILE
        whole = Region(axes, starts, tile_extents(axes, sides, max([itemsize, *inputs.values()]), smallest))
        bytes_per_item = sum(sides.values()) + arithmetic_bytes(self.nodes)
        for region in whole.exact_parts(range(len(axes))) if in_place else [whole]:
            tile = region.tile
            leader = TARGET if is_copy or not deciding or len(axes) < 2 else _leader(tile, sides, streams)
            tile = [tile[index] for index in order_of(tile, leader)]
            route = Route(tile, region, volume(dense_prefix(tile, leader, sides[leader])))
            route.bind(self.nodes, self.outputs)
            if is_copy:
                route.copy(route.operand(TARGET, is_written=True), route.places[result], itemsize, streams)
            else:
                route.compute(self.nodes, [route.operand(TARGET, is_written=True)], streams)
            sweeps = tile_loops(region.axes, region.extents, next(iter(deciding), TARGET))
            nbytes = int(volume(region.axes) * bytes_per_item)
            plan.launches.append(Launch(walk, plan.program(route, sweeps, nbytes), tile_count(sweeps), nbytes))
        return plan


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
