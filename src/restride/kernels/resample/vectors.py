"""What the resizing kernels need beyond `simd`."""

from collections.abc import Callable

from ..simd import I64, Integer, Lanes, concatenate, rolled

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
    return value.as_lane().to(scalar).repeated(count)


def without_fraction(lanes: Lanes, bits: Lanes) -> Lanes:
    """Signed fixed-point numbers as the nearest integers. A tie goes up."""
    return (lanes + (bits.like(1) << bits >> 1)).signed_shift(bits)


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
    branch.set_metadata("llvm.loop", rolled(builder.module))
    builder.position_at_end(after)
    results = [carried(first) for first in firsts]
    for *phis, total in zip(so_far, results, sums):
        for phi in phis:
            phi.value.add_incoming(total.value, loop)
    return results
