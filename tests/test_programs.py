"""Programs in the style of real PyTorch data code give PyTorch's results."""

import itertools

import pytest
import torch
from parity import assert_same, sample, twins
from programs import INEXACT, JOBS

import restride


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
