"""How a pass comes by a value that lies nowhere yet.

It takes over the expression of a map. It links to any other value, if they can run together a block of rows at a time.
What is left is unfit, and must be computed first.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ..dtypes import dtype
from ..kernels.program import TARGET
from ..layout import Layout
from .bound import BoundCore, BoundPass, Source, Value
from .graphs import can_run
from .planning.alignment import aligned, reading
from .planning.blocks import Core
from .planning.fusion import MOST_NODES, Refused, Unrun, fused
from .planning.tasks import arithmetic_bytes, is_slow

MOST_RECOMPUTATIONS = 3  # of each item of a map, on average, as part of other passes; then it is cheaper to keep it
MOST_BROADCAST = 8  # a map that is repeated more often than this is small beside its reader, and is not taken over
MOST_REPEATED_WORK = 8  # bytes that could be copied in the time, for each item of a map that is broadcast less
MOST_BELOW = 16  # values that one keeps alive; computing a large one cuts a long loop's graph clean through

_NO_BLOCKS = "its reader could not take it block by block"


class Unfit(Exception):
    """Bind again once this value has been computed."""

    def __init__(self, value: Value, reason: str) -> None:
        self.value, self.reason = value, reason


class Input(NamedTuple):
    """A tensor that feeds a core."""

    layout: Layout
    dtype: dtype
    source: Source


def bind(bound: BoundPass, in_place: bool = False) -> BoundPass:
    """The same pass in a form that can run."""
    items, given = bound.pass_.layouts[0].numel, bound.links
    for value in given:
        _weigh(value, items)
    refused: dict[Value, str] = {}
    while not can_run(bound := _inlined(bound, items, refused), in_place):
        if not (links := bound.links):
            raise Unfit(next(value for value in given if value.pieces[0].cores), _NO_BLOCKS)
        if not (least := min(links, key=lambda value: (value.is_shared, value.nbytes))).is_shared:
            raise Unfit(least, refused.get(least, _NO_BLOCKS))
        least.is_shared = False
    return bound


def share_slow_maps(reducer: BoundPass) -> None:
    """What a waiting reduction reads is likely to be read again, as in a softmax."""
    for value in reducer.links:
        if value.is_map and value.items == reducer.pass_.layouts[0].numel and is_slow(value.pieces[0].pass_.task.nodes):
            value.is_shared = True


def _weigh(value: Value, items: int) -> None:
    is_cheap = value.is_map and not value.pieces[0].cores
    if value.is_map and items > MOST_BROADCAST * value.items and not value.pieces[0].links:
        raise Unfit(value, "it was broadcast widely")
    if len(value.below) > MOST_BELOW and not value.is_small:
        raise Unfit(value, "the graph is as long as one pass takes")
    if value.tally.items >= (MOST_RECOMPUTATIONS if is_cheap else 1) * value.items:
        raise Unfit(value, "it was read many times")


def _is_repeated(map_: Value, items: int) -> bool:
    """Whether a reader of so many items would spend too long on computing the same ones again."""
    repeats = items / map_.items
    return (
        repeats > MOST_BROADCAST
        or (repeats - 1) * arithmetic_bytes(map_.pieces[0].pass_.task.nodes) > MOST_REPEATED_WORK
    )


def _inlined(bound: BoundPass, items: int, refused: dict[Value, str]) -> BoundPass:
    """With the expression of each map that it reads, unless that is shared or broadcast widely, or gets `refused`."""

    def may_take(value: Value) -> bool:
        return value.is_map and not (value.is_shared or value in refused or _is_repeated(value, items))

    sources = [source.current for source in bound.sources]
    maps = [source.value if source.value and may_take(source.value) else None for source in sources]
    if not any(maps):
        return bound._replace(sources=sources)
    offered = [
        each for source, value in zip(sources, maps) for each in (value.pieces[0].sources if value else [source])
    ]
    unrun = [Unrun(value.pieces[0].pass_, int(source.word)) if value else None for source, value in zip(sources, maps)]
    numbers: dict[Hashable, int] = {}
    outcome = fused(
        bound.pass_, tuple(unrun), tuple([numbers.setdefault(each.identity, len(numbers)) for each in offered])
    )
    if isinstance(outcome, Refused):
        value = maps[outcome.input]
        assert value, "only a map is refused"
        if maps.count(value) == 1 or value.pieces[0].links:
            raise Unfit(value, outcome.reason)
        refused[value] = outcome.reason  # several views of it may still share one computing of each block
        return _inlined(bound, items, refused)
    taken = list(filter(None, maps))
    steps = dict.fromkeys([*(step for value in taken for step in value.pieces[0].steps), *bound.steps])
    tallies = dict.fromkeys(
        [*(each for value in taken for each in (*value.pieces[0].tallies, value.tally)), *bound.tallies]
    )
    sources = [offered[pick].shifted(shift) for pick, shift in zip(outcome.picks, outcome.shifts)]
    merged = BoundPass(outcome.merged, sources, tuple(steps), tuple(tallies)[-MOST_NODES:], bound.offset, bound.more)
    return _inlined(merged, items, refused)


def fed(core: Core, inputs: Sequence[Input], reader: BoundPass) -> BoundPass:
    """The `reader`, with the core as its first source. That takes over the maps that its inputs wait for."""
    feeds, steps, tallies = [], reader.steps, reader.tallies
    sources: list[Source] = []
    for number, (layout, kind, source) in enumerate(inputs):
        if source.value:
            _weigh(source.value, reader.pass_.layouts[0].numel)
        bound = _inlined(BoundPass(reading(layout, kind), [source]), layout.numel, {})
        feed, inner = aligned(bound.pass_, TARGET, layout.shape), bound.sources[0].core
        if bound.links:
            raise Unfit(bound.links[0], _NO_BLOCKS)
        if feed and inner and (both := core.absorbing(number, feed, inner.core, inner.feeds)):
            (core, feed), bound = both, bound._replace(sources=inner.sources)
        elif not feed or bound.cores or not core.takes(number, feed):
            assert source.value, "a core takes any tensor that lies in memory"
            raise Unfit(source.value, _NO_BLOCKS)
        feeds.append(feed)
        sources += bound.sources
        steps, tallies = steps + bound.steps, tallies + bound.tallies
    own = Source(0, object(), core=BoundCore(core, tuple(feeds), sources))
    return reader._replace(sources=[own, *reader.sources], steps=steps, tallies=tallies)
