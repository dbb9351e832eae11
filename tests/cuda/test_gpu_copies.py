"""Copies and casts on a GPU give the bits that the CPU gives, which other tests hold to PyTorch."""

import copy
import io
import pickle

import numpy as np
import pytest
import torch
from snippets import cases

import restride as rs
from restride import dtypes, safetensors
from restride.engine.cuda import launch, tables

DTYPES = [dtype for dtype in dict.fromkeys(dtypes.BY_NAME.values()) if dtype is not rs.float4_e2m1fn_x2]


@pytest.fixture(params=["plain kernels", "tuned kernels"])
def kernels(request, monkeypatch):
    if "tuned" in request.param:
        monkeypatch.setattr(tables, "FEWEST_TUNED_ITEMS", 0)
    launch._setup.cache_clear()


def noise(shape, dtype, seed=0):
    nbytes = int(np.prod(shape)) * dtype.itemsize
    values = np.random.default_rng(seed).integers(0, 2 if dtype is rs.bool else 256, nbytes, np.uint8)
    return rs.from_numpy(values).view(dtype).view(shape)


def assert_same(on_gpu, expected):
    """Bit for bit, but for the payload of a NaN, which a GPU's own casts do not keep."""
    assert (on_gpu.is_cuda, on_gpu.dtype, on_gpu.shape) == (True, expected.dtype, expected.shape)
    got, expected = (rs.view_as_real(each) if each.is_complex() else each for each in (on_gpu.cpu(), expected))
    if got.is_floating_point():
        is_nan = expected.double().isnan()
        assert rs.equal(got.double().isnan(), is_nan)
        got, expected = got[~is_nan], expected[~is_nan]
    assert got.tobytes() == expected.tobytes()


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_every_cast(source):
    values = rs.cat([noise((200,), source), rs.linspace(-300, 300, 56).to(source)])
    on_gpu = values.cuda()
    for target in DTYPES:
        assert_same(on_gpu.to(target, copy=True), values.to(target))


def random_view(rng, shape, dtype, may_broadcast):
    """A tensor, and how to take from it a permuted, stepped and perhaps reversed or broadcast view of this shape."""
    order, steps = rng.permutation(len(shape)), rng.choice([1, 1, 1, 1, 2, -1], len(shape)).tolist()
    margin = int(rng.choice([0, 0, 1]))
    sizes = [1 if may_broadcast and rng.random() < 0.1 else size for size in shape]
    base = noise([sizes[axis] * abs(steps[axis]) + margin for axis in order], dtype, rng.integers(99))
    inside, stepped = (slice(margin, None),) * len(shape), tuple(slice(None, None, step) for step in steps)
    return base, lambda tensor: tensor.permute(np.argsort(order).tolist())[inside][stepped].expand(shape)


def random_shape(rng):
    shape = rng.choice([1, 2, 3, 5, 16, 33, 64, 160], rng.integers(0, 5)).tolist()
    return shape if np.prod(shape) < 60_000 else random_shape(rng)


@pytest.mark.parametrize("seed", range(40))
def test_any_layout_between_any_devices(seed, kernels):
    rng = np.random.default_rng(seed)
    shape, source_dtype = random_shape(rng), DTYPES[rng.integers(len(DTYPES))]
    target_dtype = source_dtype if seed % 2 else DTYPES[rng.integers(len(DTYPES))]
    source, source_view = random_view(rng, shape, source_dtype, True)
    target, target_view = random_view(rng, shape, target_dtype, False)
    expected = target.clone()
    target_view(expected).copy_(source_view(source))
    for source_device, target_device in ("cuda", "cuda"), ("cpu", "cuda"), ("cuda", "cpu"):
        written = target.to(target_device, copy=True)
        target_view(written).copy_(source_view(source.to(source_device)))
        assert_same(written.cuda(), expected)


@pytest.mark.parametrize(
    ("shape", "order", "source", "target"),
    [
        ((1024, 1040), (1, 0), rs.uint8, rs.uint8),
        ((1001, 1057), (1, 0), rs.float32, rs.bfloat16),
        ((600, 640, 3), (2, 0, 1), rs.uint8, rs.float32),
        ((2,) * 20, range(19, -1, -1), rs.complex128, rs.complex128),
    ],
)
def test_large_tensors(shape, order, source, target):
    values = noise(shape, source)
    assert_same(
        *(each.permute(order).to(target, memory_format=rs.contiguous_format) for each in (values.cuda(), values))
    )


def test_offsets_past_32_bits_within_a_tile():
    step, values = 2**31 + 16, noise((3, 40), rs.uint8)
    far_apart = rs.empty(2 * step + 40, dtype=rs.uint8, device="cuda").as_strided((3, 40), (step, 1))
    far_apart.copy_(values)
    assert_same(far_apart.t().contiguous(), values.t())
    assert_same(far_apart[2], values[2])


@cases("""
    x.t().contiguous() ; x.clone() ; x.t().reshape(-1) ; x.half() ; x.flip(0, 1) ; x.rot90() ; x.roll((1, 2), (0, 1))
    x.repeat(2, 3) ; x.tile(2) ; x.repeat_interleave(2, 1) ; x[:0].repeat(2, 1) ; x[:0].clone() ; x[0].diag()
    rs.cat([x, x], 1) ; rs.cat([x.t(), x.t().half()]) ; rs.stack([x, x], -1) ; rs.vstack([x, x[0]]) ; rs.cat([x[:0], x])
    rs.cat([x[:3], x[3:]][::-1], out=x) ; F.pad(x, (1, 2, 0, 1), value=7) ; F.pad(x[None], (2, 1), "reflect")
    F.pad(x[None], (2, 1), "circular") ; F.pixel_unshuffle(x[None], 2) ; x.fill_(3) ; x[::2].zero_() ; x.fill_(x[1, 1])
    x.to(rs.cfloat).fill_(1j) ; x[:1].expand(3, -1).fill_(2) ; x.fill_(rs.tensor(4)) ; x.copy_(7)
    x[1:].copy_(x[:-1]) ; x[:, :6].copy_(x[:, :6].t()) ; x.view(rs.int32).copy_(x) ; x.copy_(x) ; x.copy_(x[2])
    assign(x, 1, 5) ; assign(x, (..., 0), x[:, 1]) ; assign(x, 0, [1] * 10) ; assign(x, 0, rs.arange(10))
    rs.convert(x.t(), rs.uint8, scale=3.5, shift=x[0, 0], saturate=True, rounding="nearest")
    rs.convert(x.t(), rs.bfloat16, scale=x[:, 0], shift=[[0.1]] * 10) ; rs.convert(x, scale=x[0], out=x)
    rs.zeros_like(x.t()) ; rs.full_like(x, 2) ; x.new_ones(2) ; x.new_tensor([1, 2])
    rs.tensor(x) ; copy.deepcopy(x.t())
    rs.ones(2).to(x) ; rs.ones(2).byte().type_as(x) ; rs.arange(10, out=x[1])
    rs.eye(6, 10, out=x) ; rs.asarray(x, copy=True)
""")
def test_what_is_made_of_copies(snippet, kernels):
    def assign(tensor, index, value):
        tensor[index] = value
        return tensor

    names = {"rs": rs, "F": rs.nn.functional, "assign": assign, "copy": copy}
    on_cpu = rs.arange(-20.0, 40.0).view(6, 10) * 1.7
    on_gpu = on_cpu.cuda()
    got, expected = (eval(snippet, names | {"x": x}) for x in (on_gpu, on_cpu))
    assert_same(got, expected)
    assert got.stride() == expected.stride()
    assert_same(on_gpu, on_cpu)


@cases("""
    rs.zeros(2, 3, **k) ; rs.ones(2, dtype=rs.bool, **k) ; rs.full((2,), 1j, **k) ; rs.eye(3, **k) ; rs.zeros(0, **k)
    rs.arange(5, **k) ; rs.linspace(0, 1, 5, **k) ; rs.hann_window(8, **k) ; rs.tensor([[1, 2]], **k) ; rs.rand(4, **k)
    rs.empty((), **k).uniform_() ; rs.empty(9, **k).half().uniform_(2, 3) ; rs.empty(3, **k).normal_(1, 2)
    rs.randint(9, (4,), **k) ; rs.randperm(5, **k) ; rs.randn_like(rs.ones(3), **k) ; rs.ones_like(rs.ones(3), **k)
    rs.as_tensor(np.arange(4)[::-1].copy(), **k) ; rs.asarray(b"abcd", dtype=rs.uint8, **k)
    rs.ones(1).new_zeros(2, **k)
    rs.from_dlpack(np.arange(3), **k) ; rs.tensor(torch.arange(3), dtype=rs.half, **k)
    rs.empty_strided((2,), (3,), **k).zero_()
""")
def test_factories(snippet):
    def made_on(device):
        rs.manual_seed(0)
        return eval(snippet, {"rs": rs, "np": np, "torch": torch, "k": {"device": device}})

    assert_same(made_on("cuda"), made_on("cpu"))


def test_naming_a_device():
    x = rs.ones(2).cuda()
    assert (x.device, x.untyped_storage().device, x.storage().device) == (rs.device("cuda", 0),) * 3
    assert x.type() == "restride.cuda.FloatTensor"
    for name in "cuda", "cuda:0", 0, rs.device("cuda"), torch.device("cuda:0"):
        assert x.to(name) is x.cuda(name) is x.to(device=name) is x
    assert rs.ones(2).type("torch.cuda.HalfTensor").type() == "restride.cuda.HalfTensor"
    assert not any(each.is_cuda for each in (x.cpu(), x.to("cpu", rs.half), x.type(rs.FloatTensor), x.to(rs.ones(1))))
    assert not isinstance(x, rs.FloatTensor)
    assert not rs.cuda.is_available()


def test_values_are_fetched():
    x = rs.arange(6.0).view(2, 3).bfloat16().cuda().t()
    assert (x.tolist(), x[2, 1].item(), float(x[1, 0]), f"{x[0, 1]:.1f}") == ([[0, 3], [1, 4], [2, 5]], 5, 1, "3.0")
    assert repr(x[0]) == "tensor([0., 3.], device='cuda:0', dtype=restride.bfloat16)"
    assert repr(x[:0].float()) == "tensor([], device='cuda:0', size=(0, 2))"
    assert x.storage().tolist() == x.storage().cpu().tolist() == [0, 1, 2, 3, 4, 5]
    assert x.untyped_storage().tolist() == x.cpu().untyped_storage().tolist()
    assert x.untyped_storage()[-1] == x.cpu().untyped_storage()[-1] != 0
    assert x.numpy(force=True).tolist() == x.tolist()


def test_pickles_and_files_hold_the_values_for_the_cpu():
    x = rs.arange(12.0).view(3, 4).cuda()
    tensors = {"whole": x, "turned": x.t(), "reversed": x[::-1]}
    rs.save(tensors, file := io.BytesIO())
    theirs = torch.load(io.BytesIO(file.getvalue()))
    for loaded in pickle.loads(pickle.dumps(tensors)), safetensors.load(safetensors.save(tensors)), theirs:
        assert {name: each.tolist() for name, each in loaded.items()} == {n: t.tolist() for n, t in tensors.items()}
        assert not any(each.is_cuda for each in loaded.values())
    assert theirs["whole"].data_ptr() == theirs["turned"].data_ptr()


def test_under_compile_and_a_trace():
    x = rs.arange(70_000.0)
    with rs.trace_copies() as trace:
        result = rs.compile(lambda x: (x * 2).cuda().flip(0).cpu() + 1)(x)
    assert rs.equal(result, x.flip(0) * 2 + 1)
    assert [each.operation for each in trace] == ["cuda", "flip", "cpu"]


@pytest.mark.parametrize(
    "call", [lambda x: rs.cat((x.cpu(), x[:0])), lambda x: rs.nn.functional.interpolate(x[None, None], 2048)]
)
def test_compile_refuses_what_eager_code_does(call):
    with pytest.raises(RuntimeError):
        rs.compile(call)(rs.ones(1024, 1024).cuda())


def test_two_gpus():
    if rs.cuda.device_count() < 2:
        pytest.skip("it needs two GPUs")
    x = rs.arange(12).view(3, 4).to("cuda:1")
    assert (x.t().contiguous().device, x.cuda().device) == (rs.device("cuda:1"), rs.device("cuda:0"))
    assert x.type("torch.cuda.HalfTensor").device == x.device
    assert x.t().to("cuda:0", rs.half).tolist() == x.t().tolist()
    with pytest.raises(RuntimeError, match=r"cat: .*cuda:1 and cuda:0"):
        rs.cat([x, x.cuda()])


def test_assert_close_compares_devices_unless_told_not_to():
    values = rs.arange(3.0)
    rs.testing.assert_close(values.cuda(), values.cuda())
    rs.testing.assert_close(values.cuda(), values, check_device=False)
    with pytest.raises(AssertionError, match="the devices differ: cuda:0 and cpu"):
        rs.testing.assert_close(values.cuda(), values)


@pytest.mark.parametrize(
    "dtype", ["bfloat16", "float16", "float8_e4m3fn", "float8_e5m2fnuz", "float8_e8m0fnu", "uint8"]
)
def test_a_nan_that_the_gpu_computes_stays_one(dtype):
    x, zero = rs.tensor([float("nan"), float("inf"), 1], dtype=rs.bfloat16), rs.tensor(0, dtype=rs.bfloat16)
    on_gpu, on_cpu = (rs.convert(each, dtype, scale=zero).cpu().float().numpy() for each in (x.cuda(), x))
    np.testing.assert_array_equal(on_gpu, on_cpu)
