"""Running totals and recursive filters along an axis."""

import math

from .. import dtypes
from ..base import T, address, blank
from ..kernels.feedback import Feeding, feeder
from ..kernels.scans import (
    COLUMNS,
    LANES,
    TOTAL_BYTES,
    Scan,
    Scanning,
    abreast_scanner,
    column_scanner,
    line_scanner,
    piece_totaller,
)
from ..layout import dense
from ..storage import allocate
from .lines import as_lines, pieces_of, run_units

_ENOUGH_LINES = 8  # to share among threads; fewer are cut into pieces, which reads them twice
_COST_OF_A_LOGARITHM = 128  # bytes that could be copied in the time
_COST_OF_A_TERM = 16


def scanned(scan: Scan, input: T, axis: int, dtype: dtypes.dtype) -> list[T]:
    """The totals, and their indices if the scan has any, as new contiguous tensors."""
    shape, source = input._layout.shape, as_lines(input, None)
    results = [blank(type(input), dense(shape), each) for each in (dtype, dtypes.int64)[: 1 + scan.has_indices]]
    if not (numel := source._layout.numel):
        return results
    outer, length, inner = math.prod(shape[:axis]), shape[axis] if shape else 1, math.prod(shape[axis + 1 :])
    operands = address(source), address(results[0]), address(results[-1]), length, inner
    cost = numel * (_COST_OF_A_LOGARITHM if scan.name == "logsumexp" else 8 * len(results) + dtype.itemsize)
    written = sum(result.nbytes for result in results)
    if inner > 1:
        pieces = -(-inner // COLUMNS)
        job = Scanning(*operands, COLUMNS, pieces)
        run_units(column_scanner(scan), job, outer * pieces, cost, TOTAL_BYTES * COLUMNS, written)
        return results
    if scan.name in ("sum", "product") and dtype.is_floating_point and outer >= _ENOUGH_LINES:
        run_units(abreast_scanner(scan), Scanning(*operands, length, outer), -(-outer // LANES), cost, written=written)
        return results
    piece, pieces = pieces_of(length) if scan.may_regroup and outer < _ENOUGH_LINES else (length, 1)
    job = Scanning(*operands, piece, pieces)
    if pieces > 1:
        totals = allocate(outer * pieces * TOTAL_BYTES)
        run_units(piece_totaller(scan), job := job._replace(totals=totals._address), outer * pieces, cost)
    run_units(line_scanner(scan), job, outer * pieces, cost, written=written)
    return results


def fed_back(signal: T, weights: T) -> T:
    """A recursive filter along the last axis, as a new contiguous tensor. Each line has its own `weights`."""
    shape = signal._layout.shape
    source, terms = (as_lines(each, len(shape) - 1) for each in (signal, weights))
    result = blank(type(signal), dense(shape), signal._dtype)
    (lines, length), order = source._layout.shape, terms._layout.shape[1]
    if lines and length:
        job = Feeding(address(source), address(result), length, address(terms), order)
        cost = lines * length * (order + 1) * _COST_OF_A_TERM
        run_units(feeder(signal._dtype._format), job, lines, cost, written=result.nbytes)
    return result
