"""The stride walk: visit a range of tiles and run the program's stages on each."""

from llvmlite import ir

from .addresses import call, lesser, reserver, set_entry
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
from .simd import Integer, Lanes, emitter, repeat

STACK_SCRATCH = 8192
"""Given no scratch memory, a walk has so many bytes on its stack."""

_reserve_slots, _reserve_words, _reserve_scratch = reserver(2 * SLOTS), reserver(SLOTS), reserver(STACK_SCRATCH // 8)


@emitter
def fence(anchor: Integer) -> None:
    """Make streamed stores visible to other threads. Only x86 orders them apart from ordinary stores."""
    if "x86_64" in cpu_features():
        signature = ir.FunctionType(ir.VoidType(), [])
        anchor.builder.call(anchor.builder.module.declare_intrinsic("llvm.x86.sse.sfence", fnty=signature), [])


@emitter
def _add_words(target: Integer, words: Integer, strides: Integer, steps: Integer, count: Integer) -> None:
    """`target[:count] = words + steps * strides`. Such loops take Numba longer to compile than all the rest."""

    def add(slot: Integer) -> tuple[()]:
        target.set_entry(slot, words.entry(slot) + steps * strides.entry(slot))
        return ()

    repeat(count, 1, add)


@emitter
def _look_ahead(slots: Integer, following: Integer, count: Integer, prefetches: Integer) -> Integer:
    """Note how far it is to the next tile in each slot. Returns a bit for each slot in which that is not 0."""

    def look(slot: Integer, moving: Lanes) -> tuple[Lanes]:
        distance = following.entry(slot) - slots.entry(slot)
        slots.set_entry(slot + SLOTS, distance * prefetches)
        return (
            moving | distance.as_lane().differs(0).to("i64") << slot.at_most(slot.like(LAST_WATCHED_SLOT)).as_lane(),
        )

    (moving,) = repeat(count, 1, look, count.constants("i64", [ALWAYS]))
    return moving.lane(0)  # type: ignore[no-any-return]


@kernel(nogil=True)
def walk(program: int, frame: int, scratch: int, first: int, last: int) -> None:
    """It looks one tile ahead: each turn finds `tile` in every operand, and then works on the tile before it."""
    header = read_header(program, 0)
    slots, following = _reserve_slots(0), _reserve_words(0)
    set_entry(slots, SCRATCH, scratch or _reserve_scratch(0))
    set_entry(slots, SLOTS + SCRATCH, 0)
    moved = -1
    for tile in range(first, last + 1):
        _add_words(following, frame, frame, 0, header.operand_count)
        rest = tile
        for index in range(header.loop_count):
            loop = read_loop(header.loops, index)
            start = lesser(rest % loop.steps * loop.extent, loop.last_start)
            rest //= loop.steps
            _add_words(following, following, loop.strides, start, header.operand_count)
        if tile > first:
            moving = _look_ahead(slots, following, header.operand_count, header.prefetches)
            for index in range(header.stage_count):
                stage = read_stage(header.stages, index)
                if stage.depends_on & moved:
                    call(stage.kernel, (header.stages + index * STAGE_BYTES, slots))
            moved = moving
        _add_words(slots, following, following, 0, header.operand_count)
    fence(frame)


@kernel(nogil=True)
def walk_in_rounds(program: int, frame: int, scratch: int, first: int, last: int) -> None:
    """A reduction. What a unit adds, and in what order, does not depend on which thread takes it."""
    rounds, scratch = read_rounds(program, 0), scratch or _reserve_scratch(0)
    for unit in range(first, last):
        kept, piece = unit // rounds.pieces, unit % rounds.pieces
        call(rounds.walk, (rounds.start, frame, scratch, 0, 1))
        for index in range(rounds.box_count):
            box = read_box(rounds.boxes, index)
            start, end = box.tiles * piece // rounds.pieces, box.tiles * (piece + 1) // rounds.pieces
            call(rounds.walk, (box.program, frame, scratch, kept * box.tiles + start, kept * box.tiles + end))
        call(rounds.walk, (rounds.finish, frame, scratch, unit, unit + 1))
