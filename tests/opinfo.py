"""Run PyTorch's own OpInfo samples on both libraries, through `parity`.

An operation goes by its OpInfo's name, then its variant if it has one: `sort`, `fft.fftn`, `div.floor_rounding`.
Both checks take two functions:

- `unless(sample)` picks the `SampleInput`s to leave out.
- `through(operation, *args, **kwargs)` makes the call in either library and returns what to compare, for results that
  are only partly specified.
"""

import operator
import os
import random
import sys
import warnings
from contextlib import contextmanager
from functools import cache, partial
from unittest import mock

import numpy as np
import torch
from hypothesis import settings
from parity import check, check_refusal, name_of
from torch.utils._pytree import tree_flatten, tree_unflatten


def check_samples(name, dtypes, *, tolerance=0.0, memory_order=False, unless=None, through=operator.call):
    """`check` the samples of those `dtypes` that PyTorch supports, as they are and with gaps between their items."""
    info = _database()[name]
    with _global_state_kept():
        samples = [
            sample for dtype in supported(name, dtypes) for sample in _seeded(info.sample_inputs, getattr(torch, dtype))
        ]
    samples = [sample for sample in samples if not (unless and unless(sample))]
    assert samples, f"{name} has no sample to compare in {dtypes}"
    for sample in samples:
        for each in (sample, sample.noncontiguous()):
            _run(partial(check, tolerance=tolerance, memory_order=memory_order), info, each, through)


def check_errors(name, *, unless=None, through=operator.call):
    """`check_refusal` the operation's `error_inputs`. No two tensors of a call share memory here."""
    info = _database()[name]
    with _global_state_kept():
        errors = _seeded(info.error_inputs) if has_errors(name) else []
    errors = [error for error in errors if not (unless and unless(error.sample_input))]
    assert errors, f"{name} has no error input to compare"
    for error in errors:
        _run(partial(check_refusal, raises=error.error_type), info, error.sample_input, through)


def supported(name, dtypes):
    """Those of the `dtypes` for which PyTorch has the operation. It fails if there is none."""
    kept = [dtype for dtype in dtypes if getattr(torch, dtype) in _database()[name].supported_dtypes("cpu")]
    assert kept, f"{name} has no sample to compare in {dtypes}"
    return kept


def has_errors(name):
    return _database()[name].error_inputs_func is not None


def _run(checker, info, sample, through):
    leaves, structure = tree_flatten(((sample.input, *sample.args), sample.kwargs))

    def function(module, *tensors):
        copies = iter(tensors)
        args, kwargs = tree_unflatten([_translated(leaf, module, copies) for leaf in leaves], structure)
        home = module if hasattr(torch, info.name.partition(".")[0]) else module.Tensor
        return through(operator.attrgetter(info.name)(home), *args, **kwargs)

    try:
        checker(function, *(leaf.resolve_conj().resolve_neg() for leaf in leaves if torch.is_tensor(leaf)))
    except Exception as failure:
        failure.add_note(f"{info.full_name}: {sample.summary()}")
        raise


def _translated(argument, module, tensors):
    if torch.is_tensor(argument):
        return next(tensors)
    is_constant = isinstance(argument, torch.dtype | torch.memory_format | torch.layout)
    return getattr(module, name_of(argument)) if is_constant else argument


def _seeded(generate, *args):
    """Seeded once, since PyTorch's own seeding before each sample takes longer than checking it."""
    torch.default_generator.manual_seed(0)
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    return list(generate("cpu", *args, set_seed=False))


@cache
def _database():
    """Imported on first use, because that takes seconds."""
    with _global_state_kept():
        from torch.testing._internal.common_methods_invocations import op_db
    return {info.full_name: info for info in op_db}


@contextmanager
def _global_state_kept():
    """PyTorch's test modules draw random numbers, freeze `torch.backends`, load a Hypothesis profile and more."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    profile = settings.get_current_profile_name()
    try:
        with (
            torch.random.fork_rng(devices=[]),
            warnings.catch_warnings(action="ignore"),
            mock.patch.dict(os.environ),
            mock.patch.object(sys, "path", [*sys.path]),
            mock.patch.object(torch.backends, "disable_global_flags"),
        ):
            yield
    finally:
        settings.load_profile(profile)
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
