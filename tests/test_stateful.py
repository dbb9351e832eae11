"""Random programs of views, casts, writes, overlapping copies and joins over shared storages, against NumPy.

Every tensor has a model: an array with the same strides over a separate buffer. A step runs on both, and in the end
each buffer must hold the same bytes as its storage, so a stray write is found even where no view shows it.
Under `compile`, only that last check is made, because looking at a result would compute it.
With RESTRIDE_SOAK=1 the programs take a million steps in all.
"""

import math
import os
import random
from typing import ClassVar, NamedTuple

import numpy as np
import pytest

import restride
from restride.engine import deferral

pytestmark = [pytest.mark.numpy_only, pytest.mark.soak]

BATCHES, STEPS = 10, 50
PROGRAMS_PER_BATCH = 2000 if os.environ.get("RESTRIDE_SOAK") == "1" else 12
DTYPES = "uint8", "int16", "float32", "int64"  # one of each item size keeps the kernels to compile few
SMALL_SIZES = 1, 1, 2, 2, 3, 3, 4, 5, 6
LONG_SIZES = 16, 17, 31, 32, 33, 48, 64, 67, 100, 130
MOST_ELEMENTS, MOST_AXES, MOST_TENSORS, GUARD = 40_000, 5, 6, 64


class Pair(NamedTuple):
    tensor: restride.Tensor
    model: np.ndarray
    has_windows: bool = False  # windows may overlap, and then the order of writes to them is not defined


def cast(array, dtype):
    """NumPy's cast, with restride's rule for floats that no integer holds."""
    if array.dtype.kind != "f" or dtype == array.dtype:
        return array.astype(dtype)
    wide = np.iinfo(np.int64 if dtype == np.int64 else np.int32)
    values = np.where(np.isnan(array), 0, array).astype(np.float64)
    fits = np.abs(values) < wide.max
    return np.where(fits, values.astype(wide.dtype), np.where(values > 0, wide.max, wide.min)).astype(dtype)


def assert_equal(tensor, model):
    array = tensor.numpy()
    assert (array.shape, array.dtype) == (model.shape, model.dtype)
    assert array.tobytes() == model.tobytes()


class Program:
    """A few live tensors, and the steps that can be taken on one of them. A step may return a new one."""

    def __init__(self, seed, is_compiled=False):
        self.look = (lambda _tensor, _model: None) if is_compiled else assert_equal
        self.random = random.Random(seed)
        self.is_large = seed % 4 == 0
        self.buffers = []  # (restride's bytes, the model's bytes)
        self.pairs = [self.create(None)]

    def run(self):
        steps, weights = zip(*self.WEIGHTS.items())
        for step in self.random.choices(steps, weights, k=STEPS):
            pair = self.random.choice(self.pairs)
            if (result := step(self, pair)) is not None:
                self.look(result.tensor, result.model)
                self.keep(result)
        for ours, model in self.buffers:
            assert ours.tobytes() == model.tobytes()

    def keep(self, pair):
        is_dull = pair.model.size < (200 if self.is_large else 2) and self.random.random() < 0.8
        if not is_dull and pair.model.size <= MOST_ELEMENTS and pair.model.ndim <= MOST_AXES:
            self.pairs = [*self.pairs[1 - MOST_TENSORS :], pair]

    def adopt(self, tensor, expected):
        """A model with its own buffer, for a tensor that must have been given its own storage."""
        self.look(tensor, expected)
        assert all(tensor._storage is not pair.tensor._storage for pair in self.pairs)
        buffer = np.empty(expected.nbytes, np.uint8)
        strides = [stride * tensor.itemsize for stride in tensor.stride()]
        model = np.ndarray(expected.shape, expected.dtype, buffer, strides=strides)
        model[...] = expected
        self.buffers.append((tensor.as_strided([tensor.numel()], [1], 0), buffer))
        return Pair(tensor, model)

    def axis(self, pair):
        return self.random.randrange(pair.model.ndim)

    def span(self, size, length):
        """A slice of `length` positions out of `size`, in either direction."""
        step = self.random.choice([1, 1, 1, 2, 3])
        step = step if (length - 1) * step < size else 1
        if not length:
            return slice(size, None)
        first = self.random.randint(0, size - 1 - (length - 1) * step)
        last = first + (length - 1) * step
        if self.random.random() < 0.75:
            return slice(first, last + 1, step)
        return slice(last, first - 1 if first else None, -step)

    def crop(self, pair, shape):
        index = (*map(self.span, pair.model.shape, shape), ...)
        return pair._replace(tensor=pair.tensor[index], model=pair.model[index])

    def create(self, _):
        """Random bytes, often unaligned, with guard bytes on both sides."""
        shape = self.random.choices(SMALL_SIZES, k=self.random.randint(0, 1) if self.is_large else 3)
        shape += self.random.choices(LONG_SIZES, k=2 * self.is_large)
        self.random.shuffle(shape)
        dtype = np.dtype(self.random.choice(DTYPES))
        start = GUARD + self.random.choice([0, 0, 1, 3, 8])
        content = self.random.randbytes(start + math.prod(shape) * dtype.itemsize + GUARD)
        buffers = [np.frombuffer(content, np.uint8).copy() for _ in range(2)]
        self.buffers.append(buffers)
        ours, model = (np.ndarray(shape, dtype, buffer, start) for buffer in buffers)
        return Pair(restride.from_numpy(ours), model)

    def import_again(self, pair):
        return pair._replace(tensor=restride.from_numpy(pair.tensor.numpy()))

    def permute(self, pair):
        order = self.random.sample(range(pair.model.ndim), pair.model.ndim)
        return pair._replace(tensor=pair.tensor.permute(order), model=pair.model.transpose(order))

    def cut(self, pair):
        return self.crop(pair, [self.random.choice([size, self.random.randint(0, size)]) for size in pair.model.shape])

    def select(self, pair):
        if not pair.model.size or not pair.model.ndim:
            return None
        axis = self.axis(pair)
        position = self.random.randrange(pair.model.shape[axis])
        model = pair.model[(*[slice(None)] * axis, position, ...)]
        return pair._replace(tensor=pair.tensor.select(axis, position), model=model)

    def expand(self, pair):
        axis, shape = self.random.randint(0, pair.model.ndim), list(pair.model.shape)
        strides = list(pair.model.strides)
        shape.insert(axis, self.random.randint(1, 3))
        strides.insert(axis, 0)
        model = np.lib.stride_tricks.as_strided(pair.model, shape, strides)
        return pair._replace(tensor=pair.tensor.unsqueeze(axis).expand(shape), model=model)

    def unfold(self, pair):
        if not pair.model.size or not pair.model.ndim:
            return None
        axis, step = self.axis(pair), self.random.randint(1, 3)
        size = self.random.randint(1, min(pair.model.shape[axis], 4))
        windows = np.lib.stride_tricks.sliding_window_view(pair.model, size, axis, writeable=True)
        model = windows[(*[slice(None)] * axis, slice(None, None, step))]
        return Pair(pair.tensor.unfold(axis, size, step), model, pair.has_windows or step < size)

    def reshape(self, pair):
        if not (count := pair.model.size):
            return None
        shape = []
        for _ in range(self.random.randint(0, 2)):
            shape.append(math.gcd(count, self.random.choice(SMALL_SIZES + LONG_SIZES)))
            count //= shape[-1]
        shape.insert(self.random.randint(0, len(shape)), -1)
        tensor, model = pair.tensor.reshape(shape), pair.model.reshape(shape)
        if np.may_share_memory(model, pair.model):
            assert tensor.data_ptr() == pair.tensor.data_ptr()
            return pair._replace(tensor=tensor, model=model)
        return self.adopt(tensor, model)

    def reinterpret(self, pair):
        """The same bytes as a dtype that is no wider, which any dense last axis allows."""
        name = self.random.choice(DTYPES[: DTYPES.index(pair.model.dtype.name) + 1])
        if not pair.model.size or pair.model.strides[-1:] != (pair.model.itemsize,):
            return None
        return pair._replace(tensor=pair.tensor.view(getattr(restride, name)), model=pair.model.view(name))

    def convert(self, pair):
        name = self.random.choice([pair.model.dtype.name, self.random.choice(DTYPES)])
        format = self.random.choice([restride.contiguous_format, restride.preserve_format])
        tensor = pair.tensor.to(getattr(restride, name), copy=True, memory_format=format)
        return self.adopt(tensor, cast(pair.model, np.dtype(name)))

    def fill(self, pair):
        number = self.random.randrange(100)
        pair.tensor.fill_(number)
        pair.model[...] = number
        self.look(pair.tensor, pair.model)

    def copy(self, pair):
        """From part of any live tensor, which often shares memory with the target."""
        source = self.permute(self.random.choice([pair, self.random.choice(self.pairs)]))
        if pair.has_windows or source.model.ndim > pair.model.ndim:
            return
        added = pair.model.ndim - source.model.ndim
        common = [min(sizes) for sizes in zip(pair.model.shape[added:], source.model.shape)]
        common = [size - (size > 1 and self.random.random() < 0.3) for size in common]
        target = self.crop(pair, [*pair.model.shape[:added], *common])
        source = self.crop(source, [min(size, 1) if self.random.random() < 0.1 else size for size in common])
        if target.model.size and any(
            size > 1 and not step for size, step in zip(target.model.shape, target.model.strides)
        ):
            with pytest.raises(RuntimeError, match="expanded"):
                target.tensor.copy_(source.tensor)
        else:
            target.tensor.copy_(source.tensor)
            target.model[...] = cast(source.model, target.model.dtype)
        self.look(pair.tensor, pair.model)

    def join(self, pair):
        if not pair.model.ndim:
            return None
        axis, shape = self.axis(pair), pair.model.shape
        name, reference = self.random.choice([("cat", np.concatenate), ("stack", np.stack)])
        lengths = [shape[axis] if name == "stack" else self.random.randint(0, shape[axis]) for _ in range(2)]
        pieces = [pair, *(self.crop(pair, (*shape[:axis], length, *shape[axis + 1 :])) for length in lengths)]
        tensors, models, _ = zip(*self.random.sample(pieces, self.random.randint(2, 3)))
        return self.adopt(getattr(restride, name)(tensors, axis), reference(models, axis))

    def rearrange(self, pair):
        if not pair.model.ndim or not pair.model.size:
            return None
        axis, shift = self.axis(pair), self.random.randint(-7, 7)
        match self.random.choice(["flip", "roll", "repeat"]):
            case "flip":
                return self.adopt(pair.tensor.flip(axis), np.flip(pair.model, axis))
            case "roll":
                return self.adopt(pair.tensor.roll(shift, axis), np.roll(pair.model, shift, axis))
        counts = [2 if other == axis else 1 for other in range(pair.model.ndim)]
        return self.adopt(pair.tensor.repeat(counts), np.tile(pair.model, counts))

    WEIGHTS: ClassVar = {
        create: 1, import_again: 1, permute: 5, cut: 5, select: 2, expand: 1, unfold: 1, reshape: 3, reinterpret: 1,
        convert: 2, fill: 1, copy: 5, join: 1, rearrange: 1,
    }  # fmt: skip


@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize("batch", range(BATCHES))
def test_random_programs_agree_with_numpy(batch, is_compiled, monkeypatch):
    monkeypatch.setattr(deferral, "FEWEST_DEFERRED_ITEMS", 1)
    for seed in range(batch * PROGRAMS_PER_BATCH, (batch + 1) * PROGRAMS_PER_BATCH):
        try:
            with np.errstate(invalid="ignore"):
                run = Program(seed, is_compiled).run
                (restride.compile(run) if is_compiled else run)()
        except Exception as failure:
            failure.add_note(f"Reproduce with Program({seed}, {is_compiled}).run()")
            raise
