"""How each dtype stores a number."""

from typing import Literal, NamedTuple


class Format(NamedTuple):
    """An item of the kind "packed" holds several numbers. It is copied as bytes, and never cast or computed with."""

    kind: Literal["bool", "int", "uint", "float", "complex", "packed"]
    bits: int  # of one part, for a complex number
    mantissa: int = 0  # stored bits
    has_infinity: bool = True  # or else the code of all ones is NaN, unless negative zero's is
    has_negative_zero: bool = True  # or else its code is the only NaN, and the bias is one more
    is_power_of_two: bool = False  # an exponent alone: no sign, no zero, no subnormals

    @property
    def is_inexact(self) -> bool:
        return self.kind not in ("bool", "int", "uint")

    @property
    def itemsize(self) -> int:
        return self.bits // (4 if self.kind == "complex" else 8)

    @property
    def magnitude_bits(self) -> int:
        """The bits of a float's exponent and mantissa."""
        return self.bits if self.is_power_of_two else self.bits - 1

    @property
    def bias(self) -> int:
        return (1 << self.magnitude_bits - self.mantissa - 1) - self.has_negative_zero

    @property
    def largest_code(self) -> int:
        """The bits of the largest finite float."""
        not_finite = 1 << self.mantissa if self.has_infinity else 1 if self.has_negative_zero else 0
        return (1 << self.magnitude_bits) - 1 - not_finite

    @property
    def smallest_normal(self) -> float:
        return 2.0 ** (-self.bias if self.is_power_of_two else 1 - self.bias)

    @property
    def largest(self) -> float:
        if not self.is_inexact:
            return 1 if self.kind == "bool" else (1 << self.bits - (self.kind == "int")) - 1
        exponent, fraction = divmod(self.largest_code, 1 << self.mantissa)
        return (1 + fraction / (1 << self.mantissa)) * 2.0 ** (exponent - self.bias)

    @property
    def lowest(self) -> float:
        if not self.is_inexact:
            return -self.largest - 1 if self.kind == "int" else 0
        return self.smallest_normal if self.is_power_of_two else -self.largest


BOOL = Format("bool", 8)
UINT8 = Format("uint", 8)
UINT64 = Format("uint", 64)
INT32 = Format("int", 32)
INT64 = Format("int", 64)
FLOAT64 = Format("float", 64, 52)
FLOAT32 = Format("float", 32, 23)
FLOAT16 = Format("float", 16, 10)
BFLOAT16 = Format("float", 16, 7)
FLOAT8_E5M2 = Format("float", 8, 2)
FLOAT8_E4M3FN = Format("float", 8, 3, has_infinity=False)
FLOAT8_E5M2FNUZ = Format("float", 8, 2, has_infinity=False, has_negative_zero=False)
FLOAT8_E4M3FNUZ = Format("float", 8, 3, has_infinity=False, has_negative_zero=False)
FLOAT8_E8M0FNU = Format("float", 8, 0, has_infinity=False, is_power_of_two=True)
FLOAT4_E2M1FN_X2 = Format("packed", 8)
