"""NumPy's dtypes, scalars and arrays, other than those of objects.

NumPy's own `__setstate__` believes what it is told, such as that a dtype holds no pointers. So each object is made
anew here, through constructors that check.
"""

import math
import re
from typing import Any

import numpy as np

from ... import dtypes
from ...interop.numpy_views import Array
from ..limits import EXTENTS, are_extents
from .placeholder import Placeholder
from .vocabulary import WORD, Budget, Vocabulary, as_text, check_nesting, expect, name_of

_CORES = "numpy.core", "numpy._core"  # before and from NumPy 2
_ML_DTYPES = {f"ml_dtypes.{of._name}": of for of in dtypes.BITS_OF if of._format.kind == "float"}
_FIELD_BYTES = 32 * WORD  # about what NumPy keeps for a field

DType = np.dtype[Any]


def numpy_vocabulary(budget: Budget, encoding: str) -> Vocabulary:
    maker = _Maker(budget, encoding)
    return Vocabulary(
        constructors={f"{core}.multiarray.scalar": maker.scalar for core in _CORES}
        | {f"{core}.numeric._frombuffer": maker.array for core in _CORES},
        finishers={f"{core}.multiarray._reconstruct": maker.filled_array for core in _CORES}
        | {"numpy.dtype": maker.dtype},
        tokens=frozenset({"numpy.ndarray", *_ML_DTYPES}),
    )


class _Maker:
    def __init__(self, budget: Budget, encoding: str) -> None:
        self._budget, self._encoding = budget, encoding

    def dtype(self, call: Placeholder, state: Any) -> DType:
        match call.args, state:
            case (kind, _, _), (_, order, subarray, names, fields, itemsize, _, _, *extra):
                if name := name_of(kind):
                    return _named_dtype(name)
                if subarray is not None:
                    return _subarray_dtype(*expect(tuple, subarray))
                if names is not None:
                    return self._record_dtype(expect(tuple, names), expect(dict, fields), expect(int, itemsize))
                return _plain_dtype(as_text(order), as_text(kind), extra)
        raise TypeError("expected the state of a dtype")

    def _record_dtype(self, names: tuple[Any, ...], fields: dict[Any, Any], itemsize: int) -> DType:
        self._budget.pay_for_keys(names)
        places = [expect(tuple, fields[name]) for name in names]
        formats = [expect(np.dtype, place[0]) for place in places]
        self._pay_for_fields(formats)
        offsets = [expect(int, place[1]) for place in places]
        titles = [as_text(place[2]) if place[2:] else None for place in places]
        layout: Any = {"names": [*map(as_text, names)], "formats": formats, "offsets": offsets, "titles": titles}
        return np.dtype(layout | {"itemsize": itemsize})  # type: ignore[no-any-return]

    def _pay_for_fields(self, formats: list[DType], depth: int = 0) -> None:
        """NumPy recurses into a shared field each time that it appears."""
        check_nesting(depth)
        self._budget.spend(_FIELD_BYTES * len(formats))
        for format in formats:
            if fields := format.base.fields:
                self._pay_for_fields([place[0] for place in fields.values()], depth + 1)

    def scalar(self, dtype: Any, data: Any) -> Any:
        array = self.array(data, dtype, (), "C")
        if array.dtype.kind == "U":  # NumPy does not check code points
            codec = "utf-32-be" if array.dtype.str.startswith(">") else "utf-32-le"
            return np.str_(array.tobytes().decode(codec, "surrogatepass"))
        return array[()]

    def filled_array(self, call: Placeholder, state: Any) -> Array:
        match call.args, state:
            case (cls, _, _), (int(1), shape, dtype, is_fortran, data) if name_of(cls) == "numpy.ndarray":
                return self.array(data, dtype, shape, "F" if is_fortran is True else "C")
        raise TypeError("expected the state of a plain array")

    def array(self, data: Any, dtype: Any, shape: Any, order: Any, axes: Any = None) -> Array:
        dtype, order = expect(np.dtype, dtype), as_text(order)
        if isinstance(data, str):  # Python 2's, which was decoded
            data = data.encode(self._encoding)
        if not isinstance(data, bytes | bytearray):
            raise TypeError(f"expected an array's bytes, got {type(data).__name__}")
        if not are_extents(shape) or math.prod(shape) * dtype.itemsize != len(data) or dtype.subdtype:
            raise ValueError(f"an array needs a shape of {EXTENTS}, which its {len(data)} bytes fill")
        self._budget.spend(len(data))
        array: Array = np.ndarray(shape, dtype, bytearray(data), order="F" if order == "F" else "C")
        return array.transpose(axes) if are_extents(axes) else array


def _named_dtype(name: str) -> DType:
    if name not in _ML_DTYPES:
        raise TypeError(f"restride has no dtype {name:.80}")
    return dtypes.numpy_dtype(_ML_DTYPES[name])


def _subarray_dtype(base: Any, shape: Any) -> DType:
    if expect(np.dtype, base).subdtype or not are_extents(shape):
        raise TypeError(f"a field's shape must be {EXTENTS}, over single items")
    return np.dtype((base, tuple(shape)))


def _plain_dtype(order: str, code: str, extra: list[Any]) -> DType:
    if order not in ("<", ">", "|", "=") or not re.fullmatch(r"[biufcmMSUV][0-9]{1,9}", code):
        raise TypeError(f"its items must be numbers, text or bytes, got the code {code!r:.20}")
    match extra:
        case [(_, (unit, int(count), *_))] if code[0] in "mM" and as_text(unit) != "generic":
            if not re.fullmatch(r"[YMWDhm]|[munpfa]?s", as_text(unit)) or count < 1:
                raise ValueError("expected a unit of time")
            code += f"[{count}{as_text(unit)}]"
    return np.dtype(order + code)
