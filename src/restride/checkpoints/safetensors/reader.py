"""The tensors of a safetensors file."""

from collections.abc import Callable, Mapping

from ...base import checked_tensor
from ...layout import Layout, dense
from ...storage import UntypedStorage
from ...support.errors import PACKAGE, refusal
from ...tensor_class import Tensor
from ..source import Source
from .header import DTYPES, Entry, Header, item_shape, parse_header

Placement = Callable[[UntypedStorage], UntypedStorage]


class SafetensorError(RuntimeError):
    """A file is not valid safetensors, or cannot give the tensor that was asked for."""

    __module__ = f"{PACKAGE}.safetensors"


def read_header(source: Source) -> Header:
    try:
        return parse_header(source)
    except ValueError as error:
        raise source.refusal("safetensors", str(error), SafetensorError) from None


def read_tensors(
    source: Source, entries: Mapping[str, Entry] | None = None, place: Placement = UntypedStorage.cpu
) -> dict[str, Tensor]:
    """These entries, or else all. They are read together, so that small ones keep the threads busy too."""
    entries = read_header(source).entries if entries is None else entries
    layouts = [_layout(name, entry) for name, entry in entries.items()]
    try:
        storages = source.storages([(start, end - start) for start, end, _, _ in entries.values()])
    except EOFError as error:
        reason = f"it may have been overwritten or truncated while open: {error}"
        raise source.refusal("safetensors", reason, SafetensorError) from None
    return {
        name: checked_tensor(Tensor, place(storage), layout, 0, DTYPES[entry.code])
        for (name, entry), layout, storage in zip(entries.items(), layouts, storages)
    }


def _layout(name: str, entry: Entry) -> Layout:
    if entry.code not in DTYPES:
        raise refusal(SafetensorError, f"{name!r:.200} has the dtype {entry.code:.20}, which restride lacks")
    if (shape := item_shape(entry)) is None:
        raise refusal(SafetensorError, f"the last axis of {name!r:.200} must fill whole bytes, got {entry.shape}")
    return dense(shape)
