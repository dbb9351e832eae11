"""Integers and vectors for emitted code: portable LLVM IR, written like NumPy. LLVM lowers it for the CPU at hand."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

CACHE_LINE = 64  # bytes in a cache line

I32, I64 = ir.IntType(32), ir.IntType(64)
_FLOATS = {"f16": ir.HalfType(), "f32": ir.FloatType(), "f64": ir.DoubleType()}


def vector_type(scalar: str, count: int) -> Any:
    return ir.VectorType(_FLOATS.get(scalar) or ir.IntType(int(scalar[1:])), count)


def bytes_of(scalar: str) -> int:
    return int(scalar[1:]) // 8


def _arithmetic(instruction: str) -> Callable[[Integer, Integer | int], Integer]:
    return lambda self, other: self._made(getattr(self.builder, instruction)(self.value, self.like(other).value))


def _comparison(relation: str) -> Callable[[Integer, Integer | int], Integer]:
    return lambda self, other: self._made(self.builder.zext(self._holds(relation, other), I64))


@dataclass(frozen=True)
class Integer:
    """A 64-bit value of the running kernel, most often an address. A comparison gives 1 or 0.

    `//`, `%` and `>>` are for numbers that are not negative.
    """

    builder: Any
    value: Any

    __add__, __sub__, __mul__, __floordiv__, __mod__ = map(_arithmetic, ("add", "sub", "mul", "udiv", "urem"))
    __and__, __or__, __xor__, __lshift__, __rshift__ = map(_arithmetic, ("and_", "or_", "xor", "shl", "lshr"))
    __lt__, __le__, __gt__, __ge__, equals, differs = map(_comparison, ("<", "<=", ">", ">=", "==", "!="))

    def __divmod__(self, other: Integer | int) -> tuple[Integer, Integer]:
        return (quotient := self // other), self - quotient * other

    def __neg__(self) -> Integer:
        return self.like(0) - self

    def __abs__(self) -> Integer:
        return self.at_least(-self)

    def __bool__(self) -> bool:
        raise TypeError("this value is known only when the kernel runs; branch with `flow.when`")

    def like(self, other: Integer | int) -> Integer:
        return self._made(I64(int(other))) if isinstance(other, int) else other

    def at_most(self, limit: Integer | int) -> Integer:
        return self._made(self.builder.select(self._holds("<", limit), self.value, self.like(limit).value))

    def at_least(self, limit: Integer | int) -> Integer:
        return self._made(self.builder.select(self._holds(">", limit), self.value, self.like(limit).value))

    def replace(self, condition: Integer, other: Integer | int) -> Integer:
        """`other` if `condition` holds, else this."""
        return self._made(self.builder.select(condition.is_true(), self.like(other).value, self.value))

    def is_below(self, limit: Integer) -> Integer:
        """`0 <= self < limit`, in one comparison, for a limit that is not negative."""
        return self._made(self.builder.zext(self.builder.icmp_unsigned("<", self.value, limit.value), I64))

    def bit_length(self) -> Integer:
        return self.like(64) - self._made(self.builder.ctlz(self.value, ir.IntType(1)(0)))

    def is_true(self) -> Any:
        """As one bit. That of a comparison is the comparison itself, which no optimiser is there to find."""
        is_widened = isinstance(self.value, ir.CastInstr) and self.value.operands[0].type == ir.IntType(1)
        return self.value.operands[0] if is_widened else self._holds("!=", 0)

    def _holds(self, relation: str, other: Integer | int) -> Any:
        return self.builder.icmp_signed(relation, self.value, self.like(other).value)

    def _made(self, value: Any) -> Integer:
        return Integer(self.builder, value)

    def as_lane(self) -> Lanes:
        return Lanes(self.builder, self.builder.bitcast(self.value, vector_type("i64", 1)), "i64")

    def constants(self, scalar: str, numbers: Sequence[float]) -> Lanes:
        """A vector of `numbers`, in the function that this value belongs to."""
        typed = [float(number) if scalar in _FLOATS else int(number) for number in numbers]
        return Lanes(self.builder, ir.Constant(vector_type(scalar, len(typed)), typed), scalar)

    def reserve(self, nbytes: int) -> Integer:
        """The address of new memory on the stack, which lasts until the kernel returns."""
        with self.builder.goto_entry_block():
            memory = self.builder.alloca(ir.ArrayType(I64, -(-nbytes // 8)))
        memory.align = CACHE_LINE
        return Integer(self.builder, self.builder.ptrtoint(memory, I64))

    def call_library(self, name: str, *arguments: Integer) -> Integer:
        """Call a function of the system's C library, whose integers are all passed in registers."""
        function = self.builder.module.declare_intrinsic(name, fnty=ir.FunctionType(I64, [I64] * len(arguments)))
        return self._made(self.builder.call(function, [argument.value for argument in arguments]))

    def pointer(self, pointee: Any) -> Any:
        return self.builder.inttoptr(self.value, pointee.as_pointer())

    def entry(self, index: Integer | int) -> Integer:
        """An entry of the table of integers at this address."""
        return Integer(self.builder, self.builder.load((self + index * 8).pointer(I64), align=8))

    def set_entry(self, index: Integer | int, value: Integer | int) -> None:
        self.builder.store(self.like(value).value, (self + index * 8).pointer(I64), align=8)

    def record(self, kind: Any, index: Integer | int = 0) -> Any:
        """An entry of the table of such named tuples at this address, with an `Integer` for each field."""
        start = self + index * (8 * len(kind._fields))
        return kind._make(map(start.entry, range(len(kind._fields))))

    def call(self, *arguments: Integer | int) -> Integer:
        """Call the function at this address. Of the result, only the bits that it returns mean anything."""
        function = self.pointer(ir.FunctionType(I64, [I64] * len(arguments)))
        return self._made(self.builder.call(function, [self.like(argument).value for argument in arguments]))

    def load(self, scalar: str, count: int) -> Lanes:
        return Lanes(self.builder, self.builder.load(self.pointer(vector_type(scalar, count)), align=1), scalar)

    def store(self, lanes: Lanes) -> None:
        self.builder.store(lanes.value, self.pointer(lanes.value.type), align=1)

    def stream(self, lanes: Lanes) -> None:
        """Store a whole, aligned cache line without reading it first or keeping it in the cache."""
        store = self.builder.store(lanes.value, self.pointer(lanes.value.type), align=CACHE_LINE)
        store.set_metadata("nontemporal", self.builder.module.add_metadata([I32(1)]))

    def prefetch(self, nbytes: int = 1) -> None:
        """Start to load these bytes into the second-level cache. No address can make this fault."""
        byte = ir.IntType(8)
        signature = ir.FunctionType(ir.VoidType(), [byte.as_pointer(), I32, I32, I32])
        function = self.builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=signature)
        for at in range(0, nbytes, CACHE_LINE):
            self.builder.call(function, [(self + at).pointer(byte), I32(0), I32(2), I32(1)])


@dataclass(frozen=True)
class Lanes:
    """A vector of the running kernel. `scalar` names its lanes: "u8", "i32", "f64", and "u1" for a mask."""

    builder: Any
    value: Any
    scalar: str

    def __len__(self) -> int:
        return int(self.value.type.count)

    @property
    def bits(self) -> int:
        return int(self.scalar[1:])

    def like(self, other: Lanes | float) -> Lanes:
        """`other`, with a number repeated in every lane."""
        if isinstance(other, Lanes):
            return other
        number = float(other) if self.scalar in _FLOATS else int(other)
        return self._made(ir.Constant(self.value.type, [number] * len(self)))

    def view(self, scalar: str) -> Lanes:
        """The same bits as other lanes."""
        count = len(self) * self.bits // int(scalar[1:])
        return self._made(self.builder.bitcast(self.value, vector_type(scalar, count)), scalar)

    def to(self, scalar: str) -> Lanes:
        """C's conversion: integers wrap, and a float that an integer cannot hold is undefined."""
        old, new, widens = self.scalar[0], scalar[0], int(scalar[1:]) > self.bits
        if old == new == "f":
            instruction = "fpext" if widens else "fptrunc"
        elif old == "f":
            instruction = "fptosi" if new == "i" else "fptoui"
        elif new == "f":
            instruction = "sitofp" if old == "i" else "uitofp"
        else:
            instruction = ("sext" if old == "i" else "zext") if widens else "trunc"
        return self._made(getattr(self.builder, instruction)(self.value, vector_type(scalar, len(self))), scalar)

    def pick(self, lanes: Iterable[int], other: Lanes | None = None) -> Lanes:
        """The listed lanes. Those of `other`, which is as long as this vector, are numbered after its own."""
        indices = list(lanes)
        mask = ir.Constant(ir.VectorType(I32, len(indices)), indices)
        return self._made(self.builder.shuffle_vector(self.value, (self if other is None else other).value, mask))

    def settled(self) -> Lanes:
        """The same lanes, made as written. LLVM would merge the shuffles on either side, into many more than two."""
        floats = self.view("f32").value
        signature = ir.FunctionType(floats.type, [floats.type])
        fence = self.builder.module.declare_intrinsic(f"llvm.arithmetic.fence.v{floats.type.count}f32", fnty=signature)
        return self._made(self.builder.call(fence, [floats]), "f32").view(self.scalar)

    def replace(self, mask: Lanes, other: Lanes | float) -> Lanes:
        """`other` where `mask` holds, else this."""
        return self._made(self.builder.select(mask.value, self.like(other).value, self.value))

    def rarely_replace(self, mask: Lanes, other: Callable[[], Lanes]) -> Lanes:
        """`replace`, for an `other` that is so slow that it is worth a branch."""
        builder, usual = self.builder, self.builder.block
        with builder.if_then(
            builder.icmp_unsigned("!=", bits := builder.bitcast(mask.value, ir.IntType(len(mask))), bits.type(0)),
            likely=False,
        ):
            replaced, rare = self.replace(mask, other()), builder.block
        merged = builder.phi(self.value.type)
        merged.add_incoming(self.value, usual)
        merged.add_incoming(replaced.value, rare)
        return self._made(merged)

    def clamp(self, low: float, high: float) -> Lanes:
        """NaN stays NaN."""
        raised = self.replace(self < low, low)
        return raised.replace(raised > high, high)

    def lane(self, index: int) -> Integer:
        """One lane of signed integers."""
        return Integer(self.builder, self.builder.sext(self.builder.extract_element(self.value, I32(index)), I64))

    def repeated(self, count: int) -> Lanes:
        """So many lanes, made by repeating these."""
        return self if count == len(self) else self.pick(lane % len(self) for lane in range(count))

    def call(self, intrinsic: str, *others: Lanes | float) -> Lanes:
        """One of LLVM's intrinsics, such as "sqrt", whose operands and result have the type of these lanes."""
        operands = [self.value, *(self.like(other).value for other in others)]
        name = f"llvm.{intrinsic}.v{len(self)}{self.scalar.replace('u', 'i')}"
        signature = ir.FunctionType(self.value.type, [self.value.type] * len(operands))
        return self._made(self.builder.call(self.builder.module.declare_intrinsic(name, fnty=signature), operands))

    def call_library(self, name: str) -> Lanes:
        """A function of one float64 from the C library, for each lane."""
        double, result = _FLOATS["f64"], self.value
        function = self.builder.module.declare_intrinsic(name, fnty=ir.FunctionType(double, [double]))
        for lane in map(I32, range(len(self))):
            value = self.builder.call(function, [self.builder.extract_element(self.value, lane)])
            result = self.builder.insert_element(result, value, lane)
        return self._made(result)

    def isnan(self) -> Lanes:
        return self.differs(self)

    def differs(self, other: Lanes | float) -> Lanes:
        return self._compare("!=", other, self.builder.fcmp_unordered)

    def equals(self, other: Lanes | float) -> Lanes:
        return self._compare("==", other, self.builder.fcmp_ordered)

    def __le__(self, other: Lanes | float) -> Lanes:
        return self._compare("<=", other, self.builder.fcmp_ordered)

    def __ge__(self, other: Lanes | float) -> Lanes:
        return self._compare(">=", other, self.builder.fcmp_ordered)

    def __lt__(self, other: Lanes | float) -> Lanes:
        return self._compare("<", other, self.builder.fcmp_ordered)

    def __gt__(self, other: Lanes | float) -> Lanes:
        return self._compare(">", other, self.builder.fcmp_ordered)

    def __add__(self, other: Lanes | float) -> Lanes:
        return self._apply("fadd" if self.scalar in _FLOATS else "add", other)

    def __sub__(self, other: Lanes | float) -> Lanes:
        return self._apply("fsub" if self.scalar in _FLOATS else "sub", other)

    def __mul__(self, other: Lanes | float) -> Lanes:
        return self._apply("fmul" if self.scalar in _FLOATS else "mul", other)

    def __truediv__(self, other: Lanes | float) -> Lanes:
        """Integers round towards zero, and trap on a divisor of zero or a quotient that does not fit."""
        return self._apply({"f": "fdiv", "i": "sdiv", "u": "udiv"}[self.scalar[0]], other)

    def fmod(self, other: Lanes) -> Lanes:
        """Of floats, by a call of the C library for each lane."""
        return self._apply("frem", other)

    def __neg__(self) -> Lanes:
        return self._made(self.builder.fneg(self.value)) if self.scalar in _FLOATS else self.like(0) - self

    def __invert__(self) -> Lanes:
        return self ^ -1

    def __xor__(self, other: Lanes | int) -> Lanes:
        return self._apply("xor", other)

    def __and__(self, other: Lanes | int) -> Lanes:
        return self._apply("and_", other)

    def __or__(self, other: Lanes | int) -> Lanes:
        return self._apply("or_", other)

    def __lshift__(self, count: Lanes | int) -> Lanes:
        return self._apply("shl", count)

    def __rshift__(self, count: Lanes | int) -> Lanes:
        return self._apply("lshr", count)

    def signed_shift(self, count: Lanes | int) -> Lanes:
        """`>>` that repeats the sign bit."""
        return self._apply("ashr", count)

    def _apply(self, instruction: str, other: Lanes | float) -> Lanes:
        return self._made(getattr(self.builder, instruction)(self.value, self.like(other).value))

    def _compare(self, relation: str, other: Lanes | float, compare_floats: Any) -> Lanes:
        compare = {"f": compare_floats, "i": self.builder.icmp_signed, "u": self.builder.icmp_unsigned}[self.scalar[0]]
        return self._made(compare(relation, self.value, self.like(other).value), "u1")

    def _made(self, value: Any, scalar: str | None = None) -> Lanes:
        return Lanes(self.builder, value, scalar or self.scalar)


def concatenate(vectors: Sequence[Lanes]) -> Lanes:
    """Join vectors of one length. Past the last of them, the result may have spare lanes."""
    while len(vectors) > 1:
        pairs = zip(vectors[::2], [*vectors[1::2], vectors[-1]])
        vectors = [left.pick(range(2 * len(left)), right) for left, right in pairs]
    return vectors[0]
