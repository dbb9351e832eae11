"""`examples/convert_checkpoint.py`, run as a user would run it."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.torch
import torch
from checkpoint_files import bits, bits_by_name, saved
from huggingface_hub import save_torch_state_dict
from parity import sample, twins

from restride.checkpoints import source as sources

SCRIPT = Path(__file__).parents[2] / "examples" / "convert_checkpoint.py"


def run(*arguments):
    command = [sys.executable, "-X", "importtime", SCRIPT, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


@pytest.mark.parametrize(("name", "save"), [("in.bin", torch.save), ("in.safetensors", safetensors.torch.save_file)])
def test_writes_what_pytorch_would(tmp_path, name, save):
    weight, bias, table, ids = sample((24, 72)), sample((72,)), sample((50, 24)), torch.arange(6)
    save({"h.0.c_fc.weight": weight, "h.0.c_fc.bias": bias, "wte.weight": table, "ids": ids}, tmp_path / name)
    child = run(tmp_path / name, output := tmp_path / "out.safetensors")
    assert "4 tensors" in child.stdout, child.stderr
    expected = {"h.0.c_fc.weight": weight.T.contiguous(), "h.0.c_fc.bias": bias, "wte.weight": table}
    expected = {name: tensor.bfloat16() for name, tensor in expected.items()} | {"ids": ids}
    assert output.read_bytes() == safetensors.torch.save(expected, {"format": "pt"})
    imported = set(re.findall(r"\| +(\w+)$", child.stderr, re.MULTILINE))
    assert "restride" in imported
    assert not imported & {"torch", "huggingface_hub", "safetensors", "ml_dtypes"}


def test_a_sharded_model_is_resharded_with_its_other_files(tmp_path):
    model = {f"h.{layer}.c_fc.weight": sample((24, 72), seed=layer) for layer in range(4)}
    (source := tmp_path / "source").mkdir()
    save_torch_state_dict(model, source, max_shard_size=7000, safe_serialization=False)
    others = ["1_Pooling/config.json", "2_Dense/model.safetensors", "LICENSE", "config.json", "modules.json"]
    for name in *others, ".git/HEAD":
        (source / name).parent.mkdir(exist_ok=True)
        (source / name).write_text(name)
    child = run(source, output := source / "output", "--max-shard-size", "7KB")
    assert "100%" in child.stderr
    shards = [f"model-0000{number}-of-00002.safetensors" for number in (1, 2)]
    files = {str(path.relative_to(output)) for path in output.rglob("*") if path.is_file()}
    assert files == {*others, *shards, "model.safetensors.index.json"}
    assert [(output / name).read_text() for name in others] == others
    written = {name: t for shard in shards for name, t in safetensors.torch.load_file(output / shard).items()}
    assert bits_by_name(written) == {name: bits(tensor.bfloat16()) for name, tensor in model.items()}


@pytest.mark.parametrize(
    ("kind", "dtype", "largest"), [("int8", torch.int8, 127), ("float8", torch.float8_e4m3fn, 448)]
)
def test_quantising_by_slabs_gives_what_pytorch_would_at_once(kind, dtype, largest):
    convert = runpy.run_path(str(SCRIPT))["convert"]
    convert.__globals__["SLAB_ITEMS"] = 100
    weight = sample((24, 9)).T * torch.logspace(-4, 4, 9)[:, None]
    scale = weight.abs().amax(1, keepdim=True) / largest
    codes = ((weight / scale).round() if kind == "int8" else weight / scale).to(dtype)
    written = dict(convert("fc.weight", twins(weight)[1], kind))
    assert bits_by_name(written) == bits_by_name({"fc.weight": codes, "fc.weight_scale": scale})
    for name, tensor in written.items():  # a second run changes nothing
        assert bits_by_name(dict(convert(name, tensor, kind))) == {name: bits(tensor)}
    zeros = dict(convert("weight", twins(torch.zeros(1, 2))[1], kind))
    assert (zeros["weight"].float() * zeros["weight_scale"]).tolist() == [[0, 0]]
    with pytest.raises(ValueError, match="no scale"):
        dict(convert("weight", twins(torch.full((1, 2), torch.inf))[1], kind))


@pytest.fixture
def convert_here(monkeypatch):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", [str(SCRIPT), *map(str, arguments)])
        runpy.run_path(str(SCRIPT), run_name="__main__")

    return call


def test_metadata_and_attributes_are_kept(tmp_path, convert_here):
    (weight := torch.ones(2)).partition_dim = 1
    torch.save({"weight": weight}, tmp_path / "in.pt")
    convert_here(tmp_path / "in.pt", tmp_path / "once.safetensors")
    convert_here(tmp_path / "once.safetensors", tmp_path / "twice")
    with safetensors.safe_open(tmp_path / "twice/model.safetensors", "pt") as file:
        assert file.metadata() == {"format": "pt", "weight.partition_dim": "1"}


def test_other_copies_of_the_weights_are_left_out_by_name(tmp_path, convert_here, capsys):
    (source := tmp_path / "source").mkdir()
    for name in "model.safetensors", "model_head.safetensors":
        safetensors.torch.save_file({"a": torch.ones(2)}, source / name)
    torch.save({"a": torch.ones(2)}, source / "pytorch_model.bin")
    convert_here(source, output := tmp_path / "output")
    assert sorted(path.name for path in output.iterdir()) == ["model.safetensors", "model_head.safetensors"]
    assert "Left out pytorch_model.bin" in capsys.readouterr().out


def test_checksums_are_verified_where_there_are_any(tmp_path, convert_here):
    with torch.utils.serialization.config.patch({"save.compute_crc32": False}):
        torch.save({"a": torch.zeros(5000)}, source := tmp_path / "in.pt")
    convert_here(source, tmp_path / "sound")
    (damaged := bytearray(saved(torch, {"a": torch.zeros(5000)})))[10_000] ^= 1
    source.write_bytes(damaged)
    with pytest.raises(SystemExit, match="fails its checksum"):
        convert_here(source, tmp_path / "damaged")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.pt", "sound"]


@pytest.mark.parametrize("safe_serialization", [False, True])
def test_one_shard_is_mapped_at_a_time(tmp_path, monkeypatch, convert_here, safe_serialization):
    model = {name: torch.arange(100) for name in "abc"}
    save_torch_state_dict(model, tmp_path, max_shard_size=800, safe_serialization=safe_serialization)
    already_mapped, map_privately = [], sources.map_privately

    def watched(*arguments):
        already_mapped.append(Path("/proc/self/maps").read_text().count(str(tmp_path)))
        return map_privately(*arguments)

    monkeypatch.setattr(sources, "map_privately", watched)
    convert_here(tmp_path, tmp_path / "out.safetensors")
    assert set(already_mapped) == {0}


def test_a_missing_file_is_a_short_error(tmp_path):
    child = run(tmp_path / "absent.pt", tmp_path / "out.safetensors")
    assert child.returncode == 1
    assert "No such file" in child.stderr
    assert "Traceback" not in child.stderr


def test_help():
    assert "--transpose REGEX" in run("--help").stdout
