"""Check tensors for a safetensors file, and write them."""

from collections.abc import Mapping
from typing import IO

import numpy as np

from ... import dtypes
from ...base import TensorBase
from ...interop.numpy_views import Array, adopt
from ...support.errors import refusal
from ..limits import is_text_mapping
from ..streaming import TensorWriter
from .header import CODES, METADATA, encode_header, entry_for, in_file_order


class Contents:
    """All that one file will hold, checked before anything is written."""

    def __init__(self, tensors: Mapping[str, TensorBase | Array], metadata: Mapping[str, str] | None) -> None:
        if not isinstance(tensors, Mapping):
            raise refusal(ValueError, f"expected a dict of tensors, got {type(tensors).__name__}")
        self._tensors = {name: savable(name, tensor) for name, tensor in dict(tensors).items()}
        self._entries = in_file_order({name: entry_for(tensor) for name, tensor in self._tensors.items()})
        self._header = encode_header(self._entries, checked_metadata(metadata))

    def write(self, file: IO[bytes]) -> None:
        writer = TensorWriter()
        file.write(self._header)
        for name in self._entries:
            writer.write(file, self._tensors[name])


def checked_metadata(metadata: Mapping[str, str] | None) -> dict[str, str] | None:
    metadata = dict(metadata) if isinstance(metadata, Mapping) else metadata
    if metadata is not None and not is_text_mapping(metadata):
        raise refusal(TypeError, f"metadata must map strings to strings, got {metadata!r:.200}")
    return metadata


def savable(name: object, tensor: object) -> TensorBase:
    """A tensor or an array as a tensor, if the format can hold it under this name."""
    if not isinstance(name, str):
        raise refusal(TypeError, f"a tensor's name must be a string, got {name!r}")
    if name == METADATA:
        raise refusal(ValueError, f"the format reserves the name {name!r}")
    if isinstance(tensor, np.ndarray):
        if not dtypes.from_numpy_dtype(tensor.dtype):
            raise refusal(ValueError, f"the format has no {tensor.dtype}, which {name!r} is")
        tensor = adopt(TensorBase, np.asarray(tensor))
    if not isinstance(tensor, TensorBase):
        kind = type(tensor)
        raise refusal(
            ValueError, f"{name!r} must be a restride tensor or an ndarray, got {kind.__module__}.{kind.__name__}"
        )
    if tensor.dtype not in CODES:
        raise refusal(ValueError, f"the format has no {tensor.dtype}, which {name!r} is; save its view_as_real")
    if tensor.dtype is dtypes.float4_e2m1fn_x2 and not tensor.ndim:
        raise refusal(ValueError, f"the format lays pairs of float4 along the last axis, and {name!r} has no axis")
    return tensor
