"""What the checkpoint tests share: tensors of arbitrary bits, and files put together by hand."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import torch
from parity import DTYPES, name_of

import restride

FIXTURES = Path(__file__).with_name("fixtures")
STORED_DTYPES = [*DTYPES, "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu", "float4_e2m1fn_x2"]


class Call:
    """Pickles as a call of `function`, and then as the setting of a state."""

    def __init__(self, function, *arguments, state=None):
        self.reduced = function, arguments, state

    def __reduce__(self):
        return self.reduced


def noise(shape, dtype):
    """A PyTorch tensor of seeded random bits, NaN payloads included."""
    kind = getattr(torch, dtype)
    raw = np.random.default_rng(0).integers(0, 2 if dtype == "bool" else 256, (*shape, kind.itemsize), np.uint8)
    return torch.from_numpy(raw).view(kind).squeeze(-1)


def bits(tensor):
    """The dtype, the shape and the bytes of either library's tensor."""
    library = torch if isinstance(tensor, torch.Tensor) else restride
    flat = tensor.clone(memory_format=library.contiguous_format).view(-1)
    data = flat.view(library.uint8).numpy().tobytes() if len(flat) else b""
    return name_of(tensor.dtype), tuple(tensor.shape), data


def bits_by_name(tensors):
    return {name: bits(tensor) for name, tensor in tensors.items()}


def saved(library, obj, **options):
    library.save(obj, file := io.BytesIO(), **options)
    return file.getvalue()


def loaded(checkpoint, **options):
    return restride.load(io.BytesIO(checkpoint), **options)


def records_of(checkpoint):
    with zipfile.ZipFile(io.BytesIO(checkpoint)) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def zipped(records, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, data in records.items():
            archive.writestr(f"archive/{name}", data)
    return file.getvalue()


def safetensors_bytes(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data
