"""The header of a safetensors file: eight bytes of length, then JSON that places each tensor in the bytes after it."""

import json
import os
import reprlib
from collections.abc import Mapping
from typing import IO, Any, NamedTuple

from .. import dtypes
from ..base import TensorBase
from ..errors import refusal
from ..layout import MAX_INDEX, Size
from .limits import EXTENTS, MAX_HEADER_BYTES, are_extents
from .signatures import SIGNATURE_BYTES, identify

# In the order in which the safetensors library writes them: widest first, which aligns every tensor.
DTYPES = {
    "U64": dtypes.uint64,
    "I64": dtypes.int64,
    "F64": dtypes.float64,
    "C64": dtypes.complex64,
    "F32": dtypes.float32,
    "U32": dtypes.uint32,
    "I32": dtypes.int32,
    "BF16": dtypes.bfloat16,
    "F16": dtypes.float16,
    "U16": dtypes.uint16,
    "I16": dtypes.int16,
    "F8_E4M3": dtypes.float8_e4m3fn,
    "F8_E5M2": dtypes.float8_e5m2,
    "I8": dtypes.int8,
    "U8": dtypes.uint8,
    "BOOL": dtypes.bool,
}
CODES = {dtype: code for code, dtype in DTYPES.items()}
METADATA = "__metadata__"
_LENGTH_BYTES = 8


class Entry(NamedTuple):
    """A tensor's place, in bytes from the start of the file."""

    start: int
    end: int
    code: str
    shape: tuple[int, ...]


def read_header(file: IO[bytes]) -> tuple[dict[str, Entry], dict[str, str] | None]:
    """The entries in the order of their data, and the metadata. A `ValueError` says what is wrong with the file."""
    file_size, start = os.fstat(file.fileno()).st_size, file.read(SIGNATURE_BYTES)
    length = int.from_bytes(start[:_LENGTH_BYTES], "little")
    if length > MAX_HEADER_BYTES and not start[_LENGTH_BYTES:].startswith(b"{"):
        raise ValueError(identify(start))
    if length > MAX_HEADER_BYTES:
        raise ValueError(f"its header takes {length} bytes, and the limit is {MAX_HEADER_BYTES}")
    data_start = _LENGTH_BYTES + length
    if data_start > file_size:
        raise ValueError(f"it is truncated: its header needs {data_start} bytes" if start else identify(start))
    file.seek(_LENGTH_BYTES)
    fields = _parse(file.read(length))
    metadata = fields.pop(METADATA, None)
    if metadata is not None and not is_text_mapping(metadata):
        raise ValueError(f"its metadata must map strings to strings, got {reprlib.repr(metadata)}")
    entries = {name: _entry(name, field, data_start) for name, field in fields.items()}
    entries = dict(sorted(entries.items(), key=lambda named: named[1][:2]))
    _check_coverage(entries, data_start, file_size)
    return entries, metadata


def is_text_mapping(value: object) -> bool:
    return isinstance(value, Mapping) and all(isinstance(text, str) for pair in value.items() for text in pair)


def _parse(text: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(text.decode(), object_pairs_hook=_without_repeats)
    except RecursionError:
        raise ValueError("its header nests too deeply") from None
    except ValueError as error:
        raise ValueError(f"its header is not valid JSON: {error}") from None
    if not isinstance(fields, dict):
        raise ValueError(f"its header must be a JSON object, got {reprlib.repr(fields)}")
    return fields


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"the name {name!r:.200} appears twice")
        fields[name] = value
    return fields


def _entry(name: str, field: Any, data_start: int) -> Entry:
    match field:
        case {"dtype": str(code), "shape": shape, "data_offsets": [start, end]} if are_extents([start, end]):
            if not are_extents(shape) or Size(filter(None, shape)).numel() > MAX_INDEX:
                raise ValueError(
                    f"the shape of {name!r:.200} must be {EXTENTS}, as must their product; got {reprlib.repr(shape)}"
                )
            # A dtype that we lack is refused only when its tensor is asked for.
            if start > end or (code in DTYPES and Size(shape).numel() * DTYPES[code].itemsize != end - start):
                raise ValueError(f"{name!r:.200}, {code:.20} of shape {tuple(shape)}, cannot fill bytes {start}:{end}")
            return Entry(data_start + start, data_start + end, code, tuple(shape))
    raise ValueError(f"{name!r:.200} needs a dtype, a shape and two data_offsets, got {reprlib.repr(field)}")


def _check_coverage(entries: dict[str, Entry], position: int, file_size: int) -> None:
    for name, entry in entries.items():
        if entry.start != position:
            raise ValueError(f"tensors must not overlap or leave gaps, but {name!r:.200} does at byte {entry.start}")
        position = entry.end
    if position != file_size:
        fault = "is truncated" if position > file_size else "has bytes that belong to no tensor"
        raise ValueError(f"it {fault}: its header describes {position} bytes, and it has {file_size}")


def in_file_order(tensors: Mapping[str, TensorBase]) -> dict[str, TensorBase]:
    order = list(CODES)
    return dict(sorted(tensors.items(), key=lambda named: (order.index(named[1].dtype), named[0])))


def encode_header(tensors: Mapping[str, TensorBase], metadata: Mapping[str, str] | None) -> bytes:
    """All that precedes the data of these tensors, in this order."""
    fields: dict[str, Any] = {} if metadata is None else {METADATA: dict(metadata)}
    end = 0
    for name, tensor in tensors.items():
        start, end = end, end + tensor.nbytes
        fields[name] = {"dtype": CODES[tensor.dtype], "shape": tensor.shape, "data_offsets": (start, end)}
    text = json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()
    text += b" " * (-len(text) % _LENGTH_BYTES)
    if len(text) > MAX_HEADER_BYTES:
        raise refusal(ValueError, f"the header would take {len(text)} bytes, and the limit is {MAX_HEADER_BYTES}")
    return len(text).to_bytes(_LENGTH_BYTES, "little") + text
