"""Hugging Face's model folders: the names of their files, and the index that says which shard holds a tensor."""

import fnmatch
import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from ..errors import refusal
from .files import FilePath
from .json_objects import parse_object
from .limits import MAX_HEADER_BYTES, is_text_mapping
from .source import Source

SINGLE_FILE = "model.safetensors"
INDEX_FILE = f"{SINGLE_FILE}.index.json"

_PREFERENCE = (
    *(SINGLE_FILE, INDEX_FILE, "pytorch_model.bin", "pytorch_model.bin.index.json"),  # in transformers' order
    *("*.safetensors.index.json", "*.safetensors", "*.index.json", "*.bin", "*.pt", "*.pth"),
)
_SHARD_NUMBER = r"-\d{5,}-of-\d{5,}"
_FORMAT = "the index of a sharded model"


def shard_name(number: int, count: int) -> str:
    return SINGLE_FILE if count == 1 else f"model-{number:05}-of-{count:05}.safetensors"


def is_model_file(name: str) -> bool:
    """Whether `save_sharded` could have written a file of this name."""
    return name in (SINGLE_FILE, INDEX_FILE) or bool(re.fullmatch(rf"model{_SHARD_NUMBER}\.safetensors", name))


def find_weights(folder: FilePath) -> str:
    """The path of the file, or of the index, that holds a folder's model."""
    folder = os.fspath(folder)
    names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    for pattern in _PREFERENCE:
        found = fnmatch.filter(names, pattern)
        whole = [name for name in found if not re.search(_SHARD_NUMBER, name)]
        if len(whole) == 1:
            return os.path.join(folder, whole[0])
        if whole:
            raise refusal(RuntimeError, f"{folder!r} holds several checkpoints, so name one: {', '.join(whole):.400}")
        if found:
            raise refusal(FileNotFoundError, f"{folder!r} holds the shard {found[0]!r}, but not its *.index.json")
    raise refusal(FileNotFoundError, f"{folder!r} holds no *.safetensors, *.index.json, *.bin, *.pt or *.pth")


def load_sharded(index: Source, folder: str, load_shard: Callable[[str], Any]) -> dict[str, Any]:
    """The tensors that an index lists, in its order."""
    shard_of = _read_weight_map(index)
    paths = {shard: _shard_path(index, folder, shard) for shard in dict.fromkeys(shard_of.values())}
    contents = {path: load_shard(path) for path in dict.fromkeys(paths.values())}
    tensors = {}
    for name, shard in shard_of.items():
        if not isinstance(held := contents[paths[shard]], dict) or name not in held:
            raise index.refusal(_FORMAT, f"the shard {shard!r:.200} lacks the tensor {name!r:.200}")
        tensors[name] = held[name]
    return tensors


def _read_weight_map(index: Source) -> dict[str, str]:
    if index.end > MAX_HEADER_BYTES:
        raise index.refusal(_FORMAT, f"it takes {index.end} bytes, and the limit is {MAX_HEADER_BYTES}")
    try:
        shard_of: Any = parse_object(index.read(0, index.end), "it").get("weight_map")
    except ValueError as error:
        raise index.refusal(_FORMAT, str(error)) from None
    if not is_text_mapping(shard_of):
        raise index.refusal(_FORMAT, "it needs a weight_map from the names of tensors to the names of files")
    return dict(shard_of)


def _shard_path(index: Source, folder: str, shard: str) -> str:
    """The name is judged, and not where it leads: in the Hub's cache, every file is a link out of its folder."""
    strictly_read = PureWindowsPath(shard)  # which knows both separators, and drives
    if strictly_read.anchor or ".." in strictly_read.parts:
        raise index.refusal(_FORMAT, f"a shard must lie inside the index's folder, got {shard!r:.200}")
    if not os.path.isfile(path := os.path.join(folder, *PurePosixPath(shard).parts)):
        raise refusal(FileNotFoundError, f"the shard {shard!r:.200}, which {index.name} lists, is missing")
    return path


def encode_index(shard_of: Mapping[str, str], total_bytes: int) -> bytes:
    index = {"metadata": {"total_size": total_bytes}, "weight_map": shard_of}
    text = f"{json.dumps(index, indent=2)}\n".encode()
    if len(text) > MAX_HEADER_BYTES:
        raise refusal(ValueError, f"the index would take {len(text)} bytes, and the limit is {MAX_HEADER_BYTES}")
    return text
