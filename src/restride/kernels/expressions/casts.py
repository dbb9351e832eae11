"""Values of each format in registers, and the casts between them.

A narrow float is its bits, and a complex number is two neighbouring lanes. A bool is a mask, or else the byte that was
loaded, until something computes with it: any byte but 0 is true, and merely moving it must not change it.
"""

from ..narrow_floats import narrow, round_to_odd, widen
from ..number_formats import FLOAT32, FLOAT64, INT32, Format
from ..simd import Integer, Lanes


def is_narrow(format: Format) -> bool:
    return format.kind == "float" and format.bits < 32


def scalar_of(format: Format) -> str:
    """The lanes that hold a format in registers."""
    if format.kind == "bool":
        return "u1"
    is_native_float = format.kind in ("float", "complex") and format.bits >= 32
    return f"{'i' if format.kind == 'int' else 'f' if is_native_float else 'u'}{format.bits}"


def lanes_per_item(format: Format) -> int:
    return 2 if format.kind == "complex" else 1


def stored_scalar(format: Format) -> str:
    """The lanes that hold a format as it was loaded."""
    return "u8" if format.kind == "bool" else scalar_of(format)


def load(address: Integer, format: Format, count: int) -> Lanes:
    return address.load(stored_scalar(format), count * lanes_per_item(format))


def as_mask(values: Lanes) -> Lanes:
    return values if values.scalar == "u1" else values.differs(0)


def as_stored(values: Lanes) -> Lanes:
    return values.to("u8") if values.scalar == "u1" else values


def part(pairs: Lanes, which: int) -> Lanes:
    return pairs.pick(range(which, len(pairs), 2))


def paired(real: Lanes, imaginary: Lanes) -> Lanes:
    return real.pick((lane + half for lane in range(len(real)) for half in (0, len(real))), imaginary)


def cast(values: Lanes, source: Format, target: Format, saturate: bool) -> Lanes:
    if source.kind == "complex":
        parts = [part(values, which) for which in range(2)]
    else:
        parts = [widen(values, source) if is_narrow(source) else as_stored(values)]
    if saturate:
        parts = [_clamp(each, target) for each in parts]
    real, scalar = parts[0], scalar_of(target)
    if target.kind == "bool":
        return real.differs(0) | parts[-1].differs(0)
    if target.kind == "complex":
        real = real.to(scalar)
        return paired(real, parts[1].to(scalar) if len(parts) > 1 else real.like(0))
    if is_narrow(target):
        return narrow(round_to_odd(real) if real.bits == 64 else real.to("f32"), target)
    if target.kind != "float" and real.scalar[0] == "f":
        return _truncate(real, target if target.bits >= 32 else INT32).to(scalar)
    return real.to(scalar)


def _truncate(values: Lanes, format: Format) -> Lanes:
    """Floats to integers that saturate, with 0 for NaN. LLVM's own saturating conversion does not vectorise."""
    precision = (FLOAT64 if values.bits == 64 else FLOAT32).mantissa + 1
    inexact_bits = max(int(format.largest).bit_length() - precision, 0)
    ceiling = int(format.largest) >> inexact_bits << inexact_bits

    def saturated() -> Lanes:
        whole = values.replace(values.isnan(), 0).clamp(format.lowest, ceiling).to(scalar_of(format))
        return whole.replace(values > ceiling, format.largest)

    if format.kind == "uint":
        return saturated()
    return values.to(scalar_of(format)).rarely_replace(~(values.call("fabs") < ceiling), saturated)


def _clamp(values: Lanes, format: Format) -> Lanes:
    if values.scalar[0] == "f":
        # A range that these lanes cannot hold exactly is left to _truncate, which saturates anyway.
        if format.kind in ("int", "uint") and format.bits >= 32:
            return values
        return (values.to("f64") if format.bits == 64 else values).clamp(format.lowest, format.largest)
    own = Format("int" if values.scalar[0] == "i" else "uint", values.bits)
    return values.clamp(max(format.lowest, own.lowest), min(format.largest, own.largest))
