"""The edge of what restride does: the CPU, NVIDIA GPUs for copies, and no autograd."""

from __future__ import annotations

import enum
import functools
import re
from collections.abc import Callable
from contextlib import ContextDecorator
from dataclasses import dataclass
from typing import Any, NoReturn, Protocol, Self, TypeVar, overload

from .support.errors import PACKAGE, refusal

_DEVICE_TYPES = (
    "cpu cuda ipu xpu mkldnn opengl opencl ideep hip ve fpga maia xla lazy vulkan mps meta hpu mtia privateuseone"
)
_DEVICE = re.compile(rf"({_DEVICE_TYPES.replace(' ', '|')})(?::(0|[1-9][0-9]*))?")


class AnyDevice(Protocol):
    """Our `device`, or PyTorch's."""

    @property
    def type(self) -> str: ...
    @property
    def index(self) -> int | None: ...


DeviceLike = AnyDevice | str | int
Function = TypeVar("Function", bound=Callable[..., object])


@dataclass(frozen=True, init=False, repr=False)
class device:
    """Where a tensor lives. Any of PyTorch's devices can be named and compared, but only "cpu" and "cuda" used."""

    type: str = "cpu"  # the defaults serve released pickles, which hold no state
    index: int | None = None

    def __init__(self, type: DeviceLike = "cpu", index: int | None = None) -> None:
        name = f"cuda:{type}" if isinstance(type, int) else str(type)
        if not (match := _DEVICE.fullmatch(name if index is None else f"{name}:{index}")):
            raise refusal(RuntimeError, f"expected a device such as 'cpu' or 'cuda:0', got {type!r} and index {index}")
        vars(self).update(type=match[1], index=match[2] and int(match[2]))

    def __repr__(self) -> str:
        return f"device(type={self.type!r}{'' if self.index is None else f', index={self.index}'})"

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __enter__(self) -> Self:
        check_placement(self)
        return self

    def __exit__(self, *_exception: object) -> None:
        return None


def as_place(name: object, default: device | None = None) -> device:
    """`CPU` itself, or a GPU with its index. `None` stands for the `default`, or else the CPU."""
    if name is None:
        return default or CPU
    if (text := f"cuda:{name}" if type(name) is int else str(name)) in ("cpu", "cpu:0"):
        return CPU
    if not text.startswith("cuda"):
        refuse_device(name)
    return device("cuda", device(text).index or 0)


def check_placement(device: object, requires_grad: bool = False, pin_memory: bool = False) -> None:
    """For what can lie only on the CPU."""
    if as_place(device) is not CPU:
        raise refusal(RuntimeError, f"a GPU is out of scope here, got {device!r}; move tensors with .cuda() instead")
    if pin_memory:
        refuse_device("pinned memory")
    if requires_grad:
        refuse_autograd()


def refuse_device(device: object) -> NoReturn:
    rule = "restride runs on the CPU and copies on 'cuda', and other devices are out of scope"
    raise refusal(RuntimeError, f"{rule}; got {device!r}")


def refuse_autograd() -> NoReturn:
    raise refusal(RuntimeError, "restride records no gradients, and autograd is out of scope")


CPU = device()


class StorageScheme(enum.Enum):
    """What PyTorch calls a tensor's `layout`. Sparse ones are out of scope."""

    __module__ = PACKAGE

    strided = enum.auto()

    def __reduce_ex__(self, protocol: object) -> Any:
        return self.name

    def __repr__(self) -> str:
        return "restride.strided"

    __str__ = __repr__


strided = StorageScheme.strided


class no_grad(ContextDecorator):
    """A context or decorator that changes nothing, since no gradients are ever recorded."""

    @overload
    def __new__(cls, mode: bool = True) -> Self: ...
    @overload
    def __new__(cls, mode: Function) -> Function: ...  # type: ignore[misc]
    def __new__(cls, mode: bool | Callable[..., object] = True) -> Any:
        return functools.wraps(mode)(cls()(mode)) if callable(mode) else super().__new__(cls)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        return None


class inference_mode(no_grad):
    """A context or decorator that changes nothing, like `no_grad`."""


class set_grad_enabled(no_grad):
    """A call, context or decorator that accepts only `False`: autograd is out of scope."""

    def __init__(self, mode: bool) -> None:
        if mode:
            refuse_autograd()
