"""A reduction of a few items for each result is a map, whose inputs are the slices at each reduced position."""

from itertools import product
from operator import mul
from typing import NamedTuple

from ...kernels.expressions.nodes import leaves, renumbered, substituted
from ...layout import Layout, expanded, memoised, strided
from .folds import FIRST_RESULT, GUIDE, FoldTask
from .maps import MapTask, task_for
from .tasks import Pass

MOST_TERMS = 4  # each is read by a stage of its own
FEWEST_RESULTS = 4096  # fewer do not repay a kernel for their count of terms


class Slice(NamedTuple):
    """Of one of the reduction's inputs. The offset counts items."""

    input: int
    layout: Layout
    offset: int


def unrolled(reducer: Pass, task: FoldTask) -> tuple[MapTask, list[Slice]] | None:
    """The map, which merges the terms in row-major order, and its inputs. Its target lies as the results do."""
    guide, kept = reducer.layouts[GUIDE], reducer.layouts[FIRST_RESULT]
    is_short = kept.numel >= FEWEST_RESULTS and kept.numel < guide.numel <= MOST_TERMS * kept.numel
    if not is_short or len(task.results) > 1 or any(leaf.name == "position" for leaf in leaves(task.nodes)):
        return None
    strides = [expanded(layout, guide.shape).strides for layout in reducer.layouts[task.outputs :]]
    places = list(product(*(range(size // own) for size, own in zip(guide.shape, kept.shape))))
    slices: dict[Slice, int] = {}
    readings = [
        tuple(
            slices.setdefault(Slice(input, strided(kept.shape, own), sum(map(mul, place, own))), len(slices))
            for input, own in enumerate(strides)
        )
        for place in places
    ]
    return _merging(task, tuple(readings), "".join(task.codes[each.input] for each in slices)), list(slices)


@memoised
def _merging(task: FoldTask, readings: tuple[tuple[int, ...], ...], codes: str) -> MapTask:
    """Each reading numbers the slices that a term reads. The first are the inputs' own numbers."""
    *terms, result = task.nodes
    totals = task.fold.start
    for reading in readings:
        moved = {leaf: renumbered(leaf, reading[leaf.detail]) for leaf in leaves(terms)}
        totals = task.fold.merge(totals, substituted(terms, moved))
    states = {leaf: totals[leaf.detail] for leaf in leaves([result]) if leaf.name == "state"}
    return task_for(substituted([result], states)[0], codes)
