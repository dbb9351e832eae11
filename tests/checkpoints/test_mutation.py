"""Run `mutate.py` in a process of its own: briefly, or at length under `RESTRIDE_SOAK=1`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.numpy_only, pytest.mark.soak]

COUNT = 100_000 if os.environ.get("RESTRIDE_SOAK") == "1" else 2000


@pytest.mark.parametrize("structure", ["header", "pickle", "object", "zip", "legacy", "index"])
def test_a_mutant_loads_within_bounds_or_gets_a_clear_error(tmp_path, structure):
    command = [sys.executable, Path(__file__).with_name("mutate.py"), structure, str(COUNT), tmp_path]
    child = subprocess.run(command, capture_output=True, text=True, timeout=3600)
    assert child.returncode == 0, f"{tmp_path / 'mutant'}\n{child.stderr}"
    outcomes = json.loads(child.stdout)
    assert outcomes["loaded"] + outcomes["refused"] == COUNT
    assert min(outcomes.values()) > COUNT / 100  # or the mutations are too mild or too wild to find anything
