"""The stride walk: visit a range of tiles and run the program's stages on each."""

from typing import NamedTuple

from llvmlite import ir

from .cpu import cpu_features
from .flow import Variable, loop, when
from .intrinsics import emitter, reader
from .jit import kernel
from .program import (
    ALWAYS,
    BEGINS,
    ENDS,
    LAST_WATCHED_SLOT,
    MEASURES,
    RESHAPED,
    SCRATCH,
    SHARES,
    SLOTS,
    Header,
    Loop,
    Stage,
)
from .simd import Integer


class _Cut(NamedTuple):
    """A `Loop`, for the true size of its axis."""

    steps: int
    extent: int
    last_start: int
    row: int


_entry = emitter(lambda table, index: table.entry(index))
_set_entry = emitter(lambda table, index, value: table.set_entry(index, value), None)
_lesser = emitter(lambda a, b: a.at_most(b))  # Numba would compile `min` as a function of its own
_reserve_slots = emitter(lambda anchor: anchor.reserve(16 * SLOTS))
_reserve_words = emitter(lambda anchor: anchor.reserve(8 * SLOTS))
_lay_out = emitter(lambda kernel, program, geometry, slots: kernel.call(program, geometry, slots), None)
_run_stage = emitter(lambda stage, slots: stage.record(Stage).kernel.call(stage, slots), None)
_read_header, _read_cut, _read_stage = map(reader, (Header, _Cut, Stage))
_STAGE_BYTES = 8 * len(Stage._fields)


@emitter
def _fence(anchor: Integer) -> None:
    """Make streamed stores visible to other threads. Only x86 orders them apart from ordinary stores."""
    if "x86_64" in cpu_features():
        signature = ir.FunctionType(ir.VoidType(), [])
        anchor.builder.call(anchor.builder.module.declare_intrinsic("llvm.x86.sse.sfence", fnty=signature), [])


@emitter
def _add_words(target: Integer, words: Integer, strides: Integer, steps: Integer, count: Integer) -> None:
    """`target[:count] = words + steps * strides`. Such loops take Numba longer to compile than all the rest."""
    for slot in loop(count):
        target.set_entry(slot, words.entry(slot) + steps * strides.entry(slot))


@emitter
def _cut(cuts: Integer, geometry: Integer, loops: Integer, count: Integer) -> Integer:
    """Note the `_Cut` of each of the first loops. Returns how many tiles they visit."""
    tiles = Variable(count.like(1))
    for index in loop(count):
        row, extent, grain = loops.record(Loop, index)
        size = (geometry + row).entry(0)
        even = _pieces(size, _pieces(size, extent) * grain.at_least(1)) * grain.at_least(1)
        steps = ((size + (extent >> 1)) // extent).replace(grain, _pieces(size, even))
        cut = _Cut(steps, extent.replace(grain, even), ((steps - 1) * extent).replace(grain, size - even), row)
        for field, value in enumerate(cut):
            cuts.set_entry(index * len(cut) + field, value)
        tiles.value *= steps
    return tiles.value


def _pieces(whole: Integer, part: Integer) -> Integer:
    return (whole + part - 1) // part


@emitter
def _in_stripes(tile: Integer, cuts: Integer, stripe: Integer) -> Integer:
    """The tile to visit in this one's turn."""
    columns, rows = (cuts.entry(index * len(_Cut._fields)) for index in range(2))
    turn = tile % (columns * rows)
    left = turn // (stripe * rows) * stripe
    width, within = stripe.at_most(columns - left), turn - left * rows
    return tile - turn + within // width * columns + left + within % width


@emitter
def _look_ahead(slots: Integer, following: Integer, program: Integer, frame: Integer) -> Integer:
    """Note how far to prefetch in each slot. Returns a bit for each operand that moves, or `RESHAPED`."""
    header, changes = program.record(Header), Variable(frame.like(ALWAYS))
    operands = header.operand_count
    for slot in loop(operands + header.loop_count):
        distance = following.entry(slot) - slots.entry(slot)
        slots.set_entry(slot + SLOTS, distance * header.prefetches)
        with when(header.leads & (slot < operands)), when(lead := frame.entry(operands + slot + 1)):
            slots.set_entry(slot + SLOTS, lead)
        bit = (slot.like(1) << slot.at_most(LAST_WATCHED_SLOT)).replace(slot >= operands, RESHAPED)
        changes.value |= bit * distance.differs(0)
    return changes.value


@kernel()
def walk(program: int, frame: int, scratch: int, first: int, last: int) -> None:
    """It looks one tile ahead: each turn finds `tile` in every operand, and then works on the tile before it.

    What a unit of a reduction adds, and in what order, does not depend on which thread takes it.
    """
    header, geometry = _read_header(program, 0), _entry(frame, 0)
    operands, pieces, used_slots = header.operand_count, header.pieces, header.operand_count + header.loop_count
    slots, following, cuts = _reserve_slots(0), _reserve_words(0), _reserve_words(0)
    _set_entry(slots, SCRATCH, scratch)
    _set_entry(slots, SLOTS + SCRATCH, 0)
    _set_entry(slots, MEASURES, scratch + header.measures)
    sharing = _cut(cuts, geometry, header.loops, header.reduced_loops)
    units = _cut(cuts, geometry, header.loops, header.loop_count) // sharing * pieces
    unit = units * first // SHARES
    begin, changed = unit * sharing // pieces, ALWAYS | RESHAPED | BEGINS
    for tile in range(begin, units * last // SHARES * sharing // pieces + 1):
        is_next_unit = tile == (unit + 1) * sharing // pieces
        unit += is_next_unit
        _add_words(following, frame + 8, geometry + 8, 1, operands)
        _add_words(following, following, header.piece_strides, unit % pieces, operands)
        rest = _in_stripes(tile, cuts, header.stripe) if header.stripe else tile
        for index in range(header.loop_count):
            steps, extent, last_start, row = _read_cut(cuts, index)
            start, rest = _lesser(rest % steps * extent, last_start), rest // steps
            size = _entry(geometry + row, 0)
            _set_entry(following, operands + index, size - start if start == last_start else extent)
            _add_words(following, following, geometry + row + 8, start, operands)
        if tile > begin:
            changing = _look_ahead(slots, following, program, frame)
            if changed & RESHAPED:
                _lay_out(header.lay_out, program, geometry, slots)
            for index in range(header.stage_count):
                if _read_stage(header.stages, index).depends_on & (changed | ENDS * is_next_unit):
                    _run_stage(header.stages + index * _STAGE_BYTES, slots)
            changed = changing | BEGINS * is_next_unit
        _add_words(slots, following, following, 0, used_slots)
    if header.streams:
        _fence(frame)
