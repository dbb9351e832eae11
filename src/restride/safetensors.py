"""Safetensors files, through functions shaped like those of `safetensors.torch`."""

import os
from collections.abc import Mapping
from typing import Any, Self

from .base import TensorBase, checked_tensor
from .checkpoints import safetensors_header
from .checkpoints.files import FilePath, map_privately, replacing
from .checkpoints.streaming import TensorWriter
from .errors import refusal
from .layout import dense
from .scope import check_placement
from .storage import over_buffer
from .tensor_class import Tensor

__all__ = ["SafetensorError", "load_file", "safe_open", "save_file"]


class SafetensorError(RuntimeError):
    """A file is not valid safetensors, or cannot give the tensor that was asked for."""


class safe_open:
    """A safetensors file, mapped copy-on-write. Its tensors stay valid after the `with` block has ended.

    No data is read until it is used. Truncating the file while one of its tensors lives kills the process.
    """

    def __init__(self, filename: FilePath, framework: str = "pt", device: Any = "cpu") -> None:
        if framework not in ("pt", "torch", "pytorch"):
            raise refusal(SafetensorError, f"the framework must be 'pt', got {framework!r}; tensors have .numpy()")
        check_placement(device)
        self._path = os.fspath(filename)
        with open(self._path, "rb") as file:
            try:
                self._entries, self._metadata = safetensors_header.read_header(file)
            except ValueError as error:
                raise refusal(SafetensorError, f"cannot read {self._path!r} as safetensors: {error}") from None
            self._memory: memoryview | None = map_privately(file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._memory = None

    def keys(self) -> list[str]:
        """The names of the tensors, sorted."""
        return sorted(self._entries)

    def offset_keys(self) -> list[str]:
        """The names of the tensors, in the order of their data."""
        return list(self._entries)

    def metadata(self) -> dict[str, str] | None:
        """The text that was saved with the tensors, if any."""
        return None if self._metadata is None else dict(self._metadata)

    def get_tensor(self, name: str) -> Tensor:
        """A tensor over the mapped file. Two calls with one name share memory."""
        entry = self._entry(name)
        if self._memory is None:
            raise refusal(SafetensorError, f"{self._path!r} is closed")
        if (dtype := safetensors_header.DTYPES.get(entry.code)) is None:
            raise refusal(SafetensorError, f"{name!r} has the dtype {entry.code:.20}, which restride lacks")
        storage = over_buffer(self._memory[entry.start : entry.end])
        return checked_tensor(Tensor, storage, dense(entry.shape), 0, dtype)

    def get_tensors(self) -> dict[str, Tensor]:
        """Every tensor, in the order of their data."""
        return {name: self.get_tensor(name) for name in self._entries}

    def get_slice(self, name: str) -> "_Slice":
        """An object with `get_shape()` and `get_dtype()`, which gives a view of the tensor when indexed."""
        return _Slice(self, name)

    def _entry(self, name: str) -> safetensors_header.Entry:
        if name not in self._entries:
            raise refusal(SafetensorError, f"{self._path!r} holds no tensor named {name!r}")
        return self._entries[name]


class _Slice:
    def __init__(self, file: safe_open, name: str) -> None:
        self._file, self._name, self._entry = file, name, file._entry(name)

    def get_shape(self) -> list[int]:
        """The size of each axis."""
        return list(self._entry.shape)

    def get_dtype(self) -> str:
        """The file's name for the dtype, such as `"BF16"`."""
        return self._entry.code

    def __getitem__(self, index: Any) -> Tensor:
        return self._file.get_tensor(self._name)[index]


def load_file(filename: FilePath, device: Any = "cpu") -> dict[str, Tensor]:
    """Every tensor of a file, mapped copy-on-write as by `safe_open`."""
    with safe_open(filename, device=device) as file:
        return file.get_tensors()


def save_file(tensors: Mapping[str, Tensor], filename: FilePath, metadata: Mapping[str, str] | None = None) -> None:
    """Write tensors of any layout, each in row-major order. A failure leaves an older file of that name whole."""
    if not isinstance(tensors, Mapping):
        raise refusal(ValueError, f"expected a dict of tensors, got {type(tensors).__name__}")
    tensors = dict(tensors)
    metadata = dict(metadata) if isinstance(metadata, Mapping) else metadata
    for name, tensor in tensors.items():
        _check_savable(name, tensor)
    if metadata is not None and not safetensors_header.is_text_mapping(metadata):
        raise refusal(TypeError, f"metadata must map strings to strings, got {metadata!r:.200}")
    ordered = safetensors_header.in_file_order(tensors)
    preamble, writer = safetensors_header.encode_header(ordered, metadata), TensorWriter()
    with replacing(os.fspath(filename)) as file:
        file.write(preamble)
        for entry in ordered.values():
            writer.write(file, entry)


def _check_savable(name: object, tensor: object) -> None:
    if not isinstance(name, str):
        raise refusal(TypeError, f"a tensor's name must be a string, got {name!r}")
    if name == safetensors_header.METADATA:
        raise refusal(ValueError, f"the format reserves the name {name!r}")
    if not isinstance(tensor, TensorBase):
        kind = type(tensor)
        raise refusal(ValueError, f"{name!r} must be a restride tensor, got {kind.__module__}.{kind.__name__}")
    if tensor.dtype not in safetensors_header.CODES:
        raise refusal(ValueError, f"the format has no {tensor.dtype}, which {name!r} is; save its view_as_real")
