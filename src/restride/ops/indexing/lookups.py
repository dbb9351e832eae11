"""`table[codes]` as a pointwise operation, so that under `compile` a chain can go on through a small table."""

from ... import engine
from ...base import T, TensorBase, address, derive
from ...kernels.expressions.nodes import Node, lookup, operation, position, where
from ...kernels.number_formats import INT32
from ...layout import Layout, dense
from ..pointwise.operands import as_truth
from ..pointwise.recipes import holds_everywhere

_LARGEST_TABLE = 1 << 16  # entries


def deferred_lookup(table: T, codes: TensorBase, layout: Layout) -> T | None:
    """`table[codes]` in this layout, if it can be put off. The codes are checked now, at the cost of a pass."""
    size = table._layout.numel
    if table.ndim != 1 or not 0 < size <= _LARGEST_TABLE or not engine.may_defer(layout.numel):
        return None
    if not holds_everywhere(as_truth, _is_within, codes, size):
        return None
    code, count = engine.leaf_for(1, codes._dtype).to(INT32), engine.leaf_for(2, int).to(INT32)
    # Another library may yet change the codes, and that must not lead outside the table.
    index = operation("minimum", operation("maximum", where(code < 0, code + count, code), 0), count - 1)
    snapshot = engine.materialise(table, dense((size,)), table._dtype)
    address(snapshot)  # it is read by its address, so it cannot be put off itself
    inputs: list[engine.Input] = [derive(snapshot, dense(())), codes, size]
    return engine.map_for(
        lookup(position(0), index, table._dtype._format), layout, table._dtype, inputs, is_copy=True
    ).new(type(table), inputs)


def _is_within(code: Node, size: Node) -> Node:
    return (code >= -size) & (code < size)
