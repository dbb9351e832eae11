"""Whole models: `load` by content, over indexes and folders, and `save_sharded`."""

import io
import json
import os
import stat
import tracemalloc
import weakref

import numpy as np
import pytest
import safetensors.torch
import torch
from checkpoint_files import FIXTURES, bits, bits_by_name, noise
from huggingface_hub import save_torch_state_dict
from parity import twins

import restride
from restride.checkpoints import model_folders
from restride.safetensors import load_shards, save_sharded

INDEX = "model.safetensors.index.json"
MODEL = {f"{name}.weight": noise((5, 8), name) for name in ("uint8", "float32", "bfloat16", "int64", "float16")}
WRITERS = {
    "zip": torch.save,
    "legacy": lambda obj, path: torch.save(obj, path, _use_new_zipfile_serialization=False),
    "safetensors": safetensors.torch.save_file,
}


def ours(model=MODEL):
    return {name: twins(tensor)[1] for name, tensor in model.items()}


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def write_index(folder, weight_map):
    (path := folder / INDEX).write_text(json.dumps({"weight_map": weight_map}))
    return path


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_is_known_by_its_content(tmp_path, kind):
    WRITERS[kind](MODEL, path := tmp_path / "misnamed.json")
    (prefixed := io.BytesIO(b"prefix" + path.read_bytes())).seek(6)
    places = []

    def to_cpu(storage, location):
        places.append(location)
        return storage.cpu()

    for tensors in restride.load(path, to_cpu), restride.load(str(path), mmap=True), restride.load(prefixed):
        assert bits_by_name(tensors) == bits_by_name(MODEL)
    assert places == ["cpu"] * len(MODEL)


def test_a_header_whose_length_looks_like_json(tmp_path):
    (path := tmp_path / "model").write_bytes(b"{" + bytes(7) + b"{}".ljust(ord("{")))
    assert restride.load(path) == {}


@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize("max_shard_size", [400, "1GB"])
@pytest.mark.parametrize("safe_serialization", [False, True])
def test_what_hugging_face_wrote(tmp_path, safe_serialization, max_shard_size, mmap):
    save_torch_state_dict(MODEL, tmp_path, max_shard_size=max_shard_size, safe_serialization=safe_serialization)
    torch.save({}, tmp_path / "training_args.bin")
    indexes = list(tmp_path.glob("*.index.json"))
    assert len(indexes) == (max_shard_size == 400)
    for path in tmp_path, *indexes:
        assert bits_by_name(restride.load(path, mmap=mmap)) == bits_by_name(MODEL)


def test_shards_of_mixed_kinds_give_what_the_index_lists_in_its_order(tmp_path, monkeypatch):
    (tmp_path / "sub").mkdir()
    for kind, write in WRITERS.items():
        write({kind: torch.tensor(len(kind)), "unlisted": torch.ones(1)}, tmp_path / "sub" / kind)
    write_index(tmp_path, {kind: f"./sub/{kind}" for kind in reversed(WRITERS)})
    monkeypatch.chdir(tmp_path)
    assert [(name, t.item()) for name, t in restride.load(INDEX).items()] == [(k, len(k)) for k in reversed(WRITERS)]


@pytest.fixture
def snapshot(tmp_path):
    """A model as the Hub's cache keeps it: links, to files that are named by their hashes."""
    save_sharded(ours(), blobs := tmp_path / "blobs", 400)
    (folder := tmp_path / "snapshots" / "main").mkdir(parents=True)
    for number, path in enumerate(sorted(blobs.iterdir())):
        path.rename(blobs / str(number))
        (folder / path.name).symlink_to(f"../../blobs/{number}")
    return folder


def test_the_hubs_cache_of_links(snapshot):
    for path in snapshot, snapshot / INDEX:
        assert bits_by_name(restride.load(path)) == bits_by_name(MODEL)


def test_saving_into_the_cache_replaces_links_and_spares_the_blobs(tmp_path, snapshot):
    blobs = contents(tmp_path / "blobs")
    save_sharded({name: t.flip(0) for name, t in restride.load(snapshot, mmap=True).items()}, snapshot, 400)
    assert bits_by_name(restride.load(snapshot)) == {name: bits(t.flip(0)) for name, t in MODEL.items()}
    assert contents(tmp_path / "blobs") == blobs


@pytest.mark.parametrize("shard", ["../outside", "sub/../../outside", "{}/outside", "..\\outside", "C:outside"])
def test_an_index_cannot_point_outside_its_folder(tmp_path, shard):
    torch.save({"a": torch.ones(1)}, tmp_path / "outside")
    (tmp_path / "model" / "sub").mkdir(parents=True)
    with pytest.raises(RuntimeError, match="must lie inside the index's folder"):
        restride.load(write_index(tmp_path / "model", {"a": shard.format(tmp_path)}))


@pytest.mark.parametrize(
    ("weight_map", "error", "complaint"),
    [
        ({"a": "shard", "b": "absent"}, FileNotFoundError, "the shard 'absent', which .* lists, is missing"),
        ({"a": "pipe"}, FileNotFoundError, "the shard 'pipe'"),
        ({"a": "shard", "b": "shard"}, RuntimeError, "the shard 'shard' lacks the tensor 'b'"),
        ({"a": "list"}, RuntimeError, "the shard 'list' lacks the tensor 'a'"),
        ({"a": INDEX}, RuntimeError, "it is JSON"),
        ({"a": 1}, RuntimeError, "needs a weight_map"),
        (None, RuntimeError, "needs a weight_map"),
    ],
)
def test_a_bad_index_gets_a_reason(tmp_path, weight_map, error, complaint):
    torch.save({"a": torch.ones(1)}, tmp_path / "shard")
    torch.save(["a"], tmp_path / "list")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(error, match=complaint):
        restride.load(write_index(tmp_path, weight_map))


def test_an_oversized_index_is_neither_read_nor_written(tmp_path, monkeypatch):
    save_sharded(ours(), tmp_path, 400)
    monkeypatch.setattr(model_folders, "MAX_HEADER_BYTES", 100)
    with pytest.raises(RuntimeError, match="the limit is 100"):
        restride.load(tmp_path)
    with pytest.raises(ValueError, match="the limit is 100"):
        save_sharded(ours(), tmp_path, 400)


@pytest.mark.parametrize(
    "names",
    [
        ["model.safetensors", "pytorch_model.bin", "other.safetensors"],
        ["pytorch_model.bin", "other.safetensors"],
        ["adapter_model.safetensors", "training_args.bin", "._adapter_model.safetensors"],
        ["weights.pth"],
        ["model.th"],
        ["last.ckpt"],
    ],
)
def test_a_folder_gives_its_model(tmp_path, names):
    for name in names:
        torch.save(name, tmp_path / name)
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "search.index.json").write_text('{"words": []}')
    np.savez(tmp_path / "statistics.npz", np.ones(1))
    os.mkfifo(tmp_path / "pipe")
    assert restride.load(tmp_path) == names[0]


@pytest.mark.parametrize(
    ("names", "error", "complaint"),
    [
        (["training_args.bin"], FileNotFoundError, "holds no"),
        (["a.safetensors", "b.safetensors"], RuntimeError, "name one: a.safetensors, b.safetensors"),
        (["model.pth", "optimizer.pt"], RuntimeError, "name one: model.pth, optimizer.pt"),
        (["model.th", "optimizer.pt"], RuntimeError, "name one: model.th, optimizer.pt"),
        (["model.bin.index.fp16.json", "optimizer.pt"], RuntimeError, "not valid JSON"),
        (["ema.safetensors", "last.ckpt"], RuntimeError, "name one: ema.safetensors, last.ckpt"),
        (["model-00001-of-00002.safetensors", "optimizer.pt"], RuntimeError, "name one"),
        (["model-00001-of-00002.safetensors", "training_args.bin"], FileNotFoundError, "but not its"),
    ],
)
def test_a_folder_without_one_clear_model(tmp_path, names, error, complaint):
    for name in names:
        torch.save({}, tmp_path / name)
    with pytest.raises(error, match=complaint):
        restride.load(tmp_path)


@pytest.mark.parametrize("write", [*WRITERS.values(), lambda model, path: restride.save(ours(model), path)])
def test_a_checkpoint_of_any_name_is_a_candidate(tmp_path, write):
    write(MODEL, tmp_path / "model.pkl")
    torch.save({}, tmp_path / "optimizer.pt")
    with pytest.raises(RuntimeError, match=r"name one: model\.pkl, optimizer\.pt"):
        restride.load(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("name", [INDEX, "model.safetensors.index.fp16.json", "model.fp16.safetensors.index.json"])
def test_an_index_of_a_variant_or_from_an_editor(tmp_path, name, encoding):
    torch.save({"é": torch.ones(1)}, tmp_path / (shard := "model.fp16-00001-of-00001.bin"))
    (tmp_path / name).write_text(f'\r\n{{"weight_map": {{"é": "{shard}"}}}}\r\n', encoding)
    assert restride.load(tmp_path)["é"].item() == 1


def test_shards_are_loaded_one_at_a_time(tmp_path):
    save_sharded(ours(), tmp_path, 400)
    (index, nothing), *shards = load_shards(tmp_path)
    assert (index, nothing, [path for path, _ in shards]) == (tmp_path / INDEX, {}, sorted(tmp_path.glob("model-*")))
    assert bits_by_name({name: t for _, tensors in shards for name, t in tensors.items()}) == bits_by_name(MODEL)
    assert [path for path, _ in load_shards(shards[0][0])] == [shards[0][0]]


def test_a_reader_never_mixes_two_models(tmp_path):
    save_sharded(ours(), tmp_path, 400)
    next(shards := load_shards(tmp_path))
    next(shards)
    save_sharded(ours(), tmp_path, 400)
    with pytest.raises(RuntimeError, match="another model was saved over it"):
        next(shards)


@pytest.mark.parametrize("max_shard_size", [320, 400, "0.6KB", "5GB"])
@pytest.mark.parametrize("form", [dict, lambda model: iter(model.items())], ids=["mapping", "iterator"])
def test_shards_are_those_of_hugging_face(tmp_path, form, max_shard_size):
    (theirs := tmp_path / "theirs").mkdir()
    save_torch_state_dict(MODEL, theirs, max_shard_size=max_shard_size)
    save_sharded(form(ours()), folder := tmp_path / "new" / "ours", max_shard_size)
    written, expected = contents(folder), contents(theirs)
    assert json.loads(written.pop(INDEX, "0")) == json.loads(expected.pop(INDEX, "0"))
    assert written == expected


def test_views_metadata_and_a_tensor_larger_than_a_shard(tmp_path):
    large = restride.from_numpy(np.arange(600_000, dtype=np.int32).reshape(-1, 3)).T
    save_sharded({"small": large[0, :2], "large": large, "empty": large[:0]}, tmp_path, "1KiB", {"step": "7"})
    with safetensors.safe_open(tmp_path / "model-00002-of-00003.safetensors", "np") as file:
        assert (file.keys(), file.metadata()) == (["large"], {"format": "pt", "step": "7"})
        assert np.array_equal(file.get_tensor("large"), large.numpy())


def test_saving_nothing_is_refused(tmp_path):
    save_sharded(pairs := iter(ours().items()), tmp_path, 400)
    before = contents(tmp_path)
    for nothing, folder in (pairs, tmp_path), ({}, tmp_path / "new"):
        with pytest.raises(ValueError, match=r"^save_sharded: expected at least one tensor"):
            save_sharded(nothing, folder)
    assert contents(tmp_path) == before


def test_each_tensor_is_let_go_before_the_next_is_made(tmp_path):
    arrays = []

    def make():
        assert not any(array() is not None for array in arrays)
        arrays.append(weakref.ref(array := np.zeros(4 << 20, np.uint8)))
        return restride.from_numpy(array)

    tracemalloc.start()
    try:
        save_sharded(((str(number), make()) for number in range(24)), tmp_path, "64MiB")
        assert tracemalloc.get_traced_memory()[1] < 32 << 20
    finally:
        tracemalloc.stop()
    assert (len(restride.load(tmp_path, mmap=True)), len(contents(tmp_path))) == (24, 3)


def then_fail(pairs, error):
    yield from pairs
    raise error


@pytest.mark.parametrize(
    ("stream", "error"),
    [
        (lambda pairs: then_fail(pairs, KeyboardInterrupt), KeyboardInterrupt),
        (lambda pairs: [*pairs, pairs[0]], ValueError),
        (lambda pairs: [*pairs, ("other", torch.ones(1))], ValueError),
        (lambda pairs: [*pairs, "ab"], ValueError),
        (lambda pairs: 1, ValueError),
    ],
)
def test_a_failure_leaves_the_older_model_whole(tmp_path, stream, error):
    save_sharded(ours(), tmp_path, 400)
    before = contents(tmp_path)
    with pytest.raises(error, match=None if error is KeyboardInterrupt else "^save_sharded: "):
        save_sharded(stream([(name, tensor.flip(0)) for name, tensor in ours().items()]), tmp_path, 400)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("size", [0, -1, "", "5 parsecs", "0GB", 1.5, True, None])
def test_a_bad_shard_size_writes_nothing(tmp_path, size):
    with pytest.raises((TypeError, ValueError), match="max_shard_size must be"):
        save_sharded({}, tmp_path / "model", size)
    assert not contents(tmp_path)


def test_success_removes_stale_shards_and_nothing_else(tmp_path):
    others = {"config.json", "pytorch_model.bin", "model-best.safetensors", "model.fp16-00001-of-00002.safetensors"}
    for name in others:
        (tmp_path / name).touch()
    write_index(tmp_path, {"a": "config.json"}).chmod(0o600)
    for size, count in (1, 5), (600, 2), ("1GB", 1), (600, 2):
        save_sharded(ours(), tmp_path, size)
        names = {f"model-{number + 1:05}-of-{count:05}.safetensors" for number in range(count)} | {INDEX}
        names = names if count > 1 else {"model.safetensors"}
        assert contents(tmp_path).keys() == names | others
        assert {stat.S_IMODE((tmp_path / name).stat().st_mode) for name in names} == {0o600}


def test_a_stored_model():
    tensors = restride.load(FIXTURES / "sharded")
    assert len(tensors) == 4
    assert [*map(bits, tensors.values())] == [(name, (2, 3), bytes([1, 127, 128, 129, 254, 255])) for name in tensors]
