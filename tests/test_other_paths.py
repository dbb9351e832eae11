"""Released pickles keep opening, and the package can stand in for `torch`."""

import functools
import pickle
import pickletools
from pathlib import Path

import processes
import pytest

import restride
import restride.dask

RELEASED = Path(__file__).parent / "fixtures/objects-0.1.pickle"


@pytest.fixture(scope="module")
def released():
    return pickle.loads(RELEASED.read_bytes())


def test_every_released_function_and_class_is_found(released):
    found = released["functions and classes"]
    assert len(found) > 400
    for path, value in found.items():
        current = functools.reduce(getattr, path.split("."), restride)
        # An alias was pickled as the function that it stands for, and the two share their code.
        assert value is current or value.__code__.co_code == current.__code__.co_code, path
        assert value.__doc__ == current.__doc__, path


def test_released_objects_are_whole(released):
    x = [[1.0, 5.0], [7.0, 3.0]]
    assert released["tensor"].t().tolist() == x
    assert released["values and indices"].indices.tolist() == [1, 0]
    assert released["typed storage"].tolist() == [1.0, 5.0, 7.0, 3.0]
    assert released["untyped storage"].tolist() == [1, 5, 7, 3]
    assert all(dtype is getattr(restride, str(dtype).partition(".")[2]) for dtype in released["dtypes"])
    assert (released["device"], released["strided"]) == (restride.device("cpu"), restride.strided)
    assert released["variable"].assign([4, 5, 6]).tolist() == [4, 5, 6]
    assert type(released["size"]) is restride.Size
    assert isinstance(released["safetensors error"], restride.safetensors.SafetensorError)
    assert all(repr(value) for value in released.values())


def test_a_released_pickle_opens_before_the_package_is_imported():
    assert processes.run(f"import pickle; print(len(pickle.load(open({str(RELEASED)!r}, 'rb'))) > 20)") == "True"


@pytest.mark.parametrize("function", [restride.clip, restride.Tensor.half, restride.nn.functional.pad])
def test_a_function_is_pickled_under_its_public_name(function):
    data = pickle.dumps(function)
    module, name = (argument for _, argument, _ in pickletools.genops(data) if isinstance(argument, str))
    assert module in ("restride", "restride.nn.functional")
    assert name.endswith(function.__name__)
    assert pickle.loads(data) is function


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
