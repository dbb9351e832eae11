"""How a pickle refers to a storage, whose bytes lie outside it."""

from typing import Any, NamedTuple

from ... import dtypes
from ..limits import are_extents
from .placeholder import Placeholder
from .vocabulary import as_text, name_of

UNTYPED_STORAGE = "torch.storage.UntypedStorage"
STORAGE_CLASSES = {
    dtype: dtype._legacy_name.replace("restride", "torch").replace("Tensor", "Storage")
    for dtype in dtypes.BY_NAME.values()
    if dtype not in (dtypes.uint16, dtypes.uint32, dtypes.uint64, *dtypes.BYTE_FLOATS)
}
"""Such as `torch.FloatStorage`. The newer dtypes have no class, and lie in untyped storages."""

STORED_DTYPES = {
    UNTYPED_STORAGE: dtypes.uint8,
    **{name: dtype for dtype, name in STORAGE_CLASSES.items()},
    **{name.replace("torch", "torch.cuda"): dtype for dtype, name in STORAGE_CLASSES.items()},
    # The placeholder of a quantised tensor shows its integers.
    "torch.QInt8Storage": dtypes.int8,
    "torch.QInt32Storage": dtypes.int32,
    **dict.fromkeys(["torch.QUInt8Storage", "torch.QUInt4x2Storage", "torch.QUInt2x4Storage"], dtypes.uint8),
}


class StorageReference(NamedTuple):
    key: str
    dtype: dtypes.dtype
    nbytes: int
    location: str
    window: tuple[int, int] | None  # in bytes; up to PyTorch 0.4, a storage could be a part of another


def parse_reference(reference: Any) -> StorageReference | Placeholder:
    """A storage, or the class of a module, which the legacy format saves with its source code."""
    match reference:
        case ("module" | b"module", Placeholder() as cls, *_):
            return cls
        case ("storage" | b"storage", cls, key, location, count, *view) if are_extents([count]):
            if (dtype := STORED_DTYPES.get(name_of(cls) or "")) is None:
                raise ValueError("expected a class of storages")
            window = _window(view, count, dtype.itemsize)
            return StorageReference(as_text(key), dtype, count * dtype.itemsize, as_text(location), window)
    raise ValueError("expected a reference to a storage")


def _window(view: list[Any], count: int, itemsize: int) -> tuple[int, int] | None:
    match view:
        case [] | [None]:
            return None
        case [(_, offset, size)] if are_extents([offset, size]) and offset + size <= count:
            return offset * itemsize, (offset + size) * itemsize
    raise ValueError("a part of a storage must lie inside it")
