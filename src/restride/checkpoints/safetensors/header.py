"""The header of a safetensors file: eight bytes of length, then JSON that places each tensor in the bytes after it."""

import json
import math
import reprlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from ... import dtypes
from ...base import TensorBase
from ...layout import MAX_INDEX
from ...support.errors import refusal
from ..json_objects import parse_object
from ..limits import EXTENTS, MAX_HEADER_BYTES, are_extents, is_text_mapping
from ..signatures import identify
from ..source import Source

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
    "F8_E5M2FNUZ": dtypes.float8_e5m2fnuz,
    "F8_E4M3FNUZ": dtypes.float8_e4m3fnuz,
    "F8_E8M0": dtypes.float8_e8m0fnu,
    "F8_E4M3": dtypes.float8_e4m3fn,
    "F8_E5M2": dtypes.float8_e5m2,
    "I8": dtypes.int8,
    "U8": dtypes.uint8,
    "F4": dtypes.float4_e2m1fn_x2,
    "BOOL": dtypes.bool,
}
CODES = {dtype: code for code, dtype in DTYPES.items()}
METADATA = "__metadata__"
_LENGTH_BYTES = 8
_BITS = {code: 8 * dtype.itemsize for code, dtype in DTYPES.items()} | {"F4": 4}  # a shape counts single numbers


class Entry(NamedTuple):
    """A tensor's place, in bytes from the start of the file."""

    start: int
    end: int
    code: str
    shape: tuple[int, ...]

    @property
    def nbytes(self) -> int:
        return self.end - self.start

    def rows(self, first: int, end: int) -> "Entry":
        """A part of the first axis."""
        pitch = self.nbytes // self.shape[0]
        return Entry(self.start + first * pitch, self.start + end * pitch, self.code, (end - first, *self.shape[1:]))


class Header(NamedTuple):
    entries: dict[str, Entry]  # in the order of their data
    metadata: dict[str, str] | None


def entry_for(tensor: TensorBase, start: int = 0) -> Entry:
    code, shape = CODES[tensor.dtype], tuple(tensor.shape)
    return Entry(start, start + tensor.nbytes, code, (*shape[:-1], 2 * shape[-1]) if code == "F4" else shape)


def item_shape(entry: Entry) -> tuple[int, ...] | None:
    """The shape of an entry's tensor, whose items may be pairs, or `None` if a pair would straddle two rows."""
    if entry.code != "F4":
        return entry.shape
    return None if entry.shape[-1] % 2 else (*entry.shape[:-1], entry.shape[-1] // 2)


def parse_header(source: Source) -> Header:
    """A `ValueError` says what is wrong with the file."""
    start = source.signature
    length = int.from_bytes(start[:_LENGTH_BYTES], "little")
    if not start or (length > MAX_HEADER_BYTES and not start[_LENGTH_BYTES:].startswith(b"{")):
        raise ValueError(identify(start))
    if length > MAX_HEADER_BYTES:
        raise ValueError(f"its header takes {length} bytes, and the limit is {MAX_HEADER_BYTES}")
    data_start = source.start + _LENGTH_BYTES + length
    if data_start > source.end:
        raise ValueError(f"it is truncated: its header needs {data_start} bytes")
    fields = parse_object(source.read(data_start - length, length), "its header", "utf-8")
    metadata = fields.pop(METADATA, None)
    if metadata is not None and not is_text_mapping(metadata):
        raise ValueError(f"its metadata must map strings to strings, got {reprlib.repr(metadata)}")
    # Each field is freed as its entry is made, so that the collector, which counts the growth, stays idle.
    entries = {name: _entry(name, fields.pop(name), data_start) for name in list(fields)}
    entries = {name: entries[name] for name in sorted(entries, key=entries.__getitem__)}
    _check_coverage(entries, data_start, source.end)
    return Header(entries, metadata)


def _entry(name: str, field: Any, data_start: int) -> Entry:
    try:
        code, shape, offsets = field["dtype"], field["shape"], field["data_offsets"]
        start, end = offsets
    except (KeyError, TypeError, ValueError):
        code = None
    if type(code) is not str or not are_extents(offsets):
        raise ValueError(f"{name!r:.200} needs a dtype, a shape and two data_offsets, got {reprlib.repr(field)}")
    if not are_extents(shape) or ((count := math.prod(shape)) or math.prod(filter(None, shape))) > MAX_INDEX:
        raise ValueError(
            f"the shape of {name!r:.200} must be {EXTENTS}, as must their product; got {reprlib.repr(shape)}"
        )
    # A dtype that we lack is refused only when its tensor is asked for.
    if start > end or (code in _BITS and count * _BITS[code] != 8 * (end - start)):
        raise ValueError(f"{name!r:.200}, {code:.20} of shape {tuple(shape)}, cannot fill bytes {start}:{end}")
    return Entry(data_start + start, data_start + end, code, tuple(shape))


def _check_coverage(entries: dict[str, Entry], position: int, file_size: int) -> None:
    for name, entry in entries.items():
        if entry.start != position:
            raise ValueError(f"tensors must not overlap or leave gaps, but {name!r:.200} does at byte {entry.start}")
        position = entry.end
    if position != file_size:
        fault = "is truncated" if position > file_size else "has bytes that belong to no tensor"
        raise ValueError(f"it {fault}: its header describes {position} bytes, and it has {file_size}")


def in_file_order(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    order = list(DTYPES)
    return dict(sorted(entries.items(), key=lambda named: (order.index(named[1].code), named[0])))


def encode_header(entries: Mapping[str, Entry], metadata: Mapping[str, str] | None) -> bytes:
    """All that precedes the data of these tensors, laid end to end in this order."""
    fields: dict[str, Any] = {} if metadata is None else {METADATA: dict(metadata)}
    end = 0
    for name, entry in entries.items():
        start, end = end, end + entry.nbytes
        fields[name] = {"dtype": entry.code, "shape": entry.shape, "data_offsets": (start, end)}
    text = json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()
    text += b" " * (-len(text) % _LENGTH_BYTES)
    if len(text) > MAX_HEADER_BYTES:
        raise refusal(ValueError, f"the header would take {len(text)} bytes, and the limit is {MAX_HEADER_BYTES}")
    return len(text).to_bytes(_LENGTH_BYTES, "little") + text
