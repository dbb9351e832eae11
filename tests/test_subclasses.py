"""Users' subclasses of `Tensor` keep their class and their state, as in PyTorch."""

import copy
import pickle

import pytest
import torch

import restride
from restride import tf


class DeepCopiable(torch.Tensor):
    def new_empty(self, *sizes):  # PyTorch's `deepcopy` asks this of a subclass
        return super().new_empty(*sizes).as_subclass(type(self))


class Slotted(restride.Tensor):
    __slots__ = ("unit",)


class TorchSlotted(DeepCopiable):
    __slots__ = ("unit",)


class Selective:
    def __getstate__(self):
        return [self.unit]

    def __setstate__(self, state):
        self.unit = f"restored {state[0]}"


class Stateful(Selective, restride.Tensor):
    pass


class TorchStateful(Selective, DeepCopiable):
    pass


COPIES = {"pickle": lambda x: pickle.loads(pickle.dumps(x)), "copy": copy.copy, "deepcopy": copy.deepcopy}


@pytest.mark.parametrize("how", COPIES)
@pytest.mark.parametrize("classes", [(Slotted, TorchSlotted), (Stateful, TorchStateful)])
def test_state_survives(classes, how):
    found = []
    for cls in classes:
        original = cls([1.0, 2.0])
        original.unit = "m"
        twin = COPIES[how](original)
        found.append((type(twin) is cls, twin.unit, twin.tolist()))
    assert found[0] == found[1]


MIXED = """
    x + s; x.lerp(s, 0.5); x.clamp(s); x.isclose(s); x @ s; x.outer(s); x.view_as(s); x.expand_as(s); x.type_as(s);
    torch.cat([x, s]); torch.stack([x, s]); torch.where(x > 0, x, s); x[s.long()]; x[s > 0]; x.masked_fill(s > 0, 1);
    x.gather(0, s.long()); x.index_select(0, s.long()); x.index_add(0, x.long(), s); x.scatter(0, x.long(), s);
    torch.einsum("i,i", x, s); torch.meshgrid(x, s, indexing="ij")[0]; torch.broadcast_tensors(x, s)[0]; x.to(s);
    x.stft(2, 1, window=s, center=False, return_complex=True); x.kron(s); x.inner(s); torch.block_diag(x, s)
"""


@pytest.mark.parametrize("call", [call.strip() for call in MIXED.split(";")])
def test_a_subclass_wins_from_the_right(call):
    for module, cls in (torch, TorchSlotted), (restride, Slotted):
        assert type(eval(call, {"torch": module, "x": module.tensor([0.0, 1.0]), "s": cls([1.0, 0.0])})) is cls


@pytest.mark.filterwarnings("ignore:To copy construct")
@pytest.mark.parametrize(
    "call",
    [
        "torch.as_tensor(s)",
        "torch.as_tensor(s, dtype=torch.float32, device='cpu')",
        "torch.as_tensor(s, dtype=torch.float64)",
        "torch.as_tensor(s, dtype=torch.float64, device='cpu')",
        "torch.tensor(s)",
        "torch.Tensor(s)",
        "torch.FloatTensor(s)",
        "torch.ones(1).new_tensor(s)",
    ],
)
def test_a_constructor_gives_the_subclass_itself_or_a_plain_tensor(call):
    found = []
    for module, cls in (restride, Slotted), (torch, TorchSlotted):
        result = eval(call, {"torch": module, "s": (given := cls([1.0, 0.0]))})
        found.append((result is given, type(result) is module.Tensor, result.tolist()))
    assert found[0] == found[1]


def test_of_unrelated_subclasses_the_first_wins():
    a, b = Slotted([1.0]), Stateful([2.0])
    assert [type(result) for result in (a + b, b + a, restride.cat([a, b]))] == [Slotted, Stateful, Slotted]


def test_a_variable_never_wins_from_the_right():
    x, v = restride.tensor([1.0]), tf.Variable([2.0])
    assert {type(result) for result in (x + v, x * v[:], restride.cat([x, v]))} == {restride.Tensor}


def test_numbers_alone_give_a_plain_tensor():
    assert type(restride.div(7, 2)) is restride.Tensor
