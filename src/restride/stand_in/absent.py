"""Names of PyTorch's that restride lacks. Libraries mention hundreds as they are imported, and use few of them."""

from abc import ABCMeta
from functools import cache
from typing import Any, NoReturn

from ..support.left_out import subject_of


class Absent(ABCMeta):
    """Its classes can be imported, subclassed and used in annotations, and raise when asked to do something."""

    _path: str

    def _refuse(cls, *_arguments: object, **_keywords: object) -> NoReturn:
        user = "" if "_path" in vars(cls) else f", which {cls.__name__} is built on"
        subject = subject_of(cls._path.removeprefix("torch."))
        reason = f": {subject} out of scope" if subject else ""
        raise NotImplementedError(f"restride stands in for PyTorch here, and has no {cls._path}{user}{reason}")

    __call__ = __bool__ = __iter__ = __int__ = __float__ = _refuse

    def __getattr__(cls, name: str) -> Any:
        if "_path" not in vars(cls) or name.startswith("__"):  # a library's own subclass has only what it defines
            raise AttributeError(f"type object {cls.__name__!r} has no attribute {name!r}")
        return absent(f"{cls._path}.{name}")

    def __getitem__(cls, _parameters: object) -> "Absent":
        return cls

    def __repr__(cls) -> str:
        return f"<{cls._path}, which restride lacks>" if "_path" in vars(cls) else super().__repr__()


@cache
def absent(path: str) -> Any:
    """What stands at a dotted path. Asked whether it `is_available`, it says no."""
    module, _, name = path.rpartition(".")
    if name in ("is_available", "is_built", "is_initialized"):
        return lambda: False
    return Absent(name, (), {"_path": path, "__module__": module})
