"""A layout that changes under an operation gives an error or misplaced values, and never a stray access."""

import contextlib
import itertools
import sys
import threading

import numpy as np
import pytest
from guards import Guarded
from snippets import cases

import restride
from restride.base import TensorBase

# The long axis with the long stride would step a page at a time, onto the guard.
SHAPE = 2, 1024
OPERATIONS = """
    x.clone() ; x + x ; x.add_(1) ; x.fill_(1) ; x.copy_(x.flip(0)) ; x.sum(0) ; x.max(1) ; x.reshape(-1) ; x[1]
    x[:, 1:] ; x.scatter_(0, wide, 1.0) ; x.tolist()
    x.unfold(0, 1, 1) ; x.diagonal() ; x.narrow(1, 1, 1) ; x.repeat(1, 2) ; x.roll(1, 0) ; x.view(torch.uint8) ; repr(x)
    torch.cat([x, x], 1) ; torch.stack([x, x]) ; torch.cat([x[:1], x[1:]], out=x) ; F.pad(x, (1, 1)) ; x[x > 0]
    x.gather(0, wide) ; x.gather(1, tall) ; x.index_select(1, wide[0]) ; x[wide[0]]
"""
RESIZES = "F.interpolate(x, (3, 3), mode='bilinear') ; F.interpolate(x, scale_factor=2) ; F.pixel_unshuffle(x, 2)"
NAMES = {"torch": restride, "F": restride.nn.functional, "wide": restride.ones(SHAPE).long()}
NAMES["tall"] = NAMES["wide"].t()


def attempt(code, x):
    """Whether the operation gave a result, which is then read in full."""
    with contextlib.suppress(RuntimeError, IndexError, ValueError):
        result = eval(code, {**NAMES, "x": x})
        if isinstance(result, restride.Tensor) and result.numel():
            layout, storage = result._layout, result.untyped_storage()
            assert (result.storage_offset() + layout.span[1]) * result.itemsize <= storage.nbytes()
            result.numpy().copy()
        return True
    return False


class Shifting(restride.Tensor):
    """It gives each of its `layouts` for one read, and then keeps the last."""

    layouts = ()

    @property
    def _layout(self):
        if self.layouts:
            self._layout = self.layouts.pop(0)
        return TensorBase._layout.__get__(self)

    @_layout.setter
    def _layout(self, layout):
        TensorBase._layout.__set__(self, layout)


def change_at_each_read(snippet, shape):
    guarded = Guarded(np.empty(shape, np.float32), "back")
    plain = restride.from_numpy(guarded.array).zero_()
    own, turned, deeper = (view._layout for view in (plain, plain.mT, plain[None]))
    assert attempt(snippet, plain) or attempt(snippet, plain.mT)
    for old, new in (own, turned), (turned, own), (own, deeper), (deeper, own):
        for reads in itertools.count(1):
            x = plain.as_subclass(Shifting)
            x.layouts = [old] * reads + [new]
            attempt(snippet, x)
            if x.layouts:
                break
    guarded.assert_only_the_array_was_written()


@cases(OPERATIONS)
def test_a_change_between_any_two_reads(snippet):
    change_at_each_read(snippet, SHAPE)


@cases(RESIZES)
def test_a_change_between_any_two_reads_of_an_image(snippet):
    change_at_each_read(snippet, (1, 1, *SHAPE))


@pytest.mark.parametrize("end", ["front", "back"])
def test_racing_threads_stay_between_guard_pages(end):
    guarded, done = Guarded(np.empty(SHAPE, np.float32), end), threading.Event()
    x = restride.from_numpy(guarded.array).zero_()
    codes = [compile(entry.strip(), "", "eval") for line in OPERATIONS.split("\n")[1:-1] for entry in line.split(" ; ")]

    def churn():
        while not done.is_set():
            x.t_().unsqueeze_(0).transpose_(1, 2).squeeze_(0)

    interval, thread = sys.getswitchinterval(), threading.Thread(target=churn)
    sys.setswitchinterval(1e-5)
    thread.start()
    try:
        outcomes = [attempt(code, x) for code in codes * 10]
    finally:
        done.set()
        thread.join()
        sys.setswitchinterval(interval)
    assert any(outcomes)
    guarded.assert_only_the_array_was_written()
