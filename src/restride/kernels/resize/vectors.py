"""What the resizing kernels need beyond `simd`."""

from ..simd import Lanes, concatenate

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
