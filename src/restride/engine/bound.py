"""Passes with the words of their inputs, ready to run now or later."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ..base import TensorBase
from ..storage import UntypedStorage
from ..support.tracing import Origin
from .launching import Word, launch
from .planning.alignment import Aligned, aligned
from .planning.blocks import Core, plan_around
from .planning.maps import MapTask
from .planning.tasks import Pass


class Fed(NamedTuple):
    """An input of a map that lies nowhere: the values that a core gives for these tensors. It counts as contiguous."""

    core: Core
    tensors: Sequence[TensorBase]


class Source(NamedTuple):
    """An input of a pass. Those of equal `identity` are one, which two numbers are not for being equal."""

    word: Word
    identity: Hashable
    storage: UntypedStorage | None
    core: "BoundCore | None" = None


class BoundCore(NamedTuple):
    core: Core
    feeds: tuple[Aligned, ...]
    sources: list[Source]  # of each feed in turn


class Tally:
    """How many of a deferred result's items have been computed and thrown away. It may outlive the result."""

    items = 0


class BoundPass(NamedTuple):
    """A pass, and the earlier steps that were fused into it."""

    pass_: Pass
    sources: list[Source]
    steps: tuple[Origin, ...] = ()
    tallies: tuple[Tally, ...] = ()  # of the results that were fused into it

    @property
    def cores(self) -> dict[int, BoundCore]:
        """By the slot that reads each."""
        return {slot: source.core for slot, source in enumerate(self.sources, self.pass_.task.outputs) if source.core}

    @property
    def stored_sources(self) -> list[Source]:
        """Those that lie in memory, with the ones that its core reads."""
        every = [each for source in self.sources for each in (source.core.sources if source.core else [source])]
        return [source for source in every if source.storage is not None]

    @property
    def can_run(self) -> bool:
        """Only a map can read a core: one core, and each of its values once."""
        if not (cores := self.cores):
            return True
        (slot, bound), *others = cores.items()
        return not others and isinstance(self.pass_.task, MapTask) and bool(aligned(self.pass_, slot, bound.core.shape))

    def run(self, outputs: list[Word], in_place: bool = False, cause: str = "") -> None:
        pass_, words = self.pass_, [*outputs, *(source.word for source in self.sources)]
        if cores := self.cores:
            ((slot, (core, feeds, sources)),) = cores.items()
            plan = plan_around(core, feeds, aligned(pass_, slot, core.shape), slot)
            words += [source.word for source in sources]
        else:
            plan, words = pass_.plan(in_place), [pass_.geometry, *words]
        launch(plan, words, pass_.nbytes, pass_.task.is_copy and not cores, self.steps, cause)
        for tally in self.tallies:
            tally.items += pass_.layouts[0].numel
