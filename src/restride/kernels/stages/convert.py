"""The stage that changes dtype: load, `* scale + shift`, clamp, round, store.

Each line has `width` items, dense in the source and in the target.
"""

from functools import cache
from typing import Literal, NamedTuple

from ..addresses import entry
from ..jit import Kernel, kernel, vector_bytes
from ..narrow_floats import narrow, round_to_odd, widen
from ..number_formats import FLOAT32, FLOAT64, Format
from ..program import read_stage
from ..simd import Integer, Lanes, emitter


class Conversion(NamedTuple):
    target: Format
    source: Format
    saturate: bool = False
    scales: bool = False
    shifts: bool = False

    @property
    def arithmetic(self) -> Format:
        """The format of the scale and the shift: float32, unless that is too short for either side."""
        sides = self.target, self.source
        return FLOAT64 if any(side.bits > (32 if side.is_inexact else 16) for side in sides) else FLOAT32

    @property
    def keeps_bits(self) -> bool:
        return self == Conversion(self.source, self.source)


Advance = Literal[0, 1]
"""Whether a factor has one value for a line, or one for each item."""


def _scalar(format: Format) -> str:
    """The lanes that hold a format in memory."""
    return f"{'i' if format.kind == 'int' else 'f' if format.is_inexact and format.bits >= 32 else 'u'}{format.bits}"


def _load(address: Integer, format: Format, count: int) -> list[Lanes]:
    """The real part, and the imaginary one if there is any, as lanes that the hardware computes with."""
    if format.kind == "complex":
        pairs = address.load(_scalar(format), 2 * count)
        return [pairs.pick(range(part, 2 * count, 2)) for part in (0, 1)]
    lanes = address.load(_scalar(format), count)
    if format.kind == "bool":
        return [lanes.differs(0).to("u8")]
    return [widen(lanes, format) if format.is_inexact and format.bits < 32 else lanes]


def _encode(parts: list[Lanes], format: Format) -> Lanes:
    real, scalar = parts[0], _scalar(format)
    if format.kind == "bool":
        return (real.differs(0) | parts[-1].differs(0)).to(scalar)
    if format.kind == "complex":
        real = real.to(scalar)
        imaginary = parts[1].to(scalar) if len(parts) > 1 else real.like(0)
        return real.pick((lane + part for lane in range(len(real)) for part in (0, len(real))), imaginary)
    if format.is_inexact and format.bits < 32:
        return narrow(round_to_odd(real) if real.bits == 64 else real.to("f32"), format)
    if not format.is_inexact and real.scalar[0] == "f":
        return _truncate(real, format if format.bits >= 32 else Format("int", 32)).to(scalar)
    return real.to(scalar)


def _truncate(values: Lanes, format: Format) -> Lanes:
    """Floats to integers that saturate, with 0 for NaN. LLVM's own saturating conversion does not vectorise."""
    precision = (FLOAT64 if values.bits == 64 else FLOAT32).mantissa + 1
    inexact_bits = max(int(format.largest).bit_length() - precision, 0)
    ceiling = int(format.largest) >> inexact_bits << inexact_bits
    whole = values.replace(values.isnan(), 0).clamp(format.lowest, ceiling).to(_scalar(format))
    return whole.replace(values > ceiling, format.largest)


def _clamp(values: Lanes, format: Format) -> Lanes:
    if values.scalar[0] == "f":
        # A range that these lanes cannot hold exactly is left to _truncate, which saturates anyway.
        if not format.is_inexact and format.bits >= 32:
            return values
        return (values.to("f64") if format.bits == 64 else values).clamp(format.lowest, format.largest)
    own = Format("int" if values.scalar[0] == "i" else "uint", values.bits)
    return values.clamp(max(format.lowest, own.lowest), min(format.largest, own.largest))


@cache
def converter(conversion: Conversion, scale_step: Advance, shift_step: Advance) -> Kernel:
    arithmetic = _scalar(conversion.arithmetic)
    target_size, source_size = conversion.target.itemsize, conversion.source.itemsize
    scale_size, shift_size = scale_step * conversion.arithmetic.itemsize, shift_step * conversion.arithmetic.itemsize
    lanes = vector_bytes() // 2

    def converter_of(count: int):  # type: ignore[no-untyped-def]
        def factor(address: Integer, step: Advance) -> Lanes:
            return address.load(arithmetic, count) if step else address.load(arithmetic, 1).pick([0] * count)

        @emitter
        def convert_items(target: Integer, source: Integer, scale: Integer, shift: Integer, ahead: Integer) -> None:
            parts = _load(source, conversion.source, count)
            (source + ahead).prefetch(count * source_size)
            if conversion.scales:
                parts = [part.to(arithmetic) * factor(scale, scale_step) for part in parts]
            if conversion.shifts:
                parts[0] = parts[0].to(arithmetic) + factor(shift, shift_step)
            if conversion.saturate:
                parts = [_clamp(part, conversion.target) for part in parts]
            target.store(_encode(parts, conversion.target))

        return convert_items

    convert_vector, convert_item = converter_of(lanes), converter_of(1)

    @kernel(variant=(conversion, scale_step, shift_step))
    def convert(address: int, target: int, source: int, scale: int, shift: int, ahead: int) -> None:
        stage = read_stage(address, 0)
        step = lanes if stage.width >= lanes else 1
        for line in range(stage.lines):
            line_target = target + entry(stage.target_lines, line)
            line_source = source + entry(stage.source_lines, line)
            line_scale = scale + entry(stage.scale_lines, line)
            line_shift = shift + entry(stage.shift_lines, line)
            start = 0
            while start < stage.width:
                item = min(start, stage.width - step)
                to, at = line_target + item * target_size, line_source + item * source_size
                if step == lanes:
                    convert_vector(to, at, line_scale + item * scale_size, line_shift + item * shift_size, ahead)
                else:
                    convert_item(to, at, line_scale + item * scale_size, line_shift + item * shift_size, ahead)
                start += step

    return convert
