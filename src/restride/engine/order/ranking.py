"""The items at given ranks of each line, in a stable order. All of them make a sort, and one a median.

A rank has only one right position, so neither the method nor the threads can change a result.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ...base import T, TensorBase, address, blank
from ...dtypes import int64
from ...kernels.addresses import address_of
from ...kernels.number_formats import Format
from ...kernels.order import buckets, sieve
from ...kernels.order.lines import Ranking, orderer
from ...kernels.order.short import WIDTHS, short_ranker
from ...kernels.order.words import word_sorter
from ...layout import dense
from ...storage import allocate
from ..lines import pieces_of, run_units

LONGEST_WHOLE = 1 << 18  # items; threads share a longer line, whose words would not stay cached, and sooner a lone one

_SORT_COST, _SIFT_COST = 64, 8  # an item takes about as long as copying so many bytes


def is_long(lines: TensorBase) -> bool:
    """Whether threads share the sorting of each line, which takes a position for every item."""
    height, length = lines._layout.shape
    return length > (LONGEST_WHOLE // 4 if height == 1 else LONGEST_WHOLE)


def ranked(
    lines: T,
    first: int | NDArray[np.int64],
    count: int,
    descending: bool = False,
    with_indices: bool = True,
    with_values: bool = True,
) -> list[T]:
    """The positions of `count` ranks from the `first`, which may differ by line, or the values there, or both.

    The lines and the results are dense matrices. More than a few ranks must start at 0.
    """
    (height, length), format = lines._layout.shape, lines._dtype._format
    is_shared = is_long(lines) if count == length else length > LONGEST_WHOLE
    sifts = count * (7 if is_shared and format.itemsize == 1 else 4) <= length  # a sieve holds two words for each rank
    if is_shared and not with_indices:
        return ranked(lines, first, count, descending)[1:]
    dtypes = [int64] * with_indices + [lines._dtype] * with_values
    results = [blank(type(lines), dense((height, count)), dtype) for dtype in dtypes]
    if not height * count:
        return results
    firsts = np.ascontiguousarray(first, np.int64)
    helpers = (word_sorter(), orderer(format)) if length > WIDTHS[-1] else ()
    job = Ranking(
        address(lines), length, -descending, address_of(firsts), int(firsts.size > 1), count,
        address(results[0]) if with_indices else 0, address(results[-1]) if with_values else 0,
        *[kernel.address for kernel in helpers],
    )  # fmt: skip
    if not helpers:
        width = next(width for width in WIDTHS if width >= length)
        run_units(
            short_ranker(format, width),
            job,
            height,
            height * length * _SORT_COST // 2,
            written=height * _written(format, job),
        )
    elif not is_shared:
        cost = height * length * (_SIFT_COST if sifts else _SORT_COST)
        run_units(sieve.ranker(format, sifts), job, height, cost, 16 * length, height * _written(format, job))
    elif sifts:
        for index in range(height):
            _sift_long(format, _one_line(job, index, format.itemsize), int(firsts.flat[index * job.firsts_step]))
    else:
        cuts = ranked(lines, count, 1, descending, with_values=False)[0] if count < length else None
        for index in range(height):
            _sort_long(format, _one_line(job, index, format.itemsize), 0 if cuts is None else address(cuts) + 8 * index)
    return results


def _written(format: Format, job: Ranking) -> int:
    """The bytes of one line's results."""
    return job.count * (8 * bool(job.indices) + format.itemsize * bool(job.values))


def _one_line(job: Ranking, index: int, itemsize: int) -> Ranking:
    return job._replace(
        source=job.source + index * job.length * itemsize,
        firsts=job.firsts + index * job.firsts_step * 8,
        indices=job.indices + index * job.count * 8,
        values=job.values and job.values + index * job.count * itemsize,
    )


def _sort_long(format: Format, job: Ranking, cut: int) -> None:
    """Unless all ranks are wanted, `cut` points to the position of the first one that is not."""
    (piece, pieces), cost = pieces_of(job.length), job.length * _SIFT_COST
    ranges, counts = np.empty((pieces, 2), np.int64), np.zeros((pieces, buckets.BUCKETS + 1), np.int64)
    run_units(buckets.dealer(format, "measure", False), job + buckets.Dealing(piece, address_of(ranges)), pieces, cost)

    least, position_bits = int(ranges.min()), (job.length - 1).bit_length()
    bits = (int(ranges.max()) - least).bit_length()
    if not bits:
        frame = job._replace(length=job.count) + buckets.Dealing(piece, 0)
        run_units(buckets.dealer(format, "keep", False), frame, -(-job.count // piece), cost, 0, _written(format, job))
        return
    kept = min(bits, 63 - position_bits)
    shift = position_bits + max(kept - buckets.BUCKET_BITS, 0)
    dealing = buckets.Dealing(piece, address_of(counts), least, bits - kept, shift, cut)
    is_cut = job.count < job.length
    run_units(buckets.dealer(format, "count", is_cut), job + dealing, pieces, 2 * cost)

    starts = np.append(0, counts.sum(0).cumsum())
    counts[:] = starts[:-1] + counts.cumsum(0) - counts
    run_units(buckets.dealer(format, "deal", is_cut), job + dealing, pieces, 4 * cost)

    starts, (piece, pieces) = np.minimum(starts, job.count), pieces_of(job.count)
    shares = starts.searchsorted(np.minimum(np.arange(pieces + 1) * piece, job.count))
    room = min(largest := int(np.diff(starts).max()), LONGEST_WHOLE)  # every thread takes so much
    spare = allocate(8 * job.count if largest > room else 0)
    dealing = dealing._replace(starts=address_of(starts), shares=address_of(shares), room=room, spare=spare._address)
    cost = job.count * _SORT_COST
    run_units(buckets.bucket_sorter(format), job + dealing, pieces, cost, 8 * room, _written(format, job))


def _sift_long(format: Format, job: Ranking, first: int) -> None:
    """It counts before it lists, and so takes no more memory than the list needs."""
    (piece, pieces), cost = pieces_of(job.length), job.length * _SIFT_COST
    bounds, counts = np.empty(len(sieve.Bounds._fields), np.int64), np.empty((pieces, 2), np.int64)
    starts = np.zeros(pieces + 1, np.int64)
    sifting = sieve.Sifting(piece, sieve.FIRST_MARGIN, address_of(bounds), address_of(counts), address_of(starts), 0, 0)
    while True:
        run_units(sieve.bounder(format), job + sifting, 1, cost // 8, 16 * sieve.largest_sample(job.length, math.isqrt))
        run_units(sieve.sifter(format), job + sifting, pieces, cost)
        under, within = counts.sum(0).tolist()
        if under <= first <= under + within - job.count:
            break
        sifting = sifting._replace(margin=sifting.margin * sieve.MARGIN_GROWTH)
    starts[1:], words = counts[:, 1].cumsum(), allocate(8 * within)
    sifting = sifting._replace(words=words._address, under=under)
    run_units(sieve.sifter(format), job + sifting, pieces, cost)
    run_units(sieve.finisher(format), job + sifting, 1, within * _SORT_COST, 8 * within, _written(format, job))
