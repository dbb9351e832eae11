"""Hugging Face's model folders: the names of their files, and the index that says which shard holds a tensor."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from ..support.errors import refusal
from .files import STAGING_FOLDERS, FilePath
from .json_objects import parse_object
from .limits import MAX_HEADER_BYTES, is_text_mapping
from .signatures import SIGNATURE_BYTES, is_checkpoint
from .source import Source

SINGLE_FILE = "model.safetensors"
INDEX_FILE = f"{SINGLE_FILE}.index.json"

_STANDARD_NAMES = SINGLE_FILE, INDEX_FILE, "pytorch_model.bin", "pytorch_model.bin.index.json"  # transformers' order
_SUFFIXES = ".safetensors", ".bin", ".pt", ".pth", ".pth.tar", ".ckpt"
_TRAINER_SETTINGS = "training_args.bin"  # which transformers puts beside a model, and which holds no tensors
_INDEX_NAME = r"\.index(\.[^.]+)?\.json$"  # a variant, such as fp16, comes before the suffix
_SHARD_NUMBER = r"-\d{5,}-of-\d{5,}"
_FORMAT = "the index of a sharded model"


def shard_names(count: int, tag: str = "") -> list[str]:
    """With a `tag`, the interim names under which shards wait for an older model's files to be free."""
    suffix = f".interim-{tag}.safetensors" if tag else ".safetensors"
    return [SINGLE_FILE] if count == 1 else [f"model-{number + 1:05}-of-{count:05}{suffix}" for number in range(count)]


def is_model_file(name: str) -> bool:
    """Whether `save_sharded` could have written a file of this name."""
    shard = rf"model{_SHARD_NUMBER}(\.interim-\w+)?\.safetensors"
    return name in (SINGLE_FILE, INDEX_FILE) or bool(re.fullmatch(shard, name))


def find_weights(folder: FilePath) -> str:
    """The path of the file, or of the index, that holds a folder's model: one of a standard name, or the only one."""
    folder = os.fspath(folder)
    names = sorted(entry.name for entry in os.scandir(folder) if entry.name[0] != "." and not entry.is_dir())
    found = [name for name in _STANDARD_NAMES if name in names][:1] or _checkpoints_among(names, folder)
    if not found:
        raise refusal(FileNotFoundError, f"{folder!r} holds no *.index.json or *{', *'.join(_SUFFIXES)}")
    if all(re.search(_SHARD_NUMBER, name) for name in found):
        raise refusal(FileNotFoundError, f"{folder!r} holds the shard {found[0]!r}, but not its *.index.json")
    if len(found) > 1:
        raise refusal(RuntimeError, f"{folder!r} holds several checkpoints, so name one: {', '.join(found):.400}")
    return os.path.join(folder, found[0])


def _checkpoints_among(names: list[str], folder: str) -> list[str]:
    """An index stands for the shards that it lists."""
    shards_of = {name: _listed_shards(folder, name) for name in names if re.search(_INDEX_NAME, name)}
    passed_over = {_TRAINER_SETTINGS}.union(*shards_of.values())
    files = (name for name in names if name not in passed_over and _may_be_checkpoint(os.path.join(folder, name)))
    found = sorted([*filter(shards_of.get, shards_of), *files])
    if any(Path(folder).glob(STAGING_FOLDERS)):  # a save is short of its commit; other stray shards may be the model
        return [name for name in found if not is_model_file(name)] or found
    return found


def _listed_shards(folder: str, name: str) -> set[str]:
    """There are none in an index of something else, such as `search.index.json`."""
    with (index := Source.open(os.path.join(folder, name), mapped=False)).file:
        try:
            return set(map(os.path.normpath, _read_weight_map(index).values()))
        except RuntimeError:
            if any(f"{suffix}." in name.lower() for suffix in _SUFFIXES):  # a model's index, but damaged
                raise
            return set()


def _may_be_checkpoint(path: str) -> bool:
    """A usual suffix is enough, so that a damaged model is not passed over for its neighbour."""
    if path.lower().endswith(_SUFFIXES):
        return True
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return is_checkpoint(file.read(SIGNATURE_BYTES))


class Index:
    """A sharded model, whose index is open as `source`."""

    def __init__(self, source: Source, path: FilePath) -> None:
        self._source, self._path, self._shard_of = source, path, _read_weight_map(source)
        folder = os.path.dirname(path)
        paths = {shard: _shard_path(source, folder, shard) for shard in dict.fromkeys(self._shard_of.values())}
        self._names_in: dict[str, list[str]] = {}
        for name, shard in self._shard_of.items():
            self._names_in.setdefault(paths[shard], []).append(name)

    def load(self, load_file: Callable[[FilePath], Any]) -> dict[str, Any]:
        """The tensors that the index lists, in its order."""
        tensors = dict.fromkeys(self._shard_of)
        for _, listed in self.load_each(load_file):
            tensors |= listed
        return tensors

    def load_each(self, load_file: Callable[[FilePath], Any]) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Each shard's path and tensors, of which it keeps none."""
        return ((Path(path), self._listed(load_file(path), names)) for path, names in self._names_in.items())

    def _listed(self, held: Any, names: list[str]) -> dict[str, Any]:
        if not os.path.samestat(os.fstat(self._source.file.fileno()), os.stat(self._path)):
            raise self._source.refusal(_FORMAT, "another model was saved over it meanwhile; load it again")
        for name in names:
            if not isinstance(held, dict) or name not in held:
                shard = self._shard_of[name]
                raise self._source.refusal(_FORMAT, f"the shard {shard!r:.200} lacks the tensor {name!r:.200}")
        return {name: held[name] for name in names}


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
