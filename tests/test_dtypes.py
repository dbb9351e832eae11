"""Dtypes and their limits, `Size`, Python numbers as values, and the edge of the scope."""

import copy
import math
import pickle

import ml_dtypes
import numpy as np
import pytest
import torch
from checkpoint_files import STORED_DTYPES, bits, noise
from parity import DTYPES, Sweep, name_of, sample, twins
from snippets import cases, compare, compare_refusal

import restride


@pytest.mark.parametrize(
    "name", [*STORED_DTYPES, "half", "float", "double", "short", "int", "long", "cfloat", "cdouble"]
)
def test_a_dtype_describes_itself_as_in_pytorch(name):
    ours, theirs = getattr(restride, name), getattr(torch, name)
    assert repr(ours) == f"restride.{name_of(theirs)}"
    for attribute in "itemsize", "is_floating_point", "is_complex", "is_signed":
        assert getattr(ours, attribute) == getattr(theirs, attribute)
    assert pickle.loads(pickle.dumps(ours)) is copy.deepcopy(ours) is ours


@pytest.mark.parametrize("name", DTYPES)
def test_limits_and_legacy_names_match(name):
    for info, applies, fields in [
        ("finfo", "float" in name or "complex" in name, ["eps", "tiny", "smallest_normal", "resolution"]),
        ("iinfo", "int" in name, []),
    ]:
        for field in "bits", "min", "max", "dtype", *fields:
            (compare if applies else compare_refusal)(f"torch.{info}(torch.{name}).{field}")
    assert compare("x.type().partition('.')[2]", x=sample((), name)) is None


RARE_FLOATS = ["float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu"]


@pytest.mark.parametrize("name", RARE_FLOATS)
def test_the_rare_floats_are_numbers_like_the_others(name):
    ours, theirs, exact = restride.finfo(name), torch.finfo(getattr(torch, name)), ml_dtypes.finfo(name)
    for field in "bits", "min", "max", "tiny", "resolution", "dtype":
        assert getattr(ours, field) == getattr(theirs, field)
    assert ours.eps == exact.eps  # PyTorch's is too small for float8_e5m2fnuz
    x = restride.tensor([0.5, 2, 4], dtype=name)
    assert (x.numpy().dtype.name, x.numpy().tolist()) == (name, [0.5, 2, 4])
    assert ((x * x).tolist(), (x + x).dtype, x.amax().item()) == ([0.25, 4, 16], x.dtype, 4)
    assert restride.full((1,), 0.25, dtype=name).item() == restride.arange(0.25, 1, dtype=name).item() == 0.25
    with pytest.raises(TypeError):
        [1, 2, 3][x[1]]
    with pytest.raises(RuntimeError, match="no common dtype"):
        x + x.float()


@pytest.mark.parametrize("name", [*RARE_FLOATS, "float4_e2m1fn_x2"])
def test_the_rare_floats_are_moved_printed_and_shared_as_in_pytorch(name):
    theirs, ours = twins(noise((3, 4), name))
    moves = "x.T.contiguous() ; x.flip(0) ; torch.cat([x, x], 1) ; x[[2, 0]] ; x.clone().zero_() ; torch.zeros_like(x)"
    for move in moves.split(";"):
        as_bytes = eval(move, {"torch": torch, "x": theirs.view(torch.uint8)})  # PyTorch cannot make every move
        assert bits(eval(move, {"torch": restride, "x": ours})) == bits(as_bytes.view(theirs.dtype))
    assert (repr(ours).replace("restride", "torch"), ours.type()[9:]) == (repr(theirs), theirs.type()[6:])
    for twin in torch.from_dlpack(ours), restride.from_dlpack(theirs), pickle.loads(pickle.dumps(ours)):
        assert bits(twin) == bits(theirs)


@cases("""
    x.float() ; x.view(torch.uint8).to(x.dtype) ; x.tolist() ; x.fill_(1) ; torch.ones_like(x) ; x + x ; x * 2 ; -x
    x.sum() ; x.amax() ; x @ x ; x == x ; torch.convert(x, scale=2) ; torch.finfo(x.dtype) ; torch.rand_like(x)
    torch.tensor([1.0], dtype=x.dtype) ; torch.arange(2, dtype=x.dtype) ; x.sort() ; x.isnan() ; x.abs() ; x.any()
""")
def test_pairs_of_float4_are_no_numbers(snippet):
    with pytest.raises(NotImplementedError, match="packs two numbers"):
        eval(snippet, {"torch": restride, "x": restride.zeros(2, 2, dtype=restride.float4_e2m1fn_x2)})


def test_numpy_has_no_pairs_of_float4():
    with pytest.raises(TypeError, match="view it as uint8"):
        restride.zeros(2, dtype=restride.float4_e2m1fn_x2).numpy()


def test_a_dtype_cannot_be_changed():
    with pytest.raises(AttributeError):
        restride.uint32.itemsize = 4


@pytest.mark.parametrize("spelling", ["bfloat16", ml_dtypes.bfloat16, np.dtype(ml_dtypes.bfloat16)], ids=repr)
def test_numpy_spellings_of_a_dtype(spelling):
    assert restride.tensor([1.0]).to(spelling).dtype is restride.bfloat16


def test_calling_a_dtype_casts():
    assert restride.uint8(restride.tensor([3.7])).tolist() == [3]
    with pytest.raises(TypeError, match="expected a tensor"):
        restride.uint8([3.7])


@pytest.mark.parametrize("spelling", [np.str_, np.dtype("M8[s]"), str, torch.float32], ids=repr)
def test_an_unknown_dtype_is_refused(spelling):
    with pytest.raises(TypeError, match="to: expected a dtype"):
        restride.tensor([1.0]).to(spelling)


@cases("""
    torch.get_default_dtype() ; torch.finfo().eps ; torch.finfo(float).eps ; torch.iinfo(int).max
    torch.finfo(torch.half) == torch.finfo(torch.float16) ; torch.iinfo(torch.int8) == torch.iinfo(torch.uint8)
    x.shape == (2, 3, 4) ; x.shape == [2, 3, 4] ; hash(x.shape) == hash((2, 3, 4)) ; x.shape.numel() ; x.shape[-1]
    x.shape[1:].numel() ; (x.shape + (5,)).numel() ; ((5,) + x.shape).numel() ; (x.shape * 2).numel() ; x.shape.index(3)
    (2 * x.shape).numel() ; torch.Size().numel() ; torch.Size([two, np.int8(3)]).numel() ; torch.Size(range(3))
    torch.Size(two[None]) ; str(x.shape).partition(".")[2] ; (x.shape + np.array([1, 1, 1])).tolist()
    str(x.device) ; repr(x.device) ; x.device.type ; x.device == torch.device("cpu") ; torch.device(x.device).index
    x.requires_grad ; x.requires_grad_(False) is x ; torch.is_tensor(x) ; torch.is_tensor(x.numpy())
    str(torch.channels_last).partition(".")[2]
""")
def test_small_objects_match(snippet):
    assert compare(snippet, x=sample((2, 3, 4)), two=torch.tensor(2)) is None


@cases("torch.Size([1.5]) ; torch.Size(3) ; torch.Size([2]) + [3] ; [3] + torch.Size([2]) ; torch.Size([2])[1]")
def test_errors_of_size_match(snippet):
    compare_refusal(snippet)


def test_a_size_survives_pickling():
    restored = pickle.loads(pickle.dumps(restride.Size([2, 3])))
    assert repr(restored) == "restride.Size([2, 3])"


def test_any_nonzero_byte_reads_as_true():
    flags = restride.tensor([0, 1, 2, 255] * 20, dtype=restride.uint8).view(restride.bool)
    assert flags.tolist() == flags.byte().tolist() == flags.float().tolist() == [0, 1, 1, 1] * 20
    assert (flags[2].item(), int(flags[3])) == (True, 1)


INTEGERS = [0, True, -1, 127, 128, -129, 255, 256, -255, -256, 70000, 2**31, 2**63 - 1, -(2**63), np.int8(-3)]
FLOATS = [0.1, -0.5, -1.5, 127.5, 255.5, 500.0, 65504.0, 65510.0, 7e4, 1e39, math.inf, -math.inf, math.nan]


@pytest.mark.parametrize("name", ["bool", "uint8", "int8", "int64", "uint64", "float16", "float32", "complex64"])
@pytest.mark.parametrize("shape", [(3,), (1,)], ids=["several", "one"])
def test_a_number_is_written_or_refused_as_in_pytorch(name, shape):
    with Sweep(least_share=0.25 if name.endswith("int8") else 0.7) as sweep:
        for number in *INTEGERS, *FLOATS, 2 + 0j, 1 + 2j, "1":
            sweep.check(lambda _, x, number=number: x.__setitem__(..., number), sample(shape, name))
        for number in *INTEGERS, *FLOATS, 2 + 0j, 1 + 2j, "1", 2**64 - 1, 2**64, np.float32(1.5), np.True_, None:
            sweep.check(lambda _, x, number=number: x.fill_(number), sample(shape, name))


@cases("x.fill_(point) ; x.fill_(value=2) ; x.fill_(x[1, 1]) ; x[:0].fill_(1) ; x[1][2] = 7 ; x[:, ::2] = point")
def test_forms_of_filling_match(snippet):
    assert compare(snippet, x=sample((2, 3)), point=sample((), "int64")) is None


@cases("x.fill_(x[0]) ; x.fill_(x[0, :1]) ; x.fill_([1]) ; x.fill_()")
def test_errors_of_filling_match(snippet):
    compare_refusal(snippet, x=sample((2, 3)))


@cases("""
    x.grad ; x.backward() ; x.requires_grad_() ; setattr(x,"requires_grad",True) ; x.to("xpu:0")
    x.to(device="mps") ; x.to(torch.device("meta")) ; torch.Generator("cuda")
    torch.tensor(1.0,requires_grad=True) ; torch.device("cuda").__enter__() ; torch.set_grad_enabled(True)
""")
def test_autograd_and_other_devices_are_out_of_scope(snippet):
    with pytest.raises(RuntimeError, match="out of scope"):
        eval(snippet, {"torch": restride, "x": restride.tensor([1.0])})


@pytest.mark.parametrize("mode", [restride.no_grad, restride.inference_mode])
def test_gradient_modes_change_nothing(mode):
    def double(number):
        return 2 * number

    for decorated in mode(double), mode()(double):
        assert (decorated(2), decorated.__name__) == (4, "double")
    with pytest.raises(KeyError), mode():
        raise KeyError
    assert not restride.cuda.is_available()
