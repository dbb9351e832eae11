"""Stored pickles keep opening, new ones name public paths, and the package can stand in for `torch`."""

import functools
import importlib
import inspect
import io
import pickle
import re
import runpy
import shutil
from pathlib import Path

import numpy as np
import processes
import pytest

import restride
import restride.dask

FIXTURES = Path(__file__).parents[1] / "fixtures"
PUBLIC_MODULES = runpy.run_path(str(Path(__file__).parents[2] / "docs/write_api.py"))["MODULES"]


class WithoutFunctions(pickle.Unpickler):
    """The first fixture also holds every function under a private path. A class that is missing still fails."""

    def find_class(self, module, name):
        try:
            return super().find_class(module, name)
        except (AttributeError, ImportError):
            if not re.fullmatch(r"(TensorBase\.)?[a-z]\w*", name):
                raise
            return print


def first_format():
    return WithoutFunctions(io.BytesIO((FIXTURES / "objects-0.1.pickle").read_bytes())).load()


def second_format():
    return pickle.loads((FIXTURES / "objects-format2.pickle").read_bytes())


def pickled_again():
    return pickle.loads(pickle.dumps(second_format()))


@pytest.mark.parametrize("opened", [first_format, second_format, pickled_again])
def test_stored_objects_are_whole(opened):
    stored = opened()
    assert stored["tensor"].t().tolist() == [[1.0, 5.0], [7.0, 3.0]]
    assert stored["values and indices"].indices.tolist() == [1, 0]
    assert stored["typed storage"].tolist() == [1.0, 5.0, 7.0, 3.0]
    assert stored["untyped storage"].tolist() == [1, 5, 7, 3]
    assert all(dtype is getattr(restride, str(dtype).partition(".")[2]) for dtype in stored["dtypes"])
    assert (stored["device"], stored["strided"]) == (restride.device("cpu"), restride.strided)
    assert stored["variable"].assign([4, 5, 6]).tolist() == [4, 5, 6]
    assert type(stored["size"]) is restride.Size
    assert isinstance(stored["safetensors error"], restride.safetensors.SafetensorError)
    assert all(repr(value) for value in stored.values())


@pytest.mark.parametrize("opened", [second_format, pickled_again])
def test_what_the_second_format_added_is_whole(opened):
    stored = opened()
    assert (stored["min and max"].min.item(), stored["min and max"].max.item()) == (1, 7)
    assert (stored["svd"].S.tolist(), stored["lstsq"].solution.tolist()) == ([1, 1], [[1, 5], [7, 3]])
    assert (stored["gpu"], stored["finfo"].max, stored["iinfo"].min) == (restride.device("cuda:3"), 65504, -128)
    generator, seeded = stored["generator"], np.random.default_rng(7)
    assert (generator.initial_seed(), generator.random()) == (7, seeded.random())
    assert restride.rand(5, generator=generator).tolist() == restride.rand(5, generator=seeded).tolist()
    assert generator.manual_seed(1).get_state().tolist() == restride.Generator().manual_seed(1).get_state().tolist()
    assert repr(stored["placeholder"]) == "Placeholder('a.B', args=(1,), state={'c': 2})"
    assert stored["part of a variable"].assign([8, 9]).tolist() == [1, 8, 9]
    assert stored["pass trace"][-1].fused[0].operation == "__add__"
    assert (stored["report"].strides, stored["report"].shares_memory) == ((1, 2), True)
    for path, value in stored["functions and classes"].items():
        current = functools.reduce(getattr, path.split("."), restride)
        assert value is current or value.__code__.co_code == current.__code__.co_code, path


def test_saved_pairs_open():
    stored = restride.load(FIXTURES / "aminmax-format2.pt")
    assert (stored["max"].indices.tolist(), stored["aminmax"].max.item()) == ([1, 0], 7)


@pytest.mark.parametrize("path", [f"restride.{path}" for path in ("ops.reducing", "ops.reduce.reduction")])
def test_a_former_path_opens_first_of_all_and_after_its_package_has_moved(tmp_path, path):
    shutil.copytree(Path(restride.__file__).parent, package := tmp_path / "restride", ignore=lambda *_: ["__pycache__"])
    (package / "ops").rename(package / "moved")
    for source in package.rglob("*.py"):
        source.write_text(re.sub(r"(from \.+)ops\b", r"\1moved", source.read_text("utf-8")), "utf-8")
    pickled = f"c{path}\nValuesAndIndices\n.".encode()
    script = f"import pickle, sys; print(pickle.loads({pickled}), 'restride.moved' in sys.modules)"
    assert processes.run(script, PYTHONPATH=tmp_path) == "<class 'restride.return_types.ValuesAndIndices'> True"


@pytest.mark.parametrize("protocol", [2, 5])
def test_a_new_pickle_names_only_public_paths(protocol):
    modules = [restride, *(importlib.import_module(f"restride.{name}") for name in PUBLIC_MODULES)]
    public = {(module.__name__, name): getattr(module, name) for module in modules for name in module.__all__}
    methods = [value for name, value in inspect.getmembers(restride.Tensor, callable) if name[0] != "_"]
    named = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            if module.startswith("restride"):
                named.add((module, name.partition(".")[0]))
            return super().find_class(module, name)

    everything = second_format() | {"functions and classes": [*filter(callable, public.values()), *methods]}
    Recorder(io.BytesIO(pickle.dumps(everything, protocol))).load()
    assert len(named) > 300
    assert not named - public.keys()


def test_the_package_loads_once_under_the_name_torch():
    script = """
        import sys, restride
        sys.modules["torch"] = restride
        import torch.nn.functional as F
        import torch.cuda
        from torch import nn
        try:
            import torch.optim
        except ModuleNotFoundError as error:
            print(error.name, end=" ")
        print(F is nn.functional is restride.nn.functional, F.one_hot(torch.tensor([1])).tolist())
    """
    assert processes.run(script) == "torch.optim True [[0, 1]]"
