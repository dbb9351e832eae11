"""`nn.Module` as transforms use it: an object that holds buffers and other modules, and calls `forward`."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

from ..dtypes import DTypeLike
from ..ops.creation.constants import empty
from ..ops.movement.padding import pad
from ..scope import DeviceLike
from ..tensor_class import Tensor
from .subclasses import overridable

_pad: Callable[..., Tensor] = overridable(pad, __name__)


def _is_inexact(tensor: Tensor) -> bool:
    return tensor.is_floating_point() or tensor.is_complex()


class Module:
    """Its buffers and children are ordinary attributes. It never has parameters."""

    forward: Callable[..., Any]

    def __init__(self) -> None:
        self.training = True
        self._is_persistent: dict[str, bool] = {}  # for each buffer

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self.forward(*arguments, **keywords)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        self._is_persistent[name] = persistent
        setattr(self, name, tensor)

    def add_module(self, name: str, module: "Module | None") -> None:
        if not isinstance(module, Module | None):
            raise TypeError(f"expected a Module, got {type(module).__name__}")
        setattr(self, name, module)

    def named_children(self) -> Iterator[tuple[str, "Module"]]:
        return ((name, value) for name, value in vars(self).items() if isinstance(value, Module))

    def children(self) -> Iterator["Module"]:
        return (child for _, child in self.named_children())

    def modules(self) -> Iterator["Module"]:
        yield self
        for child in self.children():
            yield from child.modules()

    def _own_buffers(self) -> dict[str, Tensor]:
        return {name: buffer for name in self._is_persistent if (buffer := getattr(self, name)) is not None}

    def buffers(self) -> Iterator[Tensor]:
        return (buffer for module in self.modules() for buffer in module._own_buffers().values())

    def parameters(self) -> Iterator[Tensor]:
        return iter(())

    def state_dict(self, *, prefix: str = "") -> dict[str, Tensor]:
        state = {prefix + name: buffer for name, buffer in self._own_buffers().items() if self._is_persistent[name]}
        for name, child in self.named_children():
            state |= child.state_dict(prefix=f"{prefix}{name}.")
        return state

    def train(self, mode: bool = True) -> Self:
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """It concerns only parameters."""
        return self

    def _apply(self, convert: Callable[[Tensor], Tensor]) -> Self:
        for child in self.children():
            child._apply(convert)
        vars(self).update({name: convert(buffer) for name, buffer in self._own_buffers().items()})
        return self

    def to(self, *arguments: Any, **keywords: Any) -> Self:
        """Buffers of integers and bools keep their dtype."""
        if not _is_inexact(example := empty(0).to(*arguments, **keywords)):
            raise TypeError(f"a module can be cast only to a floating-point or complex dtype, got {example.dtype}")

        def convert(buffer: Tensor) -> Tensor:
            moved = buffer.to(*arguments, **keywords)
            return moved if _is_inexact(buffer) else buffer.to(moved.device)

        return self._apply(convert)

    def _cast_floats(self, cast: Callable[[Tensor], Tensor]) -> Self:
        return self._apply(lambda buffer: cast(buffer) if buffer.is_floating_point() else buffer)

    def cpu(self) -> Self:
        return self.to("cpu")

    def cuda(self, device: DeviceLike = "cuda") -> Self:
        return self.to(device=device)

    def half(self) -> Self:
        return self._cast_floats(Tensor.half)

    def bfloat16(self) -> Self:
        return self._cast_floats(Tensor.bfloat16)

    def float(self) -> Self:
        return self._cast_floats(Tensor.float)

    def double(self) -> Self:
        return self._cast_floats(Tensor.double)

    def extra_repr(self) -> str:
        return ""

    def __repr__(self) -> str:
        extra = self.extra_repr().splitlines()
        children = [f"({name}): {child!r}" for name, child in self.named_children()]
        if children or len(extra) > 1:
            extra = ["", textwrap.indent("\n".join(extra + children), "  ", lambda _line: True), ""]
        return type(self).__name__ + "(" + "\n".join(extra) + ")"


class ModuleList(Module):
    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__()
        for module in modules or ():
            self.append(module)

    def append(self, module: Module) -> Self:
        self.add_module(str(len(self)), module)
        return self

    def __iter__(self) -> Iterator[Module]:
        return self.children()

    def __len__(self) -> int:
        return sum(1 for _ in self.children())

    def __getitem__(self, index: int | slice) -> Module:
        return ModuleList(list(self)[index]) if isinstance(index, slice) else list(self)[index]


class Sequential(ModuleList):
    def __init__(self, *modules: Any) -> None:
        is_named = len(modules) == 1 and isinstance(modules[0], Mapping)
        super().__init__()
        for name, module in modules[0].items() if is_named else enumerate(modules):
            self.add_module(str(name), module)

    def __getitem__(self, index: int | slice) -> Module:
        return Sequential(dict(list(self.named_children())[index])) if isinstance(index, slice) else list(self)[index]

    def forward(self, input: Any) -> Any:
        for module in self:
            input = module(input)
        return input


class Identity(Module):
    def __init__(self, *_arguments: object, **_keywords: object) -> None:
        super().__init__()

    def forward(self, input: Any) -> Any:
        return input


class ZeroPad2d(Module):
    def __init__(self, padding: int | Sequence[int]) -> None:
        super().__init__()
        self.padding = (padding,) * 4 if isinstance(padding, int) else tuple(padding)

    def forward(self, input: Tensor) -> Tensor:
        return _pad(input, self.padding)


class UninitializedParameter:
    """A place for a tensor whose shape a lazy module learns from its first input."""

    def __init__(self, device: DeviceLike | None = None, dtype: DTypeLike | None = None) -> None:
        self.tensor = empty(0, device=device, dtype=dtype)

    def materialize(self, shape: Sequence[int]) -> None:
        self.tensor = self.tensor.new_empty(shape)

    def copy_(self, source: Tensor) -> None:
        self.tensor.copy_(source)


class LazyModuleMixin(Module):
    initialize_parameters: Callable[..., None]

    def _places(self) -> dict[str, UninitializedParameter]:
        return {name: value for name, value in vars(self).items() if isinstance(value, UninitializedParameter)}

    def _apply(self, convert: Callable[[Tensor], Tensor]) -> Self:
        for place in self._places().values():
            place.tensor = convert(place.tensor)
        return super()._apply(convert)

    def has_uninitialized_params(self) -> bool:
        return bool(self._places())

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if places := self._places():
            self.initialize_parameters(*arguments, **keywords)
            for name, place in places.items():
                self.register_buffer(name, place.tensor)
        return super().__call__(*arguments, **keywords)
