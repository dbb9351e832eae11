"""DLPack on a GPU. With the stand-in, a small neighbour plays the other library, on a stream of its own."""

import gc
import weakref
from types import SimpleNamespace

import numpy as np
import pytest

import restride as rs
from restride.interop import capsules

OTHER_STREAM = 0x5EED0
VALUES = np.arange(12, dtype=np.float32).reshape(3, 4)


class Neighbour:
    """Its memory is freed the moment that nothing refers to it."""

    def __init__(self, stand_in, values, gpu=0, skip=0):
        start = stand_in.allocate(skip + values.nbytes, gpu)
        stand_in.bytes_at(start + skip, values.nbytes)[:] = values.ravel().view(np.uint8)
        weakref.finalize(self, stand_in.release, start)
        self.gpu, self.interface = gpu, values.__array_interface__ | {"data": (start + skip, False)}

    def __dlpack_device__(self):
        return capsules.CUDA, self.gpu

    def __dlpack__(self, *, stream, max_version=None, copy=None):
        assert not copy, "PyTorch would make it too late for the stream to wait for"
        self.stream = stream
        array = np.asarray(SimpleNamespace(owner=self, __array_interface__=self.interface))
        capsule = array.__dlpack__(max_version=max_version)
        tensor = capsules._contents(capsule).tensor
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        return capsule


def read(stand_in, capsule, stream):
    """What a library would see, that reads a contiguous float32 capsule on its `stream`."""
    tensor = capsules._contents(capsule).tensor
    shape = tensor.shape[: tensor.ndim]
    stand_in.reach(stream)
    return stand_in.bytes_at(tensor.data + tensor.byte_offset, 4 * np.prod(shape)).view(np.float32).reshape(shape)


@pytest.mark.parametrize("gpu", [0, 1])
def test_borrowing(stand_in, gpu):
    theirs = Neighbour(stand_in, VALUES, gpu)
    ours = rs.from_dlpack(theirs)
    assert (ours.device, ours.data_ptr(), theirs.stream) == (rs.device("cuda", gpu), theirs.interface["data"][0], 1)
    assert rs.as_tensor(theirs).data_ptr() == ours.data_ptr() != rs.from_dlpack(theirs, copy=True).data_ptr()
    alive, turned = weakref.ref(theirs), ours.t().contiguous()
    del theirs, ours  # while the copy is still queued
    assert alive() is None
    assert turned.tolist() == VALUES.T.tolist()


@pytest.mark.parametrize("stream", [None, 1, 2, OTHER_STREAM])
def test_lending_orders_the_consumers_stream(stand_in, stream):
    turned = rs.from_numpy(VALUES).cuda().t().contiguous()
    assert turned.__dlpack_device__() == (2, 0)
    capsule = turned.__dlpack__(stream=stream, max_version=capsules.VERSION)
    address = turned.data_ptr()
    del turned
    assert capsules.device_of(capsule) == (2, 0)
    assert np.array_equal(read(stand_in, capsule, stream or 1), VALUES.T)
    del capsule
    rs.cuda.synchronize()
    assert address not in stand_in.memory
    assert len(stand_in.events) == 1  # which marks the last free


def test_a_consumer_may_decline_the_ordering(stand_in):
    turned = rs.from_numpy(VALUES).cuda().t().contiguous()
    assert not np.array_equal(read(stand_in, turned.__dlpack__(stream=-1), OTHER_STREAM), VALUES.T)


def test_lent_memory_is_freed_only_after_every_stream_is_done(stand_in):
    lent, other = rs.ones(3).cuda(), rs.ones(3).cuda()
    lent.__dlpack__()
    other.fill_(2)
    del lent
    assert len(stand_in.queue) == 1  # its own release, and nothing from before


def test_a_misaligned_view_of_borrowed_memory_is_refused(stand_in):
    ours = rs.from_dlpack(Neighbour(stand_in, np.zeros(8, np.uint8), skip=1))
    with pytest.raises(RuntimeError, match=r"^half: .*multiple of 4 bytes"):
        ours.view(rs.float32).half()
    assert ours.clone().view(rs.float32).half().tolist() == [0, 0]


@pytest.mark.parametrize("dtype", [rs.float32, rs.bfloat16, rs.bool, rs.complex128])
def test_to_ourselves(dtype):
    x = rs.from_numpy(VALUES).to("cuda", dtype)
    for view in x, x.t()[1:], x[1, 1], x[:0], x[::-1]:
        for source in view, view.__dlpack__():
            twin = rs.from_dlpack(source)
            assert (twin.device, twin.dtype, twin.tolist()) == (x.device, dtype, view.tolist())
    rs.from_dlpack(x[1]).zero_()
    gc.collect()
    assert x[1].tolist() == [0] * 4


def test_to_and_from_the_cpu():
    x = rs.from_numpy(VALUES).cuda()
    assert np.array_equal(np.from_dlpack(x, device="cpu"), VALUES)
    assert not rs.from_dlpack(x, device="cpu").is_cuda
    for source, device in (x, "cpu"), (VALUES, "cuda"):
        with pytest.raises(BufferError, match="copy=False"):
            rs.from_dlpack(source, device=device, copy=False)
    with pytest.raises(BufferError, match="stream"):
        x.__dlpack__(stream=0)


def test_with_pytorch(real_gpu):
    import torch

    if not torch.cuda.is_available():
        pytest.skip("this PyTorch is built for the CPU")
    with torch.cuda.stream(torch.cuda.Stream()):
        theirs = torch.zeros(2048, 1024, dtype=torch.bfloat16, device="cuda")
        torch.cuda._sleep(200_000_000)
        theirs = theirs.add_(torch.rand_like(theirs)).t()
        assert torch.equal(torch.from_dlpack(rs.from_dlpack(theirs).contiguous()), theirs)


@pytest.mark.parametrize("module", ["cupy", "jax.numpy"])
def test_with_cupy_and_jax(real_gpu, module):
    library = pytest.importorskip(module)
    theirs = library.array(VALUES)
    if theirs.__dlpack_device__()[0] != capsules.CUDA:
        pytest.skip(f"this {module} is built for the CPU")
    assert library.from_dlpack(rs.from_dlpack(theirs).t().contiguous()).tolist() == VALUES.T.tolist()
