"""Looking items up: in sorted lines, or in a table of integers. All tensors here are dense."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base import TensorBase, address
from ...dtypes import dtype
from ...kernels.addresses import address_of
from ...kernels.order.search import STRETCH, Question, Search, searcher
from ...kernels.order.tables import Tabulation, tallier, translator
from ..lines import pieces_of, run_units

_STEP_COST = 8  # a step of a search, or a visit to a table, takes about as long as copying so many bytes


def search(answers: TensorBase, lines: TensorBase, items: TensorBase, dtype: dtype, question: Question) -> None:
    """Seek each row of `items` in its sorted line, with both cast to `dtype`. Neither matrix is empty."""
    length, total = lines._layout.shape[1], items._layout.numel
    kernel = searcher(
        dtype._format, lines._dtype._format, items._dtype._format, question, f"i{8 * answers._dtype.itemsize}"
    )
    job = Search(address(lines), length, address(items), items._layout.shape[1], total, address(answers))
    run_units(kernel, job, -(-total // STRETCH), total * (length.bit_length() + 1) * _STEP_COST, written=answers.nbytes)


def tally(items: TensorBase, span: range) -> NDArray[np.int64]:
    """How often each integer of `span` occurs among some items. The tables take about as much memory as those."""
    total = items._layout.numel
    piece, pieces = pieces_of(total, at_least=8 * len(span) // items._dtype.itemsize)
    tables = np.zeros((pieces, len(span) + 1), np.int64)
    job = Tabulation(address(items), total, piece, _as_word(span.start), len(span), address_of(tables))
    run_units(tallier(items._dtype._format), job, pieces, total * _STEP_COST)
    counts: NDArray[np.int64] = (tables.sum(0) if pieces > 1 else tables[0])[:-1]
    return counts


def translate(answers: TensorBase, items: TensorBase, dtype: dtype, least: int, table: NDArray[Any]) -> None:
    """Answer each item, cast to `dtype`, with `table[item - least]`. The last entry serves for all that have none."""
    total = items._layout.numel
    job = Tabulation(
        address(items), total, STRETCH, _as_word(least), len(table) - 1, address_of(table), address(answers)
    )
    kernel = translator(dtype._format, items._dtype._format, table.itemsize)
    run_units(kernel, job, -(-total // STRETCH), total * _STEP_COST, written=answers.nbytes)


def _as_word(number: int) -> int:
    return number - (1 << 64) if number >= 1 << 63 else number
