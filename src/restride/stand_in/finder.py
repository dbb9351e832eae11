"""The modules and the package metadata of `torch`.

A name is the first of these that exists: one of the `ANSWERS`, restride's own, a module that holds some of either,
or an `absent` one.
"""

import importlib
import importlib.metadata
import sys
from collections.abc import Iterator
from functools import partial
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from ..support.errors import PACKAGE
from .absent import absent
from .answers import ANSWERS, VERSION
from .subclasses import overridable


class Finder:
    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] != "torch":
            return None
        return ModuleSpec(name, self, origin=PACKAGE, is_package=True)  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path = module.__name__
        names = _own_names(path) | ANSWERS.get(path, {})
        public = [name for name in names if not name.startswith("_")]
        vars(module).update(names, __all__=public, __getattr__=partial(_other_name, path))

    def find_distributions(self, context: Any = None) -> Iterator[importlib.metadata.Distribution]:
        """Only when it is asked for by name, so that a list of what is installed stays true."""
        if getattr(context, "name", None) == "torch":
            yield _Metadata()


class _Metadata(importlib.metadata.Distribution):
    def read_text(self, filename: str) -> str | None:
        return f"Metadata-Version: 2.1\nName: torch\nVersion: {VERSION}\n" if filename == "METADATA" else None

    def locate_file(self, path: Any) -> Any:
        return Path(__file__).parent / path


def _own_module(path: str) -> ModuleType | None:
    """The public module of restride's that has the place of this one of PyTorch's."""
    parent, _, name = path.rpartition(".")
    if not parent:
        return sys.modules[PACKAGE]
    home = _own_module(parent)
    found = getattr(home, name) if name in getattr(home, "__all__", ()) else None
    return found if isinstance(found, ModuleType) else None


def _own_names(path: str) -> dict[str, Any]:
    module = _own_module(path)
    names = {name: getattr(module, name) for name in getattr(module, "__all__", ())}
    return {
        name: overridable(value, path) if isinstance(value, FunctionType) else value
        for name, value in names.items()
        if not isinstance(value, ModuleType)
    }


def _other_name(module: str, name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    path = f"{module}.{name}"
    if _own_module(path) or any(f"{known}.".startswith(f"{path}.") for known in ANSWERS):
        return importlib.import_module(path)
    return absent(path)
