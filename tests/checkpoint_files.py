"""What the checkpoint tests share: tensors of arbitrary bits, and files put together by hand."""

import io
import json
import zipfile

import numpy as np
import torch
from parity import name_of

import restride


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
