"""The dtypes, their limits, and their NumPy counterparts."""

from __future__ import annotations

import builtins
import importlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from .kernels import number_formats
from .kernels.number_formats import Format
from .kernels.undisturbed import undisturbed
from .support.errors import refusal, warn

BY_NAME: dict[str, dtype] = {}

Item = int | Any
"""An element as a Python number. Only a run can tell which kind, so it must pass for an `int` and for a `float`."""


class _Castable(Protocol):
    def to(self, dtype: dtype, /) -> Self: ...


Castable = TypeVar("Castable", bound=_Castable)


class dtype:
    """The type of a tensor's items, such as `restride.float32`. Each exists once, so `is` compares them."""

    __slots__ = ("_format", "_legacy_name", "_name", "is_complex", "is_floating_point", "is_signed", "itemsize")

    def __init__(self, name: str, format: Format, legacy_name: str) -> None:
        self._name = name
        self._format = format
        self._legacy_name = f"restride.{legacy_name}Tensor"
        self.itemsize = format.itemsize
        self.is_floating_point = format.kind in ("float", "packed")
        self.is_complex = format.kind == "complex"
        self.is_signed = format.kind not in ("bool", "uint") and not format.is_power_of_two
        BY_NAME[name] = self

    def __setattr__(self, name: str, value: object) -> None:
        if hasattr(self, name):  # bounds are checked by `itemsize`, so it must stay true
            raise refusal(AttributeError, f"{name} of {self} cannot be changed")
        super().__setattr__(name, value)

    @property
    def name(self) -> str:
        """The name alone, such as "float32"."""
        return self._name

    @property
    def dtype(self) -> np.dtype[Any]:
        """NumPy's counterpart, under the name by which `numpy.dtype(t.dtype)` finds it."""
        return numpy_dtype(self)

    __numpy_dtype__ = dtype  # the name from NumPy 2.4 on

    def __repr__(self) -> str:
        return f"restride.{self._name}"

    def __reduce__(self) -> str:
        return self._name

    def __call__(self, tensor: Castable) -> Castable:
        """NumPy's spelling of a cast: `restride.uint8(t)`."""
        if not hasattr(tensor, "_dtype"):
            raise TypeError(f"{self}(): expected a tensor, got {type(tensor).__name__}; use restride.tensor")
        return tensor.to(self)


DTypeLike = dtype | str | np.dtype[Any] | type[builtins.bool | int | float | complex | np.generic]
"""What `as_dtype` takes."""

bool = dtype("bool", Format("bool", 8), "Bool")
uint8 = dtype("uint8", Format("uint", 8), "Byte")
uint16 = dtype("uint16", Format("uint", 16), "UInt16")
uint32 = dtype("uint32", Format("uint", 32), "UInt32")
uint64 = dtype("uint64", Format("uint", 64), "UInt64")
int8 = dtype("int8", Format("int", 8), "Char")
int16 = dtype("int16", Format("int", 16), "Short")
int32 = dtype("int32", Format("int", 32), "Int")
int64 = dtype("int64", Format("int", 64), "Long")
float8_e4m3fn = dtype("float8_e4m3fn", number_formats.FLOAT8_E4M3FN, "Float8_e4m3fn")
float8_e5m2 = dtype("float8_e5m2", number_formats.FLOAT8_E5M2, "Float8_e5m2")
float8_e4m3fnuz = dtype("float8_e4m3fnuz", number_formats.FLOAT8_E4M3FNUZ, "Float8_e4m3fnuz")
float8_e5m2fnuz = dtype("float8_e5m2fnuz", number_formats.FLOAT8_E5M2FNUZ, "Float8_e5m2fnuz")
float8_e8m0fnu = dtype("float8_e8m0fnu", number_formats.FLOAT8_E8M0FNU, "Float8_e8m0fnu")
float4_e2m1fn_x2 = dtype("float4_e2m1fn_x2", number_formats.FLOAT4_E2M1FN_X2, "Float4_e2m1fn_x2")
float16 = dtype("float16", number_formats.FLOAT16, "Half")
bfloat16 = dtype("bfloat16", number_formats.BFLOAT16, "BFloat16")
float32 = dtype("float32", number_formats.FLOAT32, "Float")
float64 = dtype("float64", number_formats.FLOAT64, "Double")
complex64 = dtype("complex64", number_formats.FLOAT32._replace(kind="complex"), "ComplexFloat")
complex128 = dtype("complex128", number_formats.FLOAT64._replace(kind="complex"), "ComplexDouble")

REAL_OF = {complex64: float32, complex128: float64}
COMPLEX_OF = {float32: complex64, float64: complex128}
OF_FORMAT = {of._format: of for of in reversed(BY_NAME.values())}
BYTE_FLOATS = frozenset(of for of in BY_NAME.values() if of.is_floating_point and of.itemsize == 1)
BITS_OF = {bfloat16: uint16} | dict.fromkeys(BYTE_FLOATS, uint8)
"""The dtypes that NumPy has at most through ml_dtypes, which is slow to import, and the integers with their bits."""

_OF_PYTHON_TYPE = {builtins.bool: bool, int: int64, float: float64, complex: complex128}


_default = float32
when_default_changes: list[Callable[[], None]] = []
"""What empties each memo that holds the default dtype."""


def get_default_dtype() -> dtype:
    """The dtype of Python floats and of new tensors: float32, unless `set_default_dtype` has changed it."""
    return _default


def set_default_dtype(d: DTypeLike, /) -> None:
    """Make float16, bfloat16, float32 or float64 the default in every thread. Call it before they start."""
    global _default
    if (chosen := as_dtype(d)) not in (float16, bfloat16, float32, float64):
        raise refusal(TypeError, f"expected float16, bfloat16, float32 or float64, got {chosen}")
    _default = chosen
    for forget in when_default_changes:
        forget()


def warn_if_discarding(source: dtype, target: dtype) -> None:
    """The words are PyTorch's, so that a filter for its warning serves for ours."""
    if source.is_complex and not target.is_complex and target is not bool:
        warn("Casting complex values to real discards the imaginary part")


def check_unpacked(of: dtype, error: type[Exception] = NotImplementedError) -> None:
    """Call this before treating an item as a number."""
    if of._format.kind == "packed":
        raise refusal(error, f"{of} packs two numbers into an item, and is only stored and moved; view it as uint8")


@cache
def numpy_dtype(of: dtype) -> np.dtype[Any]:
    check_unpacked(of, TypeError)
    if of in BITS_OF:
        ml_dtypes = undisturbed(lambda: importlib.import_module("ml_dtypes"))
        scalar_type: type[np.generic] = getattr(ml_dtypes, of._name)
        return np.dtype(scalar_type)
    return np.dtype(of._name)


@cache
def from_numpy_dtype(of: np.dtype[Any]) -> dtype | None:
    """The dtype with the same items, whatever their byte order."""
    return BY_NAME.get(of.name)


def as_dtype(value: object) -> dtype:
    """A dtype given as itself, a name, a Python type or a NumPy dtype."""
    if isinstance(value, dtype):
        return value
    found = None
    if isinstance(value, str):
        found = BY_NAME.get(value)
    elif isinstance(value, np.dtype):
        found = from_numpy_dtype(value)
    elif isinstance(value, type):
        is_numpy_scalar = issubclass(value, np.generic)
        found = from_numpy_dtype(np.dtype(value)) if is_numpy_scalar else _OF_PYTHON_TYPE.get(value)
    if found is None:
        raise refusal(TypeError, f"expected a dtype ({', '.join(BY_NAME)}), got {value!r}")
    return found


@dataclass(init=False)
class finfo:
    """The limits of a floating-point dtype: `bits`, `resolution`, `min`, `max`, `eps` and `smallest_normal`."""

    bits: int
    resolution: float
    min: float
    max: float
    eps: float
    smallest_normal: float
    tiny: float
    dtype: str

    def __init__(self, type: DTypeLike | None = None) -> None:
        of = _default if type is None else as_dtype(type)
        format = of._format
        check_unpacked(of)
        if not format.is_inexact:
            raise refusal(TypeError, f"expected a floating-point or complex dtype, got {of}; use iinfo")
        self.bits, self.min, self.max = format.bits, format.lowest, format.largest
        self.resolution = 10.0 ** -int(format.mantissa * math.log10(2))
        self.eps = 2.0**-format.mantissa
        self.smallest_normal = self.tiny = format.smallest_normal
        self.dtype = REAL_OF.get(of, of)._name


@dataclass(init=False)
class iinfo:
    """The limits of an integer dtype: `bits`, `min` and `max`."""

    bits: int
    min: int
    max: int
    dtype: str

    def __init__(self, type: DTypeLike) -> None:
        of = as_dtype(type)
        if of._format.kind not in ("int", "uint"):
            raise refusal(TypeError, f"expected an integer dtype, got {of}")
        self.bits, self.min, self.max = of._format.bits, int(of._format.lowest), int(of._format.largest)
        self.dtype = of._name
