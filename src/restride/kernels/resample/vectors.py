"""What the resizing kernels need beyond `simd`."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir

from ..simd import I64, Integer, Lanes, concatenate

HALF = 16  # bytes; x86 shuffles within each half of a register more cheaply than across them


def zipped(left: Lanes, right: Lanes) -> list[Lanes]:
    """Lanes of the two in turn: first those from the lower part of each 16 bytes, then those from the upper."""
    count, span = len(left), 8 * HALF // left.bits
    return [
        left.pick(
            (
                side + start + part + lane
                for start in range(0, count, span)
                for lane in range(span // 2)
                for side in (0, count)
            ),
            right,
        )
        for part in (0, span // 2)
    ]


def packed(left: Lanes, right: Lanes, scalar: str, low: int, high: int) -> Lanes:
    """Two vectors of 32 bytes, clamped and narrowed to `scalar`. It undoes the order of `zipped`.

    Only written like this does LLVM see x86's one instruction in it.
    """
    return concatenate([left, right]).clamp(low, high).to(scalar).view("u64").pick([0, 2, 1, 3]).view(scalar)


def midpoint(left: Lanes, right: Lanes) -> Lanes:
    """Of bytes. A tie goes up."""
    return (left.to("u16") + right.to("u16") + 1 >> 1).to("u8")


def repeated(value: Integer, scalar: str, count: int) -> Lanes:
    """An integer of the running kernel, in every lane."""
    lane = value.builder.bitcast(value.value, ir.VectorType(I64, 1))
    return Lanes(value.builder, lane, "i64").to(scalar).pick([0] * count)


def without_fraction(lanes: Lanes, bits: Lanes) -> Lanes:
    """Signed fixed-point numbers as the nearest integers. A tie goes up."""
    builder = lanes.builder
    half = Lanes(builder, builder.shl(bits.like(1).value, bits.value), bits.scalar) >> 1
    return Lanes(builder, builder.ashr((lanes + half).value, bits.value), lanes.scalar)


def offset(base: Integer, index: Integer, stride: Integer | int) -> Integer:
    """`base + index * stride`."""
    factor = I64(stride) if isinstance(stride, int) else stride.value
    return base + Integer(base.builder, base.builder.mul(index.value, factor))


def summed(terms: Callable[[Integer], list[Lanes]], stop: Integer, step: int) -> list[Lanes]:
    """Emit a loop that adds up `terms(index)` over `range(0, stop, step)`, which must not be empty."""
    builder = stop.builder
    firsts = terms(Integer(builder, I64(0)))
    before, loop, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.cbranch(builder.icmp_signed("<", I64(step), stop.value), loop, after)

    def carried(first: Lanes) -> Lanes:
        phi = builder.phi(first.value.type)
        phi.add_incoming(first.value, before)
        return Lanes(builder, phi, first.scalar)

    builder.position_at_end(loop)
    index, so_far = builder.phi(I64), [carried(first) for first in firsts]
    sums = [total + term for total, term in zip(so_far, terms(Integer(builder, index)))]
    following = builder.add(index, I64(step))
    index.add_incoming(I64(step), before)
    index.add_incoming(following, loop)
    branch = builder.cbranch(builder.icmp_signed("<", following, stop.value), loop, after)
    branch.set_metadata("llvm.loop", _rolled(builder.module))
    builder.position_at_end(after)
    results = [carried(first) for first in firsts]
    for *phis, total in zip(so_far, results, sums):
        for phi in phis:
            phi.value.add_incoming(total.value, loop)
    return results


def _rolled(module: Any) -> Any:
    """The mark of a loop that LLVM must not unroll: most windows are so short that unrolling only adds branches."""
    mark = ir.MDValue(module, [], name=str(len(module.metadata)))
    mark.operands = (mark, module.add_metadata(["llvm.loop.unroll.disable"]))
    return mark
