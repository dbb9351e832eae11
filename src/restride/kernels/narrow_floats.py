"""Floats of 8 and 16 bits, held as unsigned integers, to and from float32."""

from .cpu import cpu_features
from .number_formats import BFLOAT16, FLOAT8_E4M3FN, FLOAT16, FLOAT32, Format
from .simd import Lanes

_MAGNITUDE, _INFINITY, _QUIET = 0x7FFF_FFFF, 0x7F80_0000, 0x0040_0000


def _is_native(format: Format) -> bool:
    """Elsewhere LLVM turns `half` into calls to a runtime library that Numba does not link."""
    return format == FLOAT16 and not cpu_features().isdisjoint({"f16c", "aarch64", "arm64"})


def _rebias(format: Format) -> int:
    return FLOAT32.bias - format.bias << FLOAT32.mantissa


def widen(codes: Lanes, format: Format) -> Lanes:
    """The exact float32 values of `codes`."""
    if _is_native(format):
        return codes.view("f16").to("f32")
    if format == FLOAT8_E4M3FN and _is_native(FLOAT16):
        return _widen_e4m3(codes)
    if format.is_power_of_two:
        return _widen_exponent(codes.to("i32"), format)
    aligned = codes.to("i32") << 32 - format.bits
    if format == BFLOAT16:
        return aligned.view("f32")
    code = codes.to("i32") & (1 << format.bits - 1) - 1
    shifted = code << FLOAT32.mantissa - format.mantissa
    subnormal = code.to("f32") * 2.0 ** (1 - format.bias - format.mantissa)
    bits = (shifted + _rebias(format)).replace(code < 1 << format.mantissa, subnormal.view("i32"))
    if format.has_negative_zero:
        bits = bits.replace(code > format.largest_code, shifted | _INFINITY)
    else:
        bits = bits.replace(aligned < -_MAGNITUDE, _INFINITY | _QUIET)  # only the sign bit alone is so low
    return (bits | aligned & ~_MAGNITUDE).view("f32")


def narrow(values: Lanes, format: Format) -> Lanes:
    """Round float32 to nearest even. As in PyTorch, overflow gives infinity, 448 in e4m3fn, and else NaN."""
    scalar = f"u{format.bits}"
    if _is_native(format):
        return values.to("f16").view(scalar)
    bits = values.view("i32")
    dropped = FLOAT32.mantissa - format.mantissa
    if format == BFLOAT16:
        return (_add_half(bits, dropped).replace(values.isnan(), bits | _QUIET) >> dropped).to(scalar)
    magnitude = bits & _MAGNITUDE
    if format.is_power_of_two:
        return _narrow_to_exponent(magnitude, format).to(scalar)
    overflow, sign = format.largest_code + format.has_infinity, 1 << format.bits - 1
    too_large = (overflow + (not format.has_negative_zero) << dropped) + _rebias(format)
    code = _rounded_code(magnitude.call("smin", too_large), format)
    sign_bits = bits >> 31 << format.bits - 1
    if format.has_negative_zero:
        return ((code | (magnitude > _INFINITY).view("i1").to("i32")) & sign - 1 | sign_bits).to(scalar)
    code &= 2 * sign - 1
    return (code | sign_bits).replace(code < 1, 0).to(scalar)


def _rounded_code(magnitude: Lanes, format: Format) -> Lanes:
    """In the low bits. Adding a float whose last place is the narrow one's makes the hardware round, subnormals too."""
    dropped, smallest_normal = FLOAT32.mantissa - format.mantissa, _rebias(format) + (1 << FLOAT32.mantissa)
    halves, lowest = ((lanes & _INFINITY).view("u16") for lanes in (magnitude, magnitude.like(smallest_normal)))
    exponent = halves.call("usub.sat", lowest).view("i32")  # x86 subtracts with a floor only in 16 bits
    anchor = exponent + (smallest_normal + (dropped << FLOAT32.mantissa))
    return (magnitude.view("f32") + anchor.view("f32")).view("i32") + (exponent >> dropped)


def _widen_e4m3(codes: Lanes) -> Lanes:
    """A float16 with these bits is the same number but for a factor, subnormal or not. NaN needs the top exponent."""
    shift, top = FLOAT16.mantissa - FLOAT8_E4M3FN.mantissa, 1 << FLOAT16.bits - 2
    halves = codes.view("i8").to("i16") << shift & ~top
    halves |= halves + (1 << shift) & top  # it carries so far only from a magnitude of all ones
    return widen(halves, FLOAT16) * 2.0 ** (FLOAT16.bias - FLOAT8_E4M3FN.bias)


def _widen_exponent(code: Lanes, format: Format) -> Lanes:
    """A code is a float32's exponent field, but for the two ends: 2**-127 is subnormal there, and the last is NaN."""
    bits = (code << FLOAT32.mantissa).replace(code < 1, 1 << FLOAT32.mantissa - 1)
    return bits.replace(code > format.largest_code, _INFINITY | _QUIET).view("f32")


def _narrow_to_exponent(magnitude: Lanes, format: Format) -> Lanes:
    """PyTorch's rule: from 1.5 times a power of two round up, and give the first code to all up to 2**-127."""
    half, nan = 1 << FLOAT32.mantissa - 1, format.largest_code + 1
    code = (magnitude + half >> FLOAT32.mantissa).replace(magnitude < half + 1, 0)
    return code.replace(code > nan, nan)


def narrow_tidy(values: Lanes) -> Lanes:
    """`narrow` to bfloat16 in half the steps, where any NaN has only zeros in the bits that are dropped."""
    if values.builder.module.triple.startswith("nvptx"):  # whose arithmetic gives a NaN of all ones
        return narrow(values, BFLOAT16)
    dropped = FLOAT32.mantissa - BFLOAT16.mantissa
    return (_add_half(values.view("i32"), dropped) >> dropped).to("u16")


def round_tidy(values: Lanes) -> Lanes:
    """`narrow_tidy`, and back to float32. Half is added; if that leaves the low bits 0, the mask makes the tie even."""
    raised = values.view("i32") + 0x8000
    mask = (raised << 16).view("u16").call("uadd.sat", raised.like(-1 << 17).view("u16"))
    return (raised & mask.view("i32")).view("f32")


def _add_half(bits: Lanes, dropped: int) -> Lanes:
    """Add so much that dropping the low bits rounds to nearest, and a tie to even."""
    return bits + (bits >> dropped & 1) + ((1 << dropped - 1) - 1)


def round_to_odd(values: Lanes) -> Lanes:
    """64-bit numbers as float32, with the last bit set if any was lost, so that `narrow` rounds them only once."""
    if values.scalar != "f64":
        lost = 0x7FF  # the low bits that a float64 may have no room for
        sticky = (values | (values & lost) + lost) & ~lost
        is_large = values > 2**53 if values.scalar == "u64" else (values > 2**53) | (values < -(2**53))
        values = values.replace(is_large, sticky).to("f64")
    nearest = values.to("f32")
    back = nearest.to("f64")
    overshot = (back.view("i64") & 2**63 - 1) > (values.view("i64") & 2**63 - 1)
    return (nearest.view("i32") - overshot.to("i32") | back.differs(values).to("i32")).view("f32")
