"""Other paths to this package: those in released pickles, and those under an alias such as `torch`."""

import importlib
import importlib.util
import sys
from functools import partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .base import TensorBase
from .errors import PACKAGE
from .ops.reduce.reduction import ValuesAndIndices
from .tensor_class import Tensor

# Release 0.1 pickled a function under the module that defined it. These lists are history, and never change.
_RELEASED_MODULES = """
    creation exchange ndarrays ranges sampling serialization threads ops.channels ops.contraction ops.conversion
    ops.copies ops.counting ops.extract ops.extrema ops.factories ops.flips ops.gathers ops.indexing ops.joins
    ops.masks ops.moments ops.numpy_spellings ops.ordering ops.padding ops.products ops.promotion ops.reducing
    ops.reductions ops.reinterpret ops.repeats ops.slices ops.splits ops.triangles ops.views ops.dlpack
    ops.pointwise.elementary
"""
_RELEASED_METHODS = {
    "to_bool": "bool", "to_uint8": "byte", "to_int8": "char", "to_int16": "short", "to_int32": "int",
    "to_int64": "long", "to_float16": "half", "to_bfloat16": "bfloat16", "to_float32": "float", "to_float64": "double",
    "cast_to_type": "type", "split_method": "split", "where_method": "where", "norm_method": "norm",
    "max_method": "max", "min_method": "min", "getitem": "__getitem__", "setitem": "__setitem__", "rows": "__iter__",
    "reversed_rows": "__reversed__", "matmul_operator": "__matmul__", "reflected_matmul": "__rmatmul__",
    "array": "__array__", "as_bool": "__bool__", "as_int": "__int__", "as_float": "__float__",
    "as_complex": "__complex__", "as_index": "__index__", "array_ufunc": "__array_ufunc__",
    "array_wrap": "__array_wrap__", "export_dlpack": "__dlpack__", "dlpack_device": "__dlpack_device__",
}  # fmt: skip


def open_other_paths() -> None:
    """Call this once the package has all its public names."""
    for released in _RELEASED_MODULES.split():
        path = f"{PACKAGE}.{released}"
        vars(sys.modules.setdefault(path, ModuleType(path)))["__getattr__"] = partial(_released, path)
    TensorBase.cuda = Tensor.cuda  # type: ignore[attr-defined]  # where release 0.1 defined it
    sys.meta_path.insert(0, _AliasFinder())


def _released(path: str, name: str) -> Any:
    if name == ValuesAndIndices.__name__:
        return ValuesAndIndices
    if name in _RELEASED_METHODS:
        return getattr(Tensor, _RELEASED_METHODS[name])
    package = sys.modules[PACKAGE]
    for home in package, Tensor, package.nn.functional:
        if not name.startswith("_") and callable(found := getattr(home, name, None)):
            return found
    raise AttributeError(f"module {path!r} has no attribute {name!r}")


class _AliasFinder:
    """After `sys.modules["torch"] = restride`, Python would run `torch.nn` anew, with a second `Tensor` class."""

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        alias, _, rest = name.partition(".")
        if alias == PACKAGE or not rest or getattr(sys.modules.get(alias), "__name__", None) != PACKAGE:
            return None
        own = f"{PACKAGE}.{rest}"
        exists = own in sys.modules or importlib.util.find_spec(own)
        return ModuleSpec(name, self, loader_state=own) if exists else None  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        sys.modules[module.__name__] = importlib.import_module(module.__spec__.loader_state)
