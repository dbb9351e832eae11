"""The stride walk: visit a range of tiles and run the program's stages on each."""

from llvmlite import ir

from .addresses import call, entry, reserver, set_entry
from .jit import cpu_features, kernel
from .program import (
    ALWAYS,
    LAST_WATCHED_SLOT,
    SCRATCH,
    SLOTS,
    STAGE_BYTES,
    read_box,
    read_header,
    read_loop,
    read_rounds,
    read_stage,
)
from .simd import Integer, emitter

_reserve_slots, _reserve_words = reserver(2 * SLOTS), reserver(SLOTS)


@emitter
def fence(anchor: Integer) -> None:
    """Make streamed stores visible to other threads. Only x86 orders them apart from ordinary stores."""
    if "x86_64" in cpu_features():
        signature = ir.FunctionType(ir.VoidType(), [])
        anchor.builder.call(anchor.builder.module.declare_intrinsic("llvm.x86.sse.sfence", fnty=signature), [])


@kernel(nogil=True)
def walk(program: int, frame: int, scratch: int, first: int, last: int) -> None:
    """It looks one tile ahead: each turn finds `tile` in every operand, and then works on the tile before it."""
    header = read_header(program, 0)
    slots, following = _reserve_slots(0), _reserve_words(0)
    set_entry(slots, SCRATCH, scratch)
    set_entry(slots, SLOTS + SCRATCH, 0)
    moved = -1
    for tile in range(first, last + 1):
        for slot in range(header.operand_count):
            set_entry(following, slot, entry(frame, slot))
        rest = tile
        for index in range(header.loop_count):
            loop = read_loop(header.loops, index)
            start = min(rest % loop.steps * loop.extent, loop.last_start)
            rest //= loop.steps
            for slot in range(header.operand_count):
                set_entry(following, slot, entry(following, slot) + start * entry(loop.strides, slot))
        if tile > first:
            will_move = ALWAYS
            for slot in range(header.operand_count):
                distance = entry(following, slot) - entry(slots, slot)
                set_entry(slots, SLOTS + slot, distance * header.prefetches)
                will_move |= (distance != 0) << min(slot, LAST_WATCHED_SLOT)
            for index in range(header.stage_count):
                stage = read_stage(header.stages, index)
                if stage.depends_on & moved:
                    call(stage.kernel, (header.stages + index * STAGE_BYTES, slots))
            moved = will_move
        for slot in range(header.operand_count):
            set_entry(slots, slot, entry(following, slot))
    fence(frame)


@kernel(nogil=True)
def walk_in_rounds(program: int, frame: int, scratch: int, first: int, last: int) -> None:
    """A reduction. What a unit adds, and in what order, does not depend on which thread takes it."""
    rounds = read_rounds(program, 0)
    for unit in range(first, last):
        kept, piece = unit // rounds.pieces, unit % rounds.pieces
        call(rounds.walk, (rounds.start, frame, scratch, 0, 1))
        for index in range(rounds.box_count):
            box = read_box(rounds.boxes, index)
            start, end = box.tiles * piece // rounds.pieces, box.tiles * (piece + 1) // rounds.pieces
            call(rounds.walk, (box.program, frame, scratch, kept * box.tiles + start, kept * box.tiles + end))
        call(rounds.walk, (rounds.finish, frame, scratch, unit, unit + 1))
