"""Planning a pass around a core: work that reads neighbours, or positions that depend on data.

Block by block, maps bring what the core reads into scratch memory, the core works there, and a last map takes its
result to the target. The maps are planned as any others are, so a core needs to know one layout and one dtype.
"""

import math
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ...dtypes import dtype
from ...kernels.blocks import NOTHING, SCRATCH, BlockAxis, Blocks, Call, Origin, block_runner
from ...kernels.expressions.nodes import Node
from ...kernels.native import KEPT_KERNELS, Code
from ...kernels.program import TARGET
from ...layout import strided
from ...support.machine import CACHES
from .alignment import Aligned
from .axes import Table
from .maps import CACHED_BYTES, task_for
from .plan import Launch, Plan, Tables
from .tasks import Pass, Task

BLOCK_BYTES = CACHES[2]  # of all buffers together
RUN_OVERHEAD = 128  # items
MOST_LOSS = 0.5  # the share of overhead along an axis beyond which it is not cut, even if the block outgrows the cache
MOST_OVERLAP = 1 / 8  # of an axis, which its last block does again

Moves = Mapping[int, Table]
"""For some axes of blocks, a number for each step along it."""
_STILL: Moves = {}


class Place(NamedTuple):
    """A word of a kernel's frame: an offset from one of the pass's words or from `SCRATCH`, and the steps' moves."""

    base: int
    offset: int = 0
    moves: Moves = _STILL

    def moved(self, offset: int = 0, positions: Moves = _STILL, stride: int = 1) -> "Place":
        moves = {axis: self.moves.get(axis, 0) + stride * steps for axis, steps in positions.items()}
        return Place(self.base, self.offset + offset, {**self.moves, **moves})

    def at(self, corner: Sequence[Moves], strides: Iterable[int]) -> "Place":
        """Moved to these positions along axes of these strides."""
        place = self
        for positions, stride in zip(corner, strides):
            place = place.moved(0, positions, stride)
        return place


class Box(NamedTuple):
    """Where a block lies in an operand or a buffer."""

    place: Place
    strides: Sequence[int]


class Feed(NamedTuple):
    """A map that gives one of a core's inputs. Its own inputs' words start at `first_word` of the pass's frame."""

    map: Aligned
    first_word: int

    def boxes(self, corner: Sequence[Moves]) -> list[Box]:
        """Of its inputs, for a block that starts at these positions along each axis."""
        return _boxes(self.map, self.first_word - 1, corner)[1:]


def _boxes(map_: Aligned, first_word: int, corner: Sequence[Moves]) -> list[Box]:
    boxes = []
    for slot, start in enumerate(map_.starts):
        strides = [axis.strides[slot] for axis in map_.axes]
        boxes.append(Box(Place(first_word + slot, start).at(corner, strides), strides))
    return boxes


class Schedule:
    """Collects the calls for one block, which has these `extents` of a `shape`. The last on an axis is pulled back."""

    def __init__(self, shape: Sequence[int], extents: Sequence[int]) -> None:
        self.tables, self.extents = Tables(), extents
        self.starts = [np.minimum(np.arange(0, size, extent), size - extent) for size, extent in zip(shape, extents)]
        self.corner: list[Moves] = [{axis: starts} for axis, starts in enumerate(self.starts)]
        self._calls: list[Call] = []
        self._words: list[Place] = []
        self._room = 0

    def buffer(self, nbytes: int) -> Place:
        return Place(SCRATCH, self.tables.reserve(nbytes))

    def call(self, kernel: Code, record: Any, *more: Place | int, **fields: Place | int) -> None:
        """Its frame is a `record` of these fields, and then any `more`."""
        self._add(self.tables.keep_kernel(kernel), [0, 1, *record(**fields), *more])

    def map(self, node: Node, codes: str, shape: Sequence[int], boxes: Sequence[Box], streams: bool = False) -> None:
        """The first box is the target's."""
        self.run(task_for(node, codes).varied(is_in_block=True, streams=streams), shape, boxes)

    def run(self, task: Task, shape: Sequence[int], boxes: Sequence[Box], leading: Container[int] = ()) -> None:
        """The `leading` slots are prefetched for the next block, and the others for the next tile."""
        leads = [self._step_of(box.place) * (slot in leading) for slot, box in enumerate(boxes)]
        layouts = [
            strided(shape, [each // (unit or 1) for each in box.strides]) for box, unit in zip(boxes, task.units)
        ]
        pass_ = self.tables.hold(Pass(task, layouts, 0))
        self.follow([pass_.plan(in_place=False)], [pass_.geometry, *(box.place for box in boxes), *leads])

    def _step_of(self, place: Place) -> int:
        """From a block to the next, within a row of blocks."""
        inner = [axis for axis, starts in enumerate(self.starts) if len(starts) > 1][-1:]
        return sum(int(place.moves[axis][1] - place.moves[axis][0]) for axis in inner if axis in place.moves)

    def follow(self, plans: Sequence[Plan], frame: Sequence[Place | int], axis: int = 0) -> None:
        """One plan, or one for each step along an axis. They have one launch each, of the same kernel."""
        kernels, programs, units, _ = np.array([only for plan in self.tables.hold(plans) for only in plan.launches]).T
        own = [Place(NOTHING, 0, {axis: each}) if len(plans) > 1 else int(each[0]) for each in (programs, units)]
        self._add(int(kernels[0]), [*own, *frame])
        self._room = max(self._room, *(plan.tables.scratch_bytes for plan in plans))

    def _add(self, kernel: int, words: Sequence[Place | int]) -> None:
        self._calls.append(Call(kernel, len(self._words)))
        self._words += [word if isinstance(word, Place) else Place(NOTHING, word) for word in words]

    def plan(self, codes: str, cost: int) -> Plan:
        tables, axes = self.tables, []
        for axis, starts in reversed(list(enumerate(self.starts))):
            moves = np.zeros((len(starts), len(self._words)), np.int64)
            for index, word in enumerate(self._words):
                moves[:, index] = word.moves.get(axis, 0)
            axes.append(BlockAxis(len(starts), tables.keep(moves)))
        blocks = Blocks(
            word_count=len(self._words),
            origins=tables.keep_records(Origin(word.base, word.offset) for word in self._words),
            axis_count=len(axes),
            axes=tables.keep_records(axes),
            call_count=len(self._calls),
            calls=tables.keep_records(self._calls),
            words=tables.reserve(8 * len(self._words)),
            room=tables.reserve(self._room),
        )
        count = math.prod(axis.steps for axis in axes)
        return Plan(codes, tables, [Launch(tables.keep_kernel(block_runner()), tables.keep(blocks), count, cost)])


def overheads_in(operands: Sequence[Sequence[int]]) -> list[float]:
    """Of cutting each axis of operands with these strides: the positions that take as long as starting a run."""
    runs = [RUN_OVERHEAD * min(filter(None, map(abs, strides)), default=0) for strides in operands]
    return [max(run / abs(stride) if stride else 0 for run, stride in zip(runs, along)) for along in zip(*operands)]


def fitted(shape: Sequence[int], overheads: Sequence[float], nbytes: Callable[[Sequence[int]], float]) -> list[int]:
    """The extents of a block that fits the cache, unless it would be mostly overhead.

    Starting a block costs as much as so many more positions along each axis. The axis that loses least is halved.
    """
    extents = list(shape)
    while nbytes(extents) > BLOCK_BYTES:
        losses = {axis: overheads[axis] / extent for axis, extent in enumerate(extents) if extent > 1}
        if not losses or losses[axis := min(losses, key=losses.__getitem__)] > MOST_LOSS:
            break
        half, size = -(-extents[axis] // 2), shape[axis]
        extents[axis] = next(each for each in range(half, 0, -1) if -size % each <= size * MOST_OVERLAP)
    return extents


@dataclass(frozen=True)
class Core:
    """What gives values of this `shape` and `dtype` from some feeds."""

    shape: tuple[int, ...]
    dtype: dtype

    @property
    def cost(self) -> float:
        """The bytes that could be copied in the time that a value takes."""
        raise NotImplementedError

    def takes(self, number: int, feed: Aligned) -> bool:
        """Whether this map can serve as one of its feeds. A plain read of a tensor always can."""
        return True

    def ends_in(self, ending: Aligned) -> bool:
        """Whether this pass can take its values. A reduction needs blocks that hold the reduced axes whole."""
        return not ending.fold

    def absorbing(
        self, number: int, feed: Aligned, inner: "Core", inner_feeds: Sequence[Aligned]
    ) -> "tuple[Core, Aligned] | None":
        """A core that does the work of another too, whose values this feed reads, and the feed that it then has."""
        return None

    def suited_to(self, feeds: Sequence[Aligned], ending: Aligned) -> "tuple[Core, Sequence[Aligned], Aligned]":
        """The same work, perhaps along other axes."""
        return self, feeds, ending

    def alone(self, feeds: tuple[Aligned, ...], ending: Aligned) -> Plan | None:
        """A plan without blocks, if nothing was fused. Its frame is the target's word, and then those of each feed."""
        return None

    def scheduled(self, feeds: Sequence[Feed], ending: Aligned) -> tuple[Schedule, Box]:
        """The calls that leave a block of values in scratch memory, and where."""
        raise NotImplementedError


@lru_cache(maxsize=KEPT_KERNELS)
def plan_around(core: Core, feeds: tuple[Aligned, ...], ending: Aligned, slot: int) -> Plan:
    """The frame has the words of the `ending`, which reads the core in this slot, and then those of each feed."""
    core, suited, ending = core.suited_to(feeds, ending)
    codes, placed = "n" * (ending.fold.outputs if ending.fold else 1) + ending.codes, []
    for feed in suited:
        placed.append(Feed(feed, len(codes)))
        codes += feed.codes
    schedule, values = core.scheduled(placed, ending)
    boxes = _boxes(ending, TARGET, schedule.corner)
    boxes[slot] = values
    if ending.fold:
        schedule.run(ending.fold.varied(is_in_block=True), schedule.extents, boxes)
    else:
        streams = math.prod(core.shape) * ending.node.format.itemsize > CACHED_BYTES
        schedule.map(ending.node, ending.codes, schedule.extents, boxes, streams)
    return schedule.plan(codes, int(math.prod(core.shape) * core.cost))
