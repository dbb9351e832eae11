"""Other paths to this package: those in stored pickles, and those under an alias such as `torch`."""

import importlib
import importlib.util
import operator
import sys
from collections.abc import Mapping
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .errors import PACKAGE


def open_other_paths(former_paths: Mapping[str, str]) -> None:
    """Call this once the package has all its public names."""
    for former, public in former_paths.items():
        module, _, name = f"{PACKAGE}.{former}".rpartition(".")
        vars(_module_at(module)).setdefault(name, operator.attrgetter(public)(sys.modules[PACKAGE]))
    sys.meta_path.insert(0, _AliasFinder())


def _module_at(path: str) -> ModuleType:
    """The module that is there, or else an empty one, with parents so that `pickle` can import it."""
    if path not in sys.modules:
        _module_at(path.rpartition(".")[0])
    try:
        return importlib.import_module(path)
    except ModuleNotFoundError:
        return sys.modules.setdefault(path, ModuleType(path))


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
