"""The tensors of a safetensors file."""

from collections.abc import Callable

from ...base import checked_tensor
from ...errors import PACKAGE, refusal
from ...layout import dense
from ...storage import UntypedStorage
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


def read_tensor(source: Source, name: str, entry: Entry, place: Placement = UntypedStorage.cpu) -> Tensor:
    if (dtype := DTYPES.get(entry.code)) is None:
        raise refusal(SafetensorError, f"{name!r:.200} has the dtype {entry.code:.20}, which restride lacks")
    if (shape := item_shape(entry)) is None:
        raise refusal(SafetensorError, f"the last axis of {name!r:.200} must fill whole bytes, got {entry.shape}")
    try:
        storage = source.storage(entry.start, entry.nbytes)
    except EOFError as error:
        reason = f"it was overwritten or truncated while open: {error}"
        raise source.refusal("safetensors", reason, SafetensorError) from None
    return checked_tensor(Tensor, place(storage), dense(shape), 0, dtype)


def read_tensors(source: Source, place: Placement = UntypedStorage.cpu) -> dict[str, Tensor]:
    return {name: read_tensor(source, name, entry, place) for name, entry in read_header(source).entries.items()}
