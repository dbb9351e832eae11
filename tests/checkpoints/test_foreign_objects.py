"""What a checkpoint holds besides tensors: rebuilt where that is safe, and else as placeholders."""

import datetime
import enum
import functools
import io
import pickle
import warnings
from argparse import Namespace
from collections import OrderedDict, defaultdict, deque, namedtuple
from fractions import Fraction
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import torch
from checkpoint_files import FIXTURES, Call, bits, loaded, saved

import restride

each_protocol = pytest.mark.parametrize("protocol", [2, 4, 5])
RECORD = np.dtype([("id", "i2"), (("title", "point"), "f4", (2,)), ("inner", [("flag", "?")])], align=True)
NUMPY_DTYPES = ["?", "i1", "u8", "f2", "f8", "g", "c8", ">i4", "S3", "U2", ">U2", "M8[ms]", "m8[5s]", "m8", RECORD]


class Config:
    class Nested:
        pass

    def __init__(self, **attributes):
        vars(self).update(attributes)


class Keyworded:
    __slots__ = ("size",)

    def __new__(cls, *, size):
        (self := super().__new__(cls)).size = size
        return self

    def __getnewargs_ex__(self):
        return (), {"size": self.size}


class Table(dict):
    pass


class Rows(list):
    pass


class Subclass(torch.Tensor):
    pass


Colour = enum.Enum("Colour", "red")
Point = namedtuple("Point", "x y")


def arrays():
    for dtype in *NUMPY_DTYPES, ml_dtypes.bfloat16, ml_dtypes.float8_e5m2:
        yield np.arange(6).reshape(2, 3).astype(dtype)
    cube = np.arange(24.0).reshape(2, 3, 4)
    yield from (cube.T, cube.transpose(1, 0, 2), cube[:, ::2], cube[:0], cube[0, 0, 0, ...], np.broadcast_to(1, (2,)))


@each_protocol
def test_numpy_arrays_scalars_and_dtypes(protocol):
    scalars = [array.flat[-1] for array in arrays() if array.size] + [np.str_(""), np.bytes_(b""), np.str_("é😀")]
    given = [*arrays(), *scalars]
    back, dtype = loaded(saved(torch, [given, RECORD], pickle_protocol=protocol))
    assert dtype == RECORD
    for ours, theirs in zip(back, given, strict=True):
        assert (type(ours), ours.shape, repr(ours.tolist())) == (type(theirs), theirs.shape, repr(theirs.tolist()))
        assert ours.dtype.newbyteorder("=") == theirs.dtype.newbyteorder("=")
        assert not isinstance(ours, np.ndarray) or ours.flags.writeable


@each_protocol
def test_an_ordinary_training_checkpoint_needs_no_flag(protocol):
    mean = np.ones(2)
    given = {
        "args": Namespace(lr=np.float64(0.1), inner=Namespace(), _hidden=1),
        "history": [defaultdict(kind, a=1) for kind in (list, int, str, float, dict, set, OrderedDict, None)],
        "random": np.random.RandomState(0).get_state(),
        "twice": [mean, mean],
    }
    back = loaded(saved(torch, given | {"w": torch.ones(1)}, pickle_protocol=protocol))
    assert back.pop("w").tolist() == [1]
    assert repr(back) == repr(given)
    assert back["twice"][0] is back["twice"][1]


def test_pytorchs_constants_and_named_results_cross_both_ways():
    theirs = [torch.strided, torch.channels_last, torch.tensor([[1, 5], [3, 2]]).max(0)]
    ours = loaded(saved(torch, theirs, pickle_protocol=4))
    checkpoint = saved(restride, ours)
    for library, (layout, format, best) in [
        (restride, ours),
        (restride, loaded(checkpoint)),
        (torch, torch.load(io.BytesIO(checkpoint), weights_only=False)),
    ]:
        assert (layout, format) == (library.strided, library.channels_last)
        assert (best.values.tolist(), best.indices.tolist()) == ([3, 5], [1, 0])


def test_constants_that_restride_lacks_are_placeholders():
    back = loaded(saved(torch, [torch.qint8, torch.per_tensor_affine]), weights_only=False)
    assert [constant.name for constant in back] == ["torch.qint8", "torch.per_tensor_affine"]


def test_tensors_from_devices_without_storages():
    given = [
        Call(torch._utils._rebuild_device_tensor_from_numpy, np.float32([1.5]), torch.bfloat16, "xla:0", False),
        Call(torch._utils._rebuild_device_tensor_from_cpu_tensor, torch.tensor([2]), torch.int64, "xla:0", False),
        Call(torch.nn.Parameter, torch.ones(1), True),
    ]
    expected = torch.tensor([1.5]).bfloat16(), torch.tensor([2]), torch.ones(1)
    assert [*map(bits, loaded(saved(torch, given)))] == [*map(bits, expected)]


def foreign_tensors():
    with warnings.catch_warnings(action="ignore"):
        return {
            "torch._utils._rebuild_meta_tensor_no_storage": torch.empty(2, device="meta"),
            "torch._utils._rebuild_sparse_tensor": torch.eye(2).to_sparse(),
            "torch._utils._rebuild_qtensor": torch.quantize_per_tensor(torch.tensor([2.0, -3]), 0.5, 0, torch.qint8),
            "torch._utils._rebuild_tensor_v3": torch.zeros(1, dtype=torch.complex32),
            "torch._utils._rebuild_parameter": torch.nn.Parameter(torch.empty(2, device="meta")),
        }


FOREIGN = foreign_tensors() | {
    "torch.nn.modules.linear.Linear": torch.nn.Linear(1, 1),
    "numpy._core.multiarray._reconstruct": np.array([None, "a"]),
    "torch.Tensor": torch.Tensor,
    "torch.serialization._get_layout": torch.sparse_coo,
    "fractions.Fraction": Fraction(1, 3),
}


@pytest.mark.parametrize("name", FOREIGN)
def test_a_foreign_object_costs_only_a_flag(name):
    checkpoint = saved(torch, {"other": FOREIGN[name], "w": torch.ones(1)})
    for weights_only in None, True:
        with pytest.raises(pickle.UnpicklingError, match="With weights_only=False it becomes an inert placeholder"):
            loaded(checkpoint, weights_only=weights_only)
    back = loaded(checkpoint, weights_only=False)
    assert (type(back["other"]), back["other"].name, back["w"].tolist()) == (restride.Placeholder, name, [1])


def test_a_placeholder_shows_all_that_was_saved():
    given = [Config(width=8), Keyworded(size=2), Table(a=1), Rows([2]), Point(1, 2), Config]
    back = loaded(saved(torch, given, pickle_protocol=4), weights_only=False)
    assert [repr(value).replace(f"{__name__}.", "") for value in back] == [
        "Placeholder('Config', state={'width': 8})",
        "Placeholder('Keyworded', kwargs={'size': 2}, state=(None, {'size': 2}))",
        "Placeholder('Table', entries={'a': 1})",
        "Placeholder('Rows', items=[2])",
        "Placeholder('Point', args=(1, 2))",
        "Placeholder('Config')",
    ]
    assert (back[0].args, back[-1].args) == ((), None)


def test_the_weights_inside_foreign_objects_are_tensors():
    model = torch.nn.Linear(3, 2)
    given = [model, FOREIGN["torch._utils._rebuild_qtensor"], torch.ones(1).as_subclass(Subclass)]
    module, quantised, subclassed, table = loaded(saved(torch, [*given, defaultdict(Config, a=1)]), weights_only=False)
    assert bits(module.state["_parameters"]["weight"]) == bits(model.weight.data)
    assert (quantised.args[0].tolist(), subclassed.tolist()) == ([4, -6], [1])
    assert (table, table.default_factory) == ({"a": 1}, None)


def odd_objects():
    looped, holds_itself, shadowed = Config(), np.empty(1, object), OrderedDict(a=1)
    looped.me, holds_itself[0], shadowed.keys = looped, holds_itself, 2
    cycle, short_cycle = ([], 1, 2, 3), ([],)
    cycle[0].append(cycle)
    short_cycle[0].append(short_cycle)
    return [
        *(looped, cycle, short_cycle, holds_itself, shadowed, Config.Nested(), Keyworded(size=1), Colour.red),
        *(deque([1]), range(3), slice(1), ..., Path("a"), datetime.date(2020, 1, 2), KeyError("a"), {Config(): 1}),
        *(functools.partial(max, 1), "a".upper, print, type(None), np.float32, np.ma.array([1]), np.rec.array([(1,)])),
        *(np.random.default_rng(0), np.array(["a"], "T"), Call(set, (1,)), Call(complex, 1, 2), Call(bytes, 3)),
        *(restride.Tensor, restride.add, restride.finfo(), restride.Size(range(99)), restride.tensor([2, 1]).sort()),
    ]


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_whatever_save_writes_loads_and_saves_again(protocol):
    for obj in odd_objects():
        first = loaded(saved(restride, [obj, restride.tensor(7)], pickle_protocol=protocol), weights_only=False)
        second = loaded(saved(restride, first, pickle_protocol=protocol), weights_only=False)
        assert (repr(second), second[1].item()) == (repr(first), 7)


def test_a_saved_placeholder_stays_inert_in_pytorch(tmp_path):
    placeholder = loaded(saved(torch, Call(Path.mkdir, tmp_path / "made")), weights_only=False)
    back = torch.load(io.BytesIO(saved(restride, placeholder)), weights_only=False)
    assert (repr(back), list(tmp_path.iterdir())) == (repr(placeholder), [])


def test_stored_files():
    stored = restride.load(FIXTURES / "placeholder-and-small-floats.pt", weights_only=False)
    assert repr(stored.pop("foreign")) == "Placeholder('models.Config', args=(1,), state={'width': 8})"
    assert (stored.pop("layout"), stored.pop("best").indices.tolist()) == (restride.strided, [1, 1, 1])
    assert [*map(bits, stored.values())] == [(name, (2, 3), bytes([1, 127, 128, 129, 254, 255])) for name in stored]
    assert restride.load(FIXTURES / "max-written_by_0.1.pt")["best"].values.tolist() == [3, 5]
