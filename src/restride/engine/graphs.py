"""Running values, with all that they read and that lies nowhere yet."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence

from ..storage import allocate
from .bound import BoundPass, Source, Value
from .launching import Word, launch
from .planning.alignment import aligned
from .planning.blocks import plan_around
from .planning.plan import Plan
from .planning.rows import Graph, Phase, plan_of_rows, rows_of
from .threads import get_num_threads

MOST_PHASES = 24  # each new graph of so many takes as long to plan
_FEWEST_ROWS, _ROWS_PER_THREAD = 8, 2


def fewest_rows() -> int:
    """With fewer, passes that run one after another share their work among threads better."""
    return max(_FEWEST_ROWS, _ROWS_PER_THREAD * get_num_threads())


class Phases:
    """The passes that give some `roots`, each after those that it reads."""

    def __init__(self, roots: Sequence[Value]) -> None:
        self.values: dict[Value, int] = {}
        self._passes: list[tuple[Value, BoundPass, list[Source]]] = []
        for root in roots:
            self._add(root)
        stored: dict[int, int] = {}
        phases = []
        for value, bound, sources in self._passes:
            task = bound.pass_.task
            buffers: list[int | None] = [None] * task.outputs
            offsets = [0] * len(task.units)
            buffers[task.results[0]], offsets[task.results[0]] = self.values[value], bound.offset
            for slot, source in enumerate(sources, task.outputs):
                if source.value:
                    buffers.append(self.values[source.value])
                    offsets[slot] = int(source.word)
                else:
                    is_stored = source.storage is not None
                    buffers.append(
                        stored.setdefault(id(source.storage), len(self.values) + len(stored)) if is_stored else None
                    )
            phases.append(Phase(bound.pass_, tuple(buffers), tuple(offsets)))
        self._graph = Graph(tuple(phases), tuple([value.nbytes for value in self.values]))

    def _add(self, value: Value) -> None:
        if value not in self.values:
            pieces = [(value, piece, [source.current for source in piece.sources]) for piece in value.pieces]
            for _, _, sources in pieces:
                for source in sources:
                    if source.value:
                        self._add(source.value)
            self.values[value] = len(self.values)
            self._passes += pieces

    @property
    def share_rows(self) -> bool:
        if len(self._passes) > MOST_PHASES or any(bound.cores for _, bound, _ in self._passes):
            return False
        return math.prod([row.size for row in rows_of(self._graph)]) >= fewest_rows()

    def _plan(self, stored: Iterable[Value]) -> Plan:
        phases = [each._replace(pass_=bound.shortened) for each, (_, bound, _) in zip(self._graph.phases, self._passes)]
        return plan_of_rows(self._graph._replace(phases=tuple(phases)), frozenset(map(self.values.__getitem__, stored)))

    def _frame(self, addresses: Mapping[Value, int]) -> list[Word]:
        """The words of a value that has no address are not read, as it lies in scratch memory."""
        frame: list[Word] = []
        for value, bound, sources in self._passes:
            frame += bound.output_words(addresses.get(value, 0))
            frame += [addresses.get(each.value, 0) + each.word if each.value else each.word for each in sources]
        return frame

    def run(self, addresses: Mapping[Value, int], wanted: Container[Value], cause: str) -> None:
        """Store the roots at these addresses. Keep the small values on the way that are `wanted` again."""
        kept = {
            each: allocate(each.nbytes)
            for each in self.values
            if each in wanted and each.is_small and each not in addresses
        }
        places = {**addresses, **{value: storage._address for value, storage in kept.items()}}
        phases = tuple([bound.steps for _, bound, _ in self._passes])
        every = [step for steps in phases for step in steps]
        steps = (*dict.fromkeys(every[:-1]), *every[-1:])
        is_copy = all(bound.pass_.task.is_copy for _, bound, _ in self._passes)
        nbytes = sum(each.nbytes for each in places)
        launch(self._plan(places), self._frame(places), nbytes, is_copy, steps, cause, phases)
        for value, storage in kept.items():
            value.kept = storage
        for value in self.values.keys() - places:
            value.tally.items += value.items
        for _, bound, _ in self._passes:
            _count(bound)


def can_run(bound: BoundPass, in_place: bool = False) -> bool:
    """Blocks overlap, so work in place has none. A pass can read one core, and each of its values once."""
    if not (cores := bound.cores):
        return not bound.links or (not in_place and Phases([_alone(bound)]).share_rows)
    (slot, read), *others = cores.items()
    ending = None if others or in_place or bound.links else aligned(bound.pass_, slot, read.core.shape)
    return bool(ending and read.core.ends_in(ending))


def _alone(bound: BoundPass) -> Value:
    return Value([bound], bound.pass_.nbytes, 1)


def run_pass(bound: BoundPass, address: int, wanted: Container[Value], cause: str = "", in_place: bool = False) -> None:
    """It `can_run`, and writes into a value or a tensor at this address."""
    if bound.links:
        return Phases([root := _alone(bound)]).run({root: address}, wanted, cause)
    pass_, cores = bound.shortened, bound.cores
    results, inputs = [address + bound.offset, *bound.more], [source.current.word for source in bound.sources]
    if cores:
        ((slot, (core, feeds, sources)),) = cores.items()
        ending = aligned(pass_, slot, core.shape)
        alone = ending and core.alone(feeds, ending)
        plan = alone or plan_around(core, feeds, ending, slot)
        own = results if alone else [*bound.output_words(address), *inputs]
        words = [*own, *(source.word for source in sources)]
    else:
        plan, words = pass_.plan(in_place), [pass_.geometry, *results, *inputs]
    launch(plan, words, pass_.nbytes, pass_.task.is_copy and not cores, bound.steps, cause)
    return _count(bound)


def run_value(value: Value, address: int, wanted: Container[Value], cause: str) -> None:
    """Pieces that interleave, or read other values, go together if they can."""
    is_apart = all(piece.pass_.layouts[0].is_contiguous and not piece.links for piece in value.pieces)
    if len(value.pieces) > 1 and not is_apart and (phases := Phases([value])).share_rows:
        return phases.run({value: address}, wanted, cause)
    for piece in value.pieces:
        run_pass(piece, address, wanted, cause)
    return None


def keep(value: Value, wanted: Container[Value], cause: str) -> None:
    """Compute it into memory of its own."""
    storage = allocate(value.nbytes)
    run_value(value, storage._address, wanted, cause)
    value.kept = storage


def _count(bound: BoundPass) -> None:
    for tally in bound.tallies:
        tally.items += bound.pass_.layouts[0].numel
