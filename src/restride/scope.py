"""The edge of what restride does: one device, the CPU, and no autograd."""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable
from contextlib import ContextDecorator
from typing import Any, NoReturn, Self

from .errors import refusal


class device:
    """Where a tensor lives. Only `device("cpu")` exists."""

    __slots__ = ()
    type = "cpu"
    index = None

    def __init__(self, type: object = "cpu", index: int | None = None) -> None:
        check_placement(type)

    def __repr__(self) -> str:
        return "device(type='cpu')"

    def __str__(self) -> str:
        return "cpu"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, device)

    def __hash__(self) -> int:
        return hash("cpu")


def check_placement(device: object, requires_grad: bool = False, pin_memory: bool = False) -> None:
    if device is not None and str(device) not in ("cpu", "cpu:0"):
        refuse_device(device)
    if pin_memory:
        refuse_device("pinned memory")
    if requires_grad:
        refuse_autograd()


def refuse_device(device: object) -> NoReturn:
    raise refusal(RuntimeError, f"restride runs on the CPU, and other devices are out of scope; got {device!r}")


def refuse_autograd() -> NoReturn:
    raise refusal(RuntimeError, "restride records no gradients, and autograd is out of scope")


CPU = device()


class StorageScheme(enum.Enum):
    """What PyTorch calls a tensor's `layout`. Sparse ones are out of scope."""

    strided = enum.auto()

    def __repr__(self) -> str:
        return "restride.strided"

    __str__ = __repr__


strided = StorageScheme.strided


class no_grad(ContextDecorator):
    """A context or decorator that changes nothing, since no gradients are ever recorded."""

    def __new__(cls, mode: bool | Callable[..., Any] = True) -> Any:
        return functools.wraps(mode)(cls()(mode)) if callable(mode) else super().__new__(cls)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        return None


class inference_mode(no_grad):
    """A context or decorator that changes nothing, like `no_grad`."""
