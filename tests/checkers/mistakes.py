"""A user's script in which each statement of `mistakes` is wrong, and fails when it runs."""

import numpy as np

import restride as rs
import restride.nn.functional as F
from restride import tf


def mistakes(x: rs.Tensor) -> None:
    # Results
    (x == 1).bit_length()
    (x != x).bit_length()
    x.max().indices.sum()
    x.max(dim=0).sum()
    rs.min(x, 1).shape.numel()
    rs.max(x, x).values.sum()
    x.median(0).float()
    x.unique(return_counts=True).sum()
    x.sort().value.sum()
    x.shape[0].numel()
    len(x.shape[0])
    x.shape[1:].append(1)
    x.size(0)[0]
    x[0].contigous()
    x.sum().item().sqrt()
    x.type().float()
    x.split(1).sum()
    x.numpy().permute(1, 0)
    rs.convert(x, rs.uint8).contigous()
    rs.convert(np.ones(2)).flags.owndata.bit_length()
    rs.convert(x, out=np.ones((2, 2))).numpy()
    rs.uint8(x).contigous()
    rs.einsum("ij->ji", x).contigous()
    rs.atleast_2d(x, x).sum()
    rs.linalg.svd(x).U.contigous()
    F.max_pool2d(x[None], 2, return_indices=True).sum()
    rs.FloatTensor([1]).contigous()
    tf.constant([1]).shape[0].as_list()
    tf.constant([1]).assign([2])
    rs.safetensors.load(rs.safetensors.save({"x": x}))["x"].contigous()

    # Dtypes and devices
    rs.zeros(2, dtype=32)
    rs.tensor([1], dtype=rs.channels_last)
    x.sum(dtype=x)
    x.astype(list)
    x.to(1.5)
    rs.convert(x, 255)
    rs.finfo(x)
    rs.ones(2, device=rs.float32)
    x.contiguous(memory_format="channels_last")
    tf.cast(x, 32)

    # Dims, shapes and indices
    x.sum(dim="rows")
    x.max(dim=(0, 1))
    x.unsqueeze(0.5)
    x.softmax(None)
    x.narrow(0, 0, x.shape[0] / 2)
    x.view(x.numel() / 2, 2)
    rs.zeros(2, 3, rs.float32)
    rs.cat([x, x], axis="0")
    x[0.5]
    x["first"]
    x[:, 1.5]
    x.gather(0, [[0]])

    # Values
    x + "1"
    x - [1, 2]
    x @ 2
    x[0] = "zero"
    x.fill_(None)
    rs.tensor("1, 2")
    rs.tensor([["1"]])
    rs.tensor({1, 2})
    rs.arange("3")
    rs.from_numpy([1, 2])
    rs.convert([1, 2])
    rs.convert(x, scale="1/255")
    rs.sqrt(2)
    rs.stack([1, 2])
    rs.explain([1, 2])
    rs.save("x.pt", x)

    # Names and choices
    rs.zeros(2, devise="cpu")
    x.max(dims=0)
    x.uniform_(high=2)
    rs.convert(x, scales=2)
    rs.convert(x, rs.int8, rounding="round")
    x.div(2, rounding_mode="ceil")
    F.interpolate(x[None, None], 4, mode="bilinar")
    F.pad(x, (1, 1), mode="edge")
    rs.fft.rfft(x, norm="orthogonal")
    rs.compile(halve)(x, 2)
    rs.compiler.disable(halve)(x, 2)
    rs.no_grad(halve)(x, 2)
    rs.no_grad()(halve)(x, 2)


def halve(x: rs.Tensor) -> rs.Tensor:
    return x / 2
