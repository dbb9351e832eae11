"""The stride-walking copy: visit a range of tiles and run the program's stages on each."""

from llvmlite import ir

from .addresses import call
from .jit import cpu_features, helper, kernel
from .program import SCALE, SHIFT, SOURCE, STAGE_BYTES, TARGET, read_header, read_loop, read_stage
from .simd import Integer, emitter


@emitter
def fence(anchor: Integer) -> None:
    """Make streamed stores visible to other threads. Only x86 orders them apart from ordinary stores."""
    if "x86_64" in cpu_features():
        signature = ir.FunctionType(ir.VoidType(), [])
        anchor.builder.call(anchor.builder.module.declare_intrinsic("llvm.x86.sse.sfence", fnty=signature), [])


@helper
def locate(program: int, tile: int, target: int, source: int, scale: int, shift: int) -> tuple[int, int, int, int]:
    """Where a tile starts in each operand."""
    header = read_header(program, 0)
    for index in range(header.loop_count):
        loop = read_loop(header.loops, index)
        start = min(tile % loop.steps * loop.extent, loop.last_start)
        tile //= loop.steps
        target += start * loop.target_stride
        source += start * loop.source_stride
        scale += start * loop.scale_stride
        shift += start * loop.shift_stride
    return target, source, scale, shift


@kernel(nogil=True)
def walk(program: int, target: int, source: int, scale: int, shift: int, scratch: int, first: int, last: int) -> None:
    header = read_header(program, 0)
    here = locate(program, first, target, source, scale, shift)
    moved = -1
    for tile in range(first, last):
        following = locate(program, tile + 1, target, source, scale, shift)
        ahead = (following[SOURCE] - here[SOURCE]) * header.prefetches
        slots = (here[TARGET], here[SOURCE], here[SCALE], here[SHIFT], scratch)
        for index in range(header.stage_count):
            stage = read_stage(header.stages, index)
            if stage.depends_on & moved:
                arguments = (
                    header.stages + index * STAGE_BYTES,
                    slots[stage.target_slot],
                    slots[stage.source_slot],
                    slots[stage.scale_slot],
                    slots[stage.shift_slot],
                    ahead * (stage.source_slot == SOURCE),
                )
                call(stage.kernel, arguments)
        moved = (
            1 << TARGET
            | (following[SOURCE] != here[SOURCE]) << SOURCE
            | (following[SCALE] != here[SCALE]) << SCALE
            | (following[SHIFT] != here[SHIFT]) << SHIFT
        )
        here = following
    fence(target)
