"""How each dtype stores a number."""

from typing import Literal, NamedTuple


class Format(NamedTuple):
    kind: Literal["bool", "int", "uint", "float", "complex"]
    bits: int  # of one part, for a complex number
    mantissa: int = 0  # stored bits
    has_infinity: bool = True

    @property
    def itemsize(self) -> int:
        return self.bits // (4 if self.kind == "complex" else 8)

    @property
    def bias(self) -> int:
        return (1 << self.bits - self.mantissa - 2) - 1

    @property
    def largest_code(self) -> int:
        """The bits of the largest finite float. Without infinity, only the code of all ones is NaN."""
        return (1 << self.bits - 1) - 1 - (1 << self.mantissa if self.has_infinity else 1)

    @property
    def largest(self) -> float:
        if not self.mantissa:
            return 1 if self.kind == "bool" else (1 << self.bits - (self.kind == "int")) - 1
        exponent, fraction = divmod(self.largest_code, 1 << self.mantissa)
        return (1 + fraction / (1 << self.mantissa)) * 2.0 ** (exponent - self.bias)

    @property
    def lowest(self) -> float:
        return -self.largest if self.mantissa else -self.largest - 1 if self.kind == "int" else 0


FLOAT64 = Format("float", 64, 52)
FLOAT32 = Format("float", 32, 23)
FLOAT16 = Format("float", 16, 10)
BFLOAT16 = Format("float", 16, 7)
FLOAT8_E5M2 = Format("float", 8, 2)
FLOAT8_E4M3FN = Format("float", 8, 3, has_infinity=False)


BOOL, UINT8, INT32, INT64, UINT64 = (
    Format("bool", 8),
    Format("uint", 8),
    Format("int", 32),
    Format("int", 64),
    Format("uint", 64),
)
