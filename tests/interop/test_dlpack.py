"""DLPack, both ways, with the real PyTorch, NumPy and JAX."""

import gc
import weakref
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from parity import DTYPES, assert_same, sample, twins
from torch.utils.dlpack import to_dlpack

import restride
from restride.interop import capsules

NUMPY_DTYPES = [name for name in DTYPES if "float8" not in name and name != "bfloat16"]
VIEWS = {
    "contiguous": lambda x: x,
    "permuted": lambda x: x.permute(2, 0, 1),
    "sliced": lambda x: x[1:, ::2, 1:3],
    "expanded": lambda x: x[:, :1].expand(2, 5, 4),
    "windows": lambda x: x.unfold(2, 2, 1),
    "0-d": lambda x: x[1, 2, 3],
    "empty": lambda x: x[:, :0],
    "rank 64": lambda x: x.view(2, 12, *[1] * 62),
}


def read_only(array):
    array.flags.writeable = False
    return restride.from_numpy(array)


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_shares_with_pytorch_both_ways(dtype, view):
    theirs, ours = map(view, twins(sample((2, 3, 4), dtype)))
    imported, exported = restride.from_dlpack(theirs, copy=False), torch.from_dlpack(ours, copy=False)
    for tensor, twin in (imported, theirs), (ours, exported):
        assert (str(tensor.dtype), tensor.shape) == (f"restride.{dtype}", twin.shape)
        assert (twin.dtype, tensor.data_ptr()) == (theirs.dtype, twin.data_ptr())
        assert tensor.stride() == twin.stride() or not twin.numel()


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
def test_shares_with_numpy_both_ways(dtype, view):
    tensor = view(twins(sample((2, 3, 4), dtype))[1])
    array = np.from_dlpack(tensor)
    assert (array.dtype, array.shape) == (dtype, tensor.shape)
    assert array.tobytes() == tensor.numpy().tobytes()
    back = restride.from_dlpack(array)
    assert (back.dtype, back.shape, back.data_ptr()) == (tensor.dtype, tensor.shape, tensor.data_ptr())


@pytest.mark.parametrize("dtype", DTYPES)
def test_shares_with_jax_both_ways(dtype):
    tensor = twins(sample((3, 4), dtype))[1]
    with jax.enable_x64():
        array = jnp.from_dlpack(tensor, copy=False)
        assert (array.dtype.name, array.unsafe_buffer_pointer()) == (dtype, tensor.data_ptr())
        assert np.asarray(jnp.from_dlpack(tensor.T)).tobytes() == tensor.T.numpy().tobytes()
        back = restride.from_dlpack(array)
    assert (back.dtype, back.shape, back.data_ptr()) == (tensor.dtype, tensor.shape, tensor.data_ptr())


def test_writes_show_on_the_other_side():
    theirs, ours = torch.zeros(2, 3, dtype=torch.bfloat16), restride.tensor([0.0, 0.0]).bfloat16()
    restride.from_dlpack(theirs.T)[2, 0] = 1.5
    torch.from_dlpack(ours)[1] = 2.5
    assert (theirs.tolist(), ours.tolist()) == ([[0, 0, 1.5], [0, 0, 0]], [0, 2.5])


@pytest.mark.parametrize("make", [lambda: jnp.zeros(3), lambda: np.frombuffer(bytes(3), np.uint8)])
def test_immutable_memory_imports_read_only(make):
    with pytest.raises(RuntimeError, match="read-only"):
        restride.from_dlpack(make()).fill_(1)
    source = make()
    assert restride.from_dlpack(source, copy=True).fill_(1).tolist() == [1, 1, 1]
    assert source.tolist() == [0, 0, 0]


def test_a_reversed_array_imports_as_a_view():
    array = np.arange(6).reshape(2, 3)[::-1, ::-2]
    tensor = restride.from_dlpack(array)
    assert (tensor.stride(), tensor.data_ptr(), tensor.tolist()) == ((-3, -2), array.ctypes.data, array.tolist())


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: restride.tensor([3.0, 2.0, 1.0])[::-1], "reversed"),
        (lambda: read_only(np.array([1.0, 2.0, 3.0])), "read-only"),
        (lambda: restride.from_numpy(np.frombuffer(bytearray(b"." + np.r_[1.0:4].tobytes()), offset=1)), "not aligned"),
    ],
)
@pytest.mark.parametrize("consume", [torch.from_dlpack, np.from_dlpack])
def test_hazardous_tensors_export_as_copies(make, reason, consume):
    tensor = make()
    exported = consume(tensor)
    assert exported.tolist() == [1, 2, 3]
    exported[0] = 9
    assert tensor.tolist() == [1, 2, 3]
    with pytest.raises(BufferError, match=reason):
        consume(tensor, copy=False)


def test_a_negative_stride_that_is_never_followed_is_shared():
    tensor = restride.tensor([[1, 2, 3], [4, 5, 6]]).as_strided((1, 2), (-3, 2), 3)
    exported = torch.from_dlpack(tensor, copy=False)
    assert (exported.tolist(), exported.data_ptr()) == ([[4, 6]], tensor.data_ptr())
    assert torch.from_dlpack(tensor.as_strided((0, 2), (1, -1), 3)).shape == (0, 2)


@pytest.mark.parametrize(("copy", "flags"), [(None, 0), (True, 2)])
def test_a_copy_is_made_on_request_and_flagged(copy, flags):
    tensor = restride.tensor([1, 2])
    capsule = tensor.__dlpack__(max_version=(1, 0), copy=copy)
    assert capsules._contents(capsule).flags == flags
    assert (torch.from_dlpack(capsule).data_ptr() != tensor.data_ptr()) == bool(copy)


@pytest.mark.parametrize(
    "hold",
    [
        lambda array: restride.from_dlpack(array)[1:],
        lambda array: restride.from_dlpack(torch.from_numpy(array)),
        lambda array: torch.from_dlpack(restride.from_numpy(array).view(restride.bfloat16)),
        lambda array: np.from_dlpack(restride.from_numpy(array)),
        lambda array: restride.from_numpy(array).__dlpack__(),
        lambda array: restride.from_numpy(array).__dlpack__(max_version=(1, 0)),
    ],
)
def test_memory_lives_as_long_as_its_last_holder(hold):
    array = np.arange(4.0)
    owner, holder = weakref.ref(array), hold(array)
    del array
    gc.collect(1)
    assert owner() is not None
    del holder
    gc.collect(1)
    assert owner() is None


def test_a_consumers_refusal_is_not_masked():
    with pytest.raises((RuntimeError, BufferError), match="Unsupported dtype"):
        np.from_dlpack(restride.tensor([1.0]).bfloat16())


def test_a_bare_capsule_is_used_once():
    theirs = sample((2, 3), "bfloat16")
    capsule = to_dlpack(theirs)
    assert_same(restride.from_dlpack(capsule), theirs)
    with pytest.raises(RuntimeError, match="only once"):
        restride.from_dlpack(capsule)


def test_a_producer_from_before_dlpack_1():
    theirs = sample((2, 3))
    assert_same(restride.from_dlpack(SimpleNamespace(__dlpack__=lambda stream=None: to_dlpack(theirs))), theirs)


@pytest.mark.parametrize("lazy", [lambda z: z.conj(), lambda z: z.conj().imag], ids=["conjugate", "negative"])
def test_pytorchs_lazy_flags_are_applied(lazy):
    theirs = lazy(torch.tensor([1 + 2j, 3 - 4j]))
    assert restride.from_dlpack(theirs).tolist() == theirs.tolist()
    with pytest.raises(BufferError, match="copy=False"):
        restride.from_dlpack(theirs, copy=False)


def test_as_tensor_shares_and_tensor_copies():
    theirs, array = sample((2, 3), "bfloat16").T, jnp.arange(3)
    assert restride.as_tensor(theirs).data_ptr() == theirs.data_ptr() != restride.tensor(theirs).data_ptr()
    assert restride.as_tensor(array).data_ptr() == array.unsafe_buffer_pointer()
    assert_same(restride.as_tensor(theirs, restride.float32), theirs.float())


def test_other_devices_are_refused():
    with pytest.raises(RuntimeError, match=r"runs on the CPU.*meta"):
        restride.from_dlpack(torch.empty(3, device="meta"))
    with pytest.raises(RuntimeError, match=r"runs on the CPU.*mps"):
        restride.from_dlpack(torch.empty(3), device="mps")
    # Without a GPU, the nearest thing to a tensor on one is a real capsule that says it is.
    capsule = np.zeros(3).__dlpack__()
    capsules._contents(capsule).tensor.device_type = 10
    announced = SimpleNamespace(__dlpack__=lambda **_: capsule, __dlpack_device__=lambda: (10, 0))
    for source in capsule, announced:
        with pytest.raises(RuntimeError, match=r"runs on the CPU.*rocm:0"):
            restride.from_dlpack(source)


def test_a_later_major_version_is_refused():
    capsule = np.zeros(3).__dlpack__(max_version=(1, 0))
    capsules._contents(capsule).major = 2
    with pytest.raises(BufferError, match=r"expected DLPack 1\.x, got 2"):
        restride.from_dlpack(capsule)


def freed_tensor():
    tensor = torch.ones(3)
    tensor.untyped_storage().resize_(0)
    return tensor


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: restride.from_dlpack([1, 2]), RuntimeError, "an object with __dlpack__"),
        (lambda: restride.from_dlpack(torch.ones(2, requires_grad=True)), BufferError, "detach"),
        (lambda: restride.from_dlpack(torch.zeros(4).half().view(torch.complex32)), BufferError, "type code 5"),
        (lambda: restride.from_dlpack(freed_tensor()), BufferError, "no memory"),
        (lambda: restride.tensor(1).__dlpack__(dl_device=(2, 0)), BufferError, "only to the CPU"),
        (lambda: restride.tensor(1).__dlpack__(stream=1), BufferError, "no streams"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
