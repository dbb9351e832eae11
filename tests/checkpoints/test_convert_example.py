"""`examples/convert_checkpoint.py`, run as a user would run it."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.torch
import torch
from parity import sample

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


def test_a_missing_file_is_a_short_error(tmp_path):
    child = run(tmp_path / "absent.pt", tmp_path / "out.safetensors")
    assert child.returncode == 1
    assert "No such file" in child.stderr
    assert "Traceback" not in child.stderr


def test_help():
    assert "--transpose REGEX" in run("--help").stdout
