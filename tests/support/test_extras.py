"""An optional dependency is imported only on request, and its absence names the extra."""

import importlib
import subprocess
import sys

import pytest


@pytest.mark.parametrize(("extra", "needed"), [("einops", "einops._backends"), ("dask", "dask.array")])
def test_a_missing_dependency_names_its_extra(extra, needed, monkeypatch):
    monkeypatch.delitem(sys.modules, f"restride.{extra}", raising=False)
    monkeypatch.setitem(sys.modules, needed, None)  # Python's own way to make an import fail
    with pytest.raises(ImportError, match=rf'pip install "\.\[{extra}\]"'):
        importlib.import_module(f"restride.{extra}")


def test_exchanging_and_pickling_import_no_other_library():
    program = """
import pickle, sys, restride
tensor = restride.tensor([1, 2], dtype=restride.int16).view(restride.bfloat16)
pickle.loads(pickle.dumps(restride.from_dlpack(tensor)))
print(sorted({"dask", "einops", "jax", "ml_dtypes", "torch"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
