"""A user's script without a mistake. Each function runs on a 2 x 2 tensor of floats."""

import gzip
import io
from typing import Any, assert_type

import ml_dtypes
import numpy as np
import numpy.typing as npt
from PIL import Image

import restride as rs
import restride.nn.functional as F
from restride import Tensor, tf
from restride.return_types import Decomposition, MinAndMax, ValuesAndIndices, VariablePart


class Pixels(Tensor):
    pass


def operators(x: Tensor) -> None:
    assert_type(x == 1, Tensor)
    assert_type(x != x, Tensor)
    assert_type((x < 1) & ~(x >= np.float32(2)) | True, Tensor)
    assert_type(1 - 2.5 * -x / np.ones(2) ** 2, Tensor)
    assert_type(2**x // 3 % abs(x + 1) @ x, Tensor)
    assert_type(1 << x.long() >> 1, Tensor)
    assert_type(1 in x, bool)
    assert_type(rs.sub(1, x), Tensor)
    assert_type(rs.mul(np.ones(2), x), Tensor)
    assert_type(rs.divide(1, x, rounding_mode="floor"), Tensor)
    assert_type(x.add_(x, alpha=2).sqrt_().clip(max=1), Tensor)
    x += 1
    assert_type({x: 1}, dict[Tensor, int])


def shapes(x: Tensor) -> None:
    height, width = x.shape
    assert_type(height, int)
    assert_type(x.shape[0], int)
    assert_type(x.shape[1:], rs.Size)
    assert_type(x.shape[:1] + x.shape * 2, rs.Size)
    assert_type(x.size(), rs.Size)
    assert_type(x.stride(-1), int)
    assert_type(x.view(-1, width).view([4]).reshape(np.int64(2), 2).reshape(x.shape), Tensor)
    assert_type(x.permute(np.argsort([1, 0])).unsqueeze(axis=0).narrow(1, 0, 1).unflatten(2, (1, 2)), Tensor)
    assert_type(x.repeat_interleave(x[0].long(), dim=0), Tensor)
    assert_type(x.chunk(2), tuple[Tensor, ...])
    assert_type(rs.atleast_3d(x), Tensor)
    assert_type(rs.atleast_1d(x, x), tuple[Tensor, ...])
    assert_type(rs.cat([x, x.T], dim=1), Tensor)


def indexing(x: Tensor) -> None:
    assert_type(x[0], Tensor)
    assert_type(x[..., None, ::-1], Tensor)
    assert_type(x[x > 0], Tensor)
    assert_type(x[[0, 1], np.array([1, 0])], Tensor)
    assert_type(x[[[0], [1]], range(2)], Tensor)
    assert_type(x[(slice(None),) * x.ndim], Tensor)
    assert_type(next(iter(x)), Tensor)
    assert_type(x.nonzero(as_tuple=True), tuple[Tensor, ...])
    assert_type(rs.where(x > 0, x, 0), Tensor)
    assert_type(x.cummax(0).indices, Tensor)
    assert_type(x.histogram(4, range=(0, 1)).bin_edges, Tensor)
    assert_type(rs.var_mean(x, 0), tuple[Tensor, Tensor])
    assert_type(x.scatter_reduce(1, x.argsort(), x, "amax").logsumexp(0), Tensor)
    assert_type(x.scatter(1, x.argsort(), 1.5).gather(dim=0, index=x.argsort()), Tensor)
    x[0], x[1], x[:, 0], x[x > 9] = 1, [1, 2.5], np.ones(2), x.mean()


def reductions(x: Tensor) -> None:
    assert_type(x.max(), Tensor)
    assert_type(x.max(x), Tensor)
    assert_type(x.max(0), ValuesAndIndices[Tensor])
    assert_type(x.min(axis=0, keepdims=True).indices, Tensor)
    assert_type(rs.max(x, dim=1, keepdim=True)[0], Tensor)
    assert_type(x.median(), Tensor)
    assert_type(x.median(1), ValuesAndIndices[Tensor])
    assert_type(x.aminmax(), MinAndMax[Tensor])
    assert_type(x.nanmedian().msort().nanquantile(0.5), Tensor)
    assert_type(x.nanmedian(1).values.kthvalue(1).values.mode(), ValuesAndIndices[Tensor])
    assert_type(x.unique_consecutive(), Tensor)
    assert_type(x.unique_consecutive(return_counts=True), tuple[Tensor, ...])
    assert_type(x.unique(), Tensor)
    assert_type(x.unique(return_counts=True), tuple[Tensor, ...])
    assert_type(x.sum((0, 1), dtype=rs.float64), Tensor)
    assert_type(rs.einsum("ij,jk", x, x), Tensor)
    assert_type(rs.einsum("ij,jk", [x, x]), Tensor)
    assert_type(rs.einsum(x, [0, ...], x, [0, ...]), Tensor)
    assert_type(rs.linalg.svd(x), Decomposition[Tensor])
    assert_type(rs.linalg.lstsq(x, x).solution, Tensor)


def values(x: Tensor) -> None:
    mean: float = x.mean().item()
    count: int = x.count_nonzero().item()
    rows: list[list[float]] = x.tolist()
    assert mean * len(range(count)) < 0.5 + sum(map(sum, rows))
    assert_type(x.numpy(), npt.NDArray[Any])
    assert_type(np.from_dlpack(x).ndim + np.asarray(x).ndim, int)
    anything: object = rows if count < 0 else x
    if rs.is_tensor(anything):
        assert_type(anything, Tensor)


def dtypes_and_devices(x: Tensor) -> None:
    assert_type(x.to(rs.half).to("cpu", "float32").to(np.uint8).to(float).to(x).to(np.dtype("f4")), Tensor)
    assert_type(x.astype(ml_dtypes.bfloat16).view(rs.int16), Tensor)
    assert_type(rs.ones(2, dtype=x.dtype, device=x.device, layout=x.layout), Tensor)
    assert_type(rs.uint8(x), Tensor)
    assert_type(x.type(), str)
    assert_type(x.type(rs.LongTensor), Tensor)
    assert_type(rs.finfo(x.dtype).eps, float)
    assert_type(rs.convert(x, rs.uint8, scale=255, shift=[0, 0.5], saturate=True), Tensor)
    assert_type(rs.convert(np.ones(2), "float16"), Tensor)
    assert_type(rs.convert(np.ones((2, 2)), out=x), Tensor)
    array: npt.NDArray[Any] = np.ones((2, 2))
    assert_type(rs.convert(x, out=array), npt.NDArray[Any])


def creation(x: Tensor) -> None:
    assert_type(rs.tensor([[1, 2], [3, 4.5]]), Tensor)
    assert_type(rs.tensor([]), Tensor)
    assert_type(rs.tensor([(1, True), range(2), x[0], np.ones(2)]), Tensor)
    assert_type(rs.tensor([x.sum(), 1, np.float32(2)]), Tensor)
    assert_type(rs.as_tensor(Image.new("RGB", (2, 2))), Tensor)
    assert_type(rs.frombuffer(bytearray(4), dtype=rs.uint8), Tensor)
    assert_type(rs.from_dlpack(np.ones(2, np.bool_)), Tensor)
    assert_type(rs.from_dlpack(x.__dlpack__()), Tensor)
    assert_type(rs.arange(0, x.max(), 0.5), Tensor)
    assert_type(rs.randint(3, (2, 2), generator=rs.Generator().manual_seed(0)), Tensor)
    assert_type(x.new_full(x.shape, 7).uniform_(0, to=2), Tensor)
    assert_type(Tensor(2, 3), Tensor)
    assert_type(rs.LongTensor([1, 2]), Tensor)


def subclasses(x: Tensor) -> None:
    pixels = x.as_subclass(Pixels)
    assert_type((pixels + x).T[0].float(), Pixels)
    assert_type(pixels == x, Pixels)
    assert_type(pixels.masked_fill(x > 1, x.sum()).where(x > 1, x).index_select(0, x[0].argsort()), Pixels)
    assert_type(pixels.max(0).values, Pixels)
    assert_type(rs.convert(pixels), Pixels)
    assert_type(rs.zeros_like(pixels), Pixels)


@rs.compile
@rs.no_grad()
def scaled(x: Tensor, factor: float) -> Tensor:
    return x * factor


@rs.compile(assume_unchanged=True)
@rs.compiler.disable
@rs.inference_mode
def total(x: Tensor) -> float:
    return float(x.sum())


def other_modules(x: Tensor) -> None:
    with rs.no_grad(), rs.trace_copies() as copies:
        assert_type(scaled(x, 2).clone(), Tensor)
        assert_type(total(x), float)
    assert_type(copies[0].nbytes, int)
    assert_type(rs.explain(x, np.ones(2)).is_contiguous, bool)
    assert_type(F.interpolate(x[None, None], scale_factor=2, mode="bilinear"), Tensor)
    assert_type(F.max_pool2d(x[None], 2), Tensor)
    assert_type(F.max_pool2d(x[None], 2, return_indices=True), tuple[Tensor, Tensor])
    assert_type(F.adaptive_max_pool2d(x[None], (None, 2), True), tuple[Tensor, Tensor])
    assert_type(F.adaptive_avg_pool1d(F.avg_pool1d(F.max_pool1d(x, 2), 1), 1), Tensor)
    assert_type(F.fold(x, (1, 3), (1, 2)), Tensor)
    assert_type(rs.fft.rfft(x, norm="ortho"), Tensor)
    assert_type(rs.fft.fftshift(rs.fft.fftn(x, (4, 4))) * rs.fft.fftfreq(4), Tensor)
    assert_type(rs.ones(16).stft(4, return_complex=True).istft(4, window=rs.kaiser_window(4)), Tensor)
    rs.testing.assert_close({"x": x}, {"x": x})


def files(x: Tensor) -> None:
    rs.save({"x": x}, file := io.BytesIO())
    state: dict[str, Tensor] = rs.load(io.BytesIO(file.getvalue()), map_location=lambda storage, _: storage)
    with gzip.open("x.pt.gz", "wb") as packed:
        rs.save(state, packed)
    with gzip.open("x.pt.gz") as packed:
        rs.load(packed)
    rs.safetensors.save_file(state, "x.safetensors")
    with rs.safetensors.safe_open("x.safetensors") as tensors:
        assert_type(tensors.get_tensor("x"), Tensor)
        assert_type(tensors.get_slice("x")[:1], Tensor)
    with rs.safetensors.safe_open("x.safetensors", framework="np") as arrays:
        assert_type(arrays.get_tensor("x"), npt.NDArray[Any])


def tensorflow(x: Tensor) -> None:
    constant, variable = tf.constant([[1, 2]], tf.float32), tf.Variable(x)
    assert_type(tf.reshape(constant, [-1]) + 1, tf.Tensor)
    assert_type(constant.shape[1:], tf.TensorShape)
    assert_type(constant.shape[0], int)
    assert_type(variable[0], VariablePart)
    assert_type(variable[0].assign([1.0, 2.0]).assign_add(x), tf.Variable)
