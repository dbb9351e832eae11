"""Put a staged model in place of a folder's older one, so that the folder holds one of them whole at every instant.

Readers take `model.safetensors` if it is there, and else the index. So one rename is the commit: of either into
place, or of a single file out of the way of shards. Until then no file that the old index lists may change. Where the
new shards need those names, they are committed under interim ones, and a second index then moves them to their own.
"""

import contextlib
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ..files import check_replaceable, duplicate, inherit_access, make_names_durable
from ..model_folders import INDEX_FILE, SINGLE_FILE, is_model_file, shard_names


def old_files(folder: Path) -> list[Path]:
    """The files of an older model, all of which may be replaced. A link is replaced itself, and never followed."""
    paths = sorted(path for path in folder.iterdir() if is_model_file(path.name))
    for path in paths:
        if not path.is_symlink():
            check_replaceable(path)
    return paths


def publish(shards: Sequence[Path], stage_index: Callable[[Sequence[str]], Path], folder: Path) -> None:
    """`stage_index` writes an index, beside the shards, that gives them these names."""
    old, names = old_files(folder), shard_names(len(shards))
    accesses = {path.name: path.stat() for path in old if not path.is_symlink()}

    def like_old(path: Path, name: str) -> Path:
        if accesses:  # a private model stays private under new names
            inherit_access(path, accesses.get(name) or next(iter(accesses.values())))
        return path

    staged = [like_old(path, name) for path, name in zip(shards, names)]
    if len(staged) == 1:
        os.replace(staged[0], folder / SINGLE_FILE)
        _remove_stale(folder, keep=names)
        return
    index = like_old(stage_index(names), INDEX_FILE)
    if set(names).isdisjoint(path.name for path in old):
        _commit(staged, listed := names, index, folder)
    else:
        listed = shard_names(len(staged), tag=os.urandom(6).hex())
        _commit(staged, listed, like_old(stage_index(listed), INDEX_FILE), folder)
        with _tidying(folder):
            for path, interim, name in zip(staged, listed, names):
                duplicate(folder / interim, path)
                os.replace(path, folder / name)
            make_names_durable(folder)
            os.replace(index, folder / INDEX_FILE)
            listed = names
    _remove_stale(folder, keep=[*listed, INDEX_FILE])


def _commit(shards: Sequence[Path], names: Sequence[str], index: Path, folder: Path) -> None:
    follows_one_file, placed = os.path.lexists(folder / SINGLE_FILE), []
    try:
        for path, name in zip(shards, names):
            placed.append(name)
            os.replace(path, folder / name)
        make_names_durable(folder)
        os.replace(index, folder / INDEX_FILE)
        placed.append(INDEX_FILE)
        make_names_durable(folder)
        if follows_one_file:
            os.replace(folder / SINGLE_FILE, index)  # into the staging folder, and away with it
    except BaseException as error:
        if isinstance(error, OSError) or (INDEX_FILE not in placed and index.exists()):  # Ctrl-C may follow the commit
            for name in reversed(placed):
                (folder / name).unlink(missing_ok=True)
        raise


def _remove_stale(folder: Path, keep: Sequence[str]) -> None:
    make_names_durable(folder)
    stale = [path for path in folder.iterdir() if is_model_file(path.name) and path.name not in keep]
    for path in sorted(stale, key=lambda path: path.name != INDEX_FILE):  # an index never outlives its shards
        with _tidying(folder):
            path.unlink(missing_ok=True)


@contextlib.contextmanager
def _tidying(folder: Path) -> Iterator[None]:
    """After the commit the model is saved, even if Windows refuses to replace or remove a file that is open."""
    try:
        yield
    except OSError as error:
        warnings.warn(f"save_sharded: the model is saved, but {folder} could not be tidied: {error}", stacklevel=1)
