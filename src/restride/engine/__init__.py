"""Everything that passes over a tensor's memory. Operations use the names below, and nothing behind them."""

from .cores import through
from .deferral import Input, may_defer, may_link, taken_apart
from .devices import blank_among, blank_beside, blank_on, common_place, fetched, is_at, moved, transfer
from .drawing import Draw, WordSource, shuffle
from .folding import Reducer, Summary
from .gathering import Gather
from .joining import Join, joined_later
from .lines import as_lines, from_lines
from .mapping import Map, apart_from, copy, duplicate, leaf_for, map_for, map_over, map_task, materialise
from .masking import Mask
from .operands import Kind, kinds_and_layouts
from .order import find_modes, grouped, is_long, ranked, search, sort_rows, tally, translate
from .overlap import check_writable, overlaps, unexpanded
from .pending import is_deferred, scopes
from .planning.folds import Fold, Totals
from .planning.maps import MapTask
from .resize import Windows, resized
from .restraint import Restraint
from .scanning import fed_back, scanned
from .scattering import Places, scatter
from .scoping import deferring, eagerly, fused
from .threads import run_blocks
from .windows import Border, Filter, Padding, Taps, Warp

__all__ = [
    "Border", "Draw", "Filter", "Fold", "Gather", "Input", "Join", "Kind", "Map", "MapTask", "Mask", "Padding",
    "Places", "Reducer", "Restraint", "Summary", "Taps", "Totals", "Warp", "Windows", "WordSource", "apart_from",
    "as_lines", "blank_among", "blank_beside", "blank_on", "check_writable", "common_place", "copy", "deferring",
    "duplicate", "eagerly", "fed_back", "fetched", "find_modes", "from_lines", "fused", "grouped", "is_at",
    "is_deferred", "is_long", "joined_later", "kinds_and_layouts", "leaf_for", "map_for", "map_over", "map_task",
    "materialise", "may_defer", "may_link", "moved", "overlaps", "ranked", "resized", "run_blocks", "scanned",
    "scatter", "scopes", "search", "shuffle", "sort_rows", "taken_apart", "tally", "through", "transfer", "translate",
    "unexpanded",
]  # fmt: skip
