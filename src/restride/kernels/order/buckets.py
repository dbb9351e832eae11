"""Sorting one long line on many threads.

Each piece of the line finds its range of keys, counts its items by their leading bits, and then deals their words into
buckets, which lie where the indices will. A bucket mostly fits the cache, and is sorted there by one thread.
If only the first ranks are wanted, all other items fall into one more bucket, which is dropped.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..addresses import move
from ..flow import loop, when
from ..native import emitted
from ..number_formats import Format
from ..simd import Integer
from .keys import counting_from, in_vectors, spread
from .lines import Line

BUCKET_BITS = 11
BUCKETS = 1 << BUCKET_BITS
_BATCH = 256  # words that are made in vectors, before they are taken one by one


class Dealing(NamedTuple):
    """Follows the `Ranking` of one line."""

    piece: int  # items
    table: int  # for each piece: its range of keys; then its count for each bucket; then its place in each
    least: int = 0
    dropped: int = 0
    bucket_shift: int = 0  # of a word
    cut: int = 0  # points to the position of the first rank that is dropped
    starts: int = 0  # of each bucket, and of one more
    shares: int = 0  # the first bucket of each unit of work, and of one more
    room: int = 0  # words of scratch memory
    spare: int = 0  # a word for each rank that is wanted, if a bucket needs more room


def _extent(line: Line, job: Any, piece: Integer) -> tuple[Integer, Integer]:
    return piece * job.piece, ((piece + 1) * job.piece).at_most(line.length)


def _words_and_slots(line: Line, job: Any, piece: Integer, is_cut: bool) -> Iterator[tuple[Integer, Integer]]:
    """A loop over the words of a piece, each with the address of its bucket's entry in the table."""
    (start, stop), batch = _extent(line, job, piece), piece.reserve(8 * _BATCH)
    row = job.table + piece * (8 * (BUCKETS + 1))
    if is_cut:
        cut_key = line.items.keys(cut := job.cut.entry(0))
    for first in loop(stop, _BATCH, start=start):
        count = (stop - first).at_most(_BATCH)
        for at, lanes in in_vectors(count):
            keys, positions = line.items.keys(first + at, lanes), counting_from(first + at, lanes)
            words = line.words(keys, positions, job.least, job.dropped)
            if is_cut:
                bound, is_late = cut_key.repeated(lanes), positions >= spread(cut, "i64", lanes)
                words = words.replace((keys > bound) | keys.equals(bound) & is_late, -1)
            (batch + at * 8).store(words)
        for at in loop(count):
            word = batch.entry(at)
            yield word, row + (word >> job.bucket_shift).at_most(BUCKETS) * 8


@emitted
def dealer(
    format: Format,
    step: str,
    is_cut: bool,
    *,
    _program: Integer,
    frame: Integer,
    _scratch: Integer,
    first: Integer,
    last: Integer,
) -> None:
    """A unit is a piece, and the `step` is "measure", "count" or "deal"; or "keep" for equal items."""
    line = Line(format, frame)
    job, nowhere = line.record_after(Dealing), frame.reserve(8)
    for piece in loop(last, start=first):
        if step == "measure":
            for field, key in enumerate(line.items.key_range(*_extent(line, job, piece))):
                job.table.set_entry(piece * 2 + field, key)
            continue
        if step == "keep":
            start, stop = _extent(line, job, piece)
            for at, lanes in in_vectors(stop, start):
                (line.job.indices + at * 8).store(counting_from(at, lanes))
            with when(line.job.values):
                target = line.job.values + start * format.itemsize
                move(target, line.items.place(start), (stop - start) * format.itemsize, start.like(0))
            continue
        for word, slot in _words_and_slots(line, job, piece, is_cut):
            slot.set_entry(0, (place := slot.entry(0)) + 1)
            if step == "deal":
                (line.job.indices + place * 8).replace(place >= line.job.count, nowhere).set_entry(0, word)


@emitted
def bucket_sorter(
    format: Format, *, _program: Integer, frame: Integer, scratch: Integer, first: Integer, last: Integer
) -> None:
    line = Line(format, frame)
    job = line.record_after(Dealing)
    for bucket in loop(job.shares.entry(last), start=job.shares.entry(first)):
        start = job.starts.entry(bucket)
        with when(count := job.starts.entry(bucket + 1) - start):
            spare = scratch.replace(count > job.room, job.spare + start * 8)
            line.sort(words := line.job.indices + start * 8, count, spare, job.dropped)
            line.write(words, count, start)
