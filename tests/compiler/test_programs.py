"""Programs in the style of real PyTorch data code give PyTorch's results."""

import itertools

import pytest
import torch
from parity import assert_same, sample, twins
from programs import INEXACT, JOBS

import restride
from restride.engine import deferral


def run(job, module):
    seeds = itertools.count()

    def make(shape, dtype, low=None, high=None):
        theirs, ours = twins(sample(shape, dtype, low, high, next(seeds)))
        return theirs if module is torch else ours

    return job(module, make)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.__name__)
def test_program(job):
    assert_same(run(job, restride), run(job, torch), tolerance=1e-5 if job.__name__ in INEXACT else 0)


def bits(result):
    if isinstance(result, restride.Tensor):
        return result.dtype, result.shape, result.stride(), result.storage_offset(), result.tobytes()
    return list(map(bits, result)) if isinstance(result, tuple | list) else result


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.__name__)
def test_compiling_a_program_changes_no_bit(job, monkeypatch):
    monkeypatch.setattr(deferral, "FEWEST_DEFERRED_ITEMS", 1)
    with restride.trace_passes() as passes:
        compiled = run(restride.compile(job), restride)
    assert any(each.fused or each.forced_by for each in passes)
    assert bits(compiled) == bits(run(job, restride))
