"""Passes with their inputs, and the values that they will give. Together they make the graph of pending work."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..kernels.expressions.nodes import Node
from ..kernels.expressions.shortcuts import shortened
from ..layout import memoised
from ..storage import UntypedStorage
from ..support.tracing import Origin
from .launching import Word
from .planning.alignment import Aligned
from .planning.blocks import Core
from .planning.maps import MapTask
from .planning.tasks import Pass

FEWEST_SHORTENED_ITEMS = 1 << 20  # fewer gain less time than new numbers take to look at
_SMALL_SHARE = 16  # a value with so many times fewer items than the work behind it is worth keeping


class Source(NamedTuple):
    """An input of a pass: a number, an address in a `storage`, an offset into a `value`, or what a `core` gives.

    Those of equal `identity` are one, which two numbers are not for being equal.
    """

    word: Word
    identity: Hashable
    storage: UntypedStorage | None = None
    value: "Value | None" = None
    core: "BoundCore | None" = None

    def shifted(self, nbytes: int) -> "Source":
        if self.core or not nbytes:  # the place of a core's values follows from their strides
            return self
        word = self.word + nbytes
        return Source(word, (self.value, word) if self.value else word, self.storage, self.value)

    @property
    def current(self) -> "Source":
        """The same, in memory if its value has been kept there."""
        if self.value is None or (kept := self.value.kept) is None:
            return self
        return Source(address := kept._address + self.word, address, kept)


class BoundCore(NamedTuple):
    core: Core
    feeds: tuple[Aligned, ...]
    sources: list[Source]  # of each feed in turn


class Tally:
    """How many of a value's items have been computed and thrown away. It may outlive the value."""

    items = 0


class BoundPass(NamedTuple):
    """A pass, and the earlier steps that were fused into it.

    Its first result starts `offset` bytes into a value, and any others lie at the addresses `more`.
    """

    pass_: Pass
    sources: Sequence[Source]
    steps: tuple[Origin, ...] = ()
    tallies: tuple[Tally, ...] = ()  # of the values that were fused into it
    offset: int = 0
    more: Sequence[int] = ()

    @property
    def links(self) -> list["Value"]:
        """The values that it reads, which do not lie in memory."""
        return [source.value for source in self.sources if source.value and source.value.kept is None]

    def output_words(self, address: int) -> list[Word]:
        """For each output slot, if its value lies at this address. One that is no result gets 0."""
        task = self.pass_.task
        results = dict(zip(task.results, (address + self.offset, *self.more)))
        return [results.get(slot, 0) for slot in range(task.outputs)]

    @property
    def shortened(self) -> Pass:
        """Its pass, with the shortcuts that its numbers allow."""
        if self.pass_.layouts[0].numel < FEWEST_SHORTENED_ITEMS:
            return self.pass_
        words = tuple([self.sources[input].word for input in self.pass_.task.numbers])
        return _shortened(self.pass_, words)

    @property
    def cores(self) -> dict[int, BoundCore]:
        """By the slot that reads each."""
        return {slot: source.core for slot, source in enumerate(self.sources, self.pass_.task.outputs) if source.core}


@lru_cache(maxsize=1024)
def _shortened(pass_: Pass, words: tuple[Word, ...]) -> Pass:
    return _computing(pass_, shortened(pass_.task.nodes, dict(zip(pass_.task.numbers, words))))


@memoised
def _computing(pass_: Pass, nodes: tuple[Node, ...]) -> Pass:
    return pass_ if nodes == pass_.task.nodes else Pass(pass_.task.varied(nodes=nodes), pass_.layouts, pass_.nbytes)


class Value:
    """So many dense bytes, as its `pieces` would write them. Its meaning never changes.

    Others that read it hold the value itself, and not the storage that a user may write. If they read it in memory,
    that is its own: the storage `kept`. A map that `is_shared` is computed once for all of them, and not in each.
    """

    __slots__ = ("below", "is_shared", "items", "kept", "nbytes", "pieces", "stored_sources", "tally", "work")

    def __init__(self, pieces: Sequence[BoundPass], nbytes: int, itemsize: int) -> None:
        self.pieces, self.nbytes, self.items, self.tally = pieces, nbytes, nbytes // itemsize, Tally()
        self.kept: UntypedStorage | None = None
        self.is_shared, self.work = False, 0
        self.below: dict[Value, None] = {}  # all that it reads, at any depth
        self.stored_sources: dict[int, Source] = {}  # likewise, by `id`
        for piece in pieces:
            self.work = max(self.work, piece.pass_.layouts[0].numel)
            for source in piece.sources:
                if value := source.value:
                    self.below |= value.below
                    self.below[value], self.work = None, max(self.work, value.work)
                    self.stored_sources |= value.stored_sources
                for each in source.core.sources if source.core else (source,):
                    if each.storage is not None:
                        self.stored_sources[id(each)] = each

    @property
    def is_map(self) -> bool:
        return len(self.pieces) == 1 and type(self.pieces[0].pass_.task) is MapTask

    @property
    def is_small(self) -> bool:
        return self.items * _SMALL_SHARE <= self.work
