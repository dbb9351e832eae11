"""The one kind of kernel for an NVIDIA GPU: any layout, and any expression that a copy has, as PTX.

The layout is data, so a kernel serves every rank and shape. A block of threads takes every so-manyth tile:

    fetch    each thread loads a few words of the source, in the source's order
    put      it stores them in the block's shared memory, and waits for the others
    write    it picks items from there in the target's order, computes, and stores a few words

The next tile is fetched before this one is written, so that loads are always in flight.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import llvmlite.binding as llvm
from llvmlite import ir

from .expressions import casts
from .expressions.nodes import Node, in_order, leaves
from .expressions.primitives import emit, invariants, spread
from .flow import Variable, loop, when
from .simd import I32, I64, Integer, Lanes, concatenate, vector_type
from .undisturbed import undisturbed

NAME = "copy"
THREADS = 256  # in a block
WIDEST_WORD = 16  # bytes
GLOBAL, SHARED = 1, 3  # address spaces


class Variant(NamedTuple):
    """All that the code depends on. For each tile a thread makes so many `loads` and `stores`, of so many items each.

    The kernel takes a table of offsets, a table of loops and their number, the number of tiles, and the frame.

    The offsets are in rows with one for each thread. There is a row for where each load comes from, and then for where
    each is put. There is one for where each store goes, or -1. Then each input that has items has a row for each item
    that is stored: the source's count in shared memory, and any other's in its own.

    A loop is its steps, the tile's extent and its last start, and then each operand's stride.
    """

    value: Node
    inputs: int
    loads: int
    items_per_load: int
    stores: int
    items_per_store: int
    offset_bits: int


def item_leaves(value: Node) -> list[Node]:
    """The source, if there is one, and then the other inputs that lie in memory."""
    return sorted((leaf for leaf in leaves([value]) if leaf.name == "item"), key=lambda leaf: leaf.detail)


def ptx(variant: Variant) -> str:
    """For any GPU from Turing on. The driver compiles it."""
    return undisturbed(lambda: str(_machine().emit_assembly(llvm.parse_assembly(str(module_of(variant))))))


@cache
def _machine() -> Any:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple("nvptx64-nvidia-cuda").create_target_machine("sm_75", "+ptx70", opt=3)


def module_of(variant: Variant) -> Any:
    module = ir.Module()
    module.triple, module.data_layout = _machine().triple, str(_machine().target_data)
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [I64] * (5 + variant.inputs)), NAME)
    function.calling_convention = "ptx_kernel"
    builder = ir.IRBuilder(function.append_basic_block())
    _Thread(variant, *(Integer(builder, argument) for argument in function.args)).emit()
    builder.ret_void()
    return module


def _load(pointer: Any, builder: Any, nbytes: int) -> Lanes:
    """Whole registers, so that it stays one instruction."""
    scalar = f"u{8 * min(nbytes, 4)}"
    kind = vector_type(scalar, -(-nbytes // 4)).as_pointer(pointer.type.addrspace)
    return Lanes(builder, builder.load(builder.bitcast(pointer, kind), align=nbytes), scalar)


def _store(pointer: Any, lanes: Lanes) -> None:
    nbytes = len(lanes) * lanes.bits // 8
    word = lanes.view(f"u{8 * min(nbytes, 4)}").value
    lanes.builder.store(word, lanes.builder.bitcast(pointer, word.type.as_pointer(pointer.type.addrspace)), nbytes)


class _Thread:
    """Emits what each thread does."""

    def __init__(
        self, variant: Variant, offsets: Integer, loops: Integer, loop_count: Integer, tiles: Integer, *frame: Integer
    ) -> None:
        self._variant, self._builder, self._frame = variant, tiles.builder, frame
        self._loops, self._loop_count, self._tiles = loops, loop_count, tiles
        self._items = item_leaves(variant.value)
        self._load_bytes = variant.items_per_load * self._items[0].format.itemsize if self._items else 0
        room = variant.loads * THREADS * self._load_bytes  # whole rows of banks, within which the tables swizzle
        self._room = ir.GlobalVariable(self._builder.module, ir.ArrayType(ir.IntType(8), room or 1), "room", SHARED)
        self._room.linkage, self._room.align = "internal", WIDEST_WORD
        self._room.initializer = ir.Constant(self._room.value_type, ir.Undefined)
        self._next_row = offsets + self._register("tid") * (variant.offset_bits // 8)
        self._reads, self._puts, self._writes = map(self._rows, (variant.loads, variant.loads, variant.stores))
        self._picks = [[self._rows(variant.items_per_store) for _ in self._writes] for _ in self._items]

    def emit(self) -> None:
        first, blocks = self._register("ctaid"), self._register("nctaid")
        turns, starts = (self._tiles - first + blocks - 1) // blocks, self._starts(first)
        here, fetched = [Variable(start) for start in starts], [Variable(word) for word in self._fetch(starts)]
        for turn in loop(turns):
            for word, offset in zip(fetched, self._puts):
                _store(self._shared(offset), word.value)
            self._wait_for_block()
            following = self._starts(first + (turn + 1).at_most(turns - 1) * blocks)
            for word, next_word in zip(fetched, self._fetch(following)):
                word.value = next_word
            for store in range(self._variant.stores):
                self._write(store, [start.value for start in here])
            self._wait_for_block()
            for start, next_start in zip(here, following):
                start.value = next_start

    def _starts(self, tile: Integer) -> Sequence[Integer]:
        """Where a tile starts in each operand."""
        rest, starts, fields = Variable(tile), [Variable(word) for word in self._frame], 3 + len(self._frame)
        for index in loop(self._loop_count):
            row = self._loops + index * (8 * fields)
            steps, extent, last_start, *strides = (self._integer(row + 8 * field, 64) for field in range(fields))
            rest.value, step = divmod(rest.value, steps)
            position = (step * extent).at_most(last_start)
            for start, stride in zip(starts, strides):
                start.value += position * stride
        return [start.value for start in starts]

    def _fetch(self, starts: Sequence[Integer]) -> list[Lanes]:
        return [_load(self._global(starts[1] + offset), self._builder, self._load_bytes) for offset in self._reads]

    def _write(self, store: int, starts: Sequence[Integer]) -> None:
        value, offset, nodes = self._variant.value, self._writes[store], in_order([self._variant.value])
        known = invariants(offset, nodes, lambda leaf: starts[1 + leaf.detail])
        for leaf, picks in zip(self._items, self._picks):
            pointers = [
                self._global(starts[1 + leaf.detail] + at) if leaf.detail else self._shared(at) for at in picks[store]
            ]
            items = [_load(pointer, self._builder, leaf.format.itemsize) for pointer in pointers]
            known[leaf] = concatenate([item.view(casts.stored_scalar(leaf.format)) for item in items])
        result = casts.as_stored(spread(value, emit(nodes, known), self._variant.items_per_store))
        with when(offset >= 0):
            _store(self._global(starts[0] + offset), result)

    def _rows(self, count: int) -> list[Integer]:
        """This thread's offsets in the next rows of the table."""
        bits, first = self._variant.offset_bits, self._next_row
        self._next_row += count * THREADS * bits // 8
        return [self._integer(first + row * THREADS * bits // 8, bits) for row in range(count)]

    def _integer(self, address: Integer, bits: int) -> Integer:
        return _load(self._global(address), self._builder, bits // 8).view(f"i{bits}").lane(0)

    def _global(self, address: Integer) -> Any:
        return self._builder.inttoptr(address.value, ir.IntType(8).as_pointer(GLOBAL))

    def _shared(self, offset: Integer) -> Any:
        return self._builder.gep(self._room, [I32(0), self._builder.trunc(offset.value, I32)])

    def _register(self, name: str) -> Integer:
        return Integer(self._builder, self._builder.zext(self._intrinsic(f"read.ptx.sreg.{name}.x", I32), I64))

    def _wait_for_block(self) -> None:
        if self._items:
            self._intrinsic("barrier0", ir.VoidType())

    def _intrinsic(self, name: str, result: Any) -> Any:
        function = self._builder.module.declare_intrinsic(f"llvm.nvvm.{name}", fnty=ir.FunctionType(result, []))
        return self._builder.call(function, [])
