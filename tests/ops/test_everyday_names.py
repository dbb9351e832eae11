"""Special functions, contractions, decompositions and the simplest layers, against PyTorch."""

import math
import operator
import warnings

import numpy as np
import pytest
import torch
from opinfo import check_errors, check_samples, supported
from parity import check, check_refusal, sample, twins

import restride

CLOSE = {"int64": 2e-6, "bfloat16": 2e-2, "float32": 1e-5, "float64": 1e-12, "complex64": 1e-4}
DECOMPOSED = {"float32": 1e-3, "complex128": 1e-9}

NAMES = """
    erf erfc erfinv i0 sinc sinh cosh asinh acosh atanh hypot logaddexp logit fmax fmin frac frexp rad2deg angle complex
    mv inner tensordot cross linalg.cross kron trace corrcoef block_diag diag_embed column_stack cartesian_prod
    unravel_index tril_indices triu_indices nn.functional.linear nn.functional.embedding nn.functional.batch_norm
    nn.functional.gelu nn.functional.silu nn.functional.softplus nn.functional.mse_loss isposinf isneginf
"""
DECOMPOSITIONS = "solve det qr eigh eigvals cholesky pinv pinv.hermitian pinv.singular"
REFUSING = """
    hypot logaddexp fmax fmin complex trace cov diag_embed logspace linalg.cross nn.functional.embedding
    nn.functional.gelu
"""
TOLERANCES = dict.fromkeys(NAMES.split(), CLOSE) | {f"linalg.{name}": DECOMPOSED for name in DECOMPOSITIONS.split()} | {
    "cov": CLOSE | {"float64": 1e-5},  # the samples' weights are float32
    "cdist": {"float64": 1e-7},
    "logspace": {"int64": 0, "float32": 1e-7, "complex128": 1e-9},
    "linalg.pinv.singular": {"float64": 1e-6},
}  # fmt: skip


def up_to_phases(eigh, *args, **kwargs):
    values, vectors = eigh(*args, **kwargs)
    return values, vectors.abs()


def in_any_order(eigvals, matrices):
    values = eigvals(matrices)
    return values.real.sort().values, values.imag.sort().values


def of_product(pinv, a, b):
    return pinv(a @ b.mT)


def without_warnings(function, *args, **kwargs):
    """Both libraries warn of too few degrees of freedom, and of a target that broadcasts."""
    with warnings.catch_warnings(action="ignore"):
        return function(*args, **kwargs)


CALLS = {
    "cov": without_warnings,
    "linalg.eigvals": in_any_order,
    "linalg.eigh": up_to_phases,
    "linalg.pinv.singular": of_product,
    "nn.functional.embedding": lambda embedding, weight, input, **kwargs: embedding(input, weight, **kwargs),
}


@pytest.mark.parametrize("name", TOLERANCES)
def test_samples(name):
    through = CALLS.get(name, operator.call)
    for dtype in supported(name, TOLERANCES[name]):
        check_samples(name, [dtype], tolerance=TOLERANCES[name][dtype], memory_order=True, through=through)


def test_a_0d_target_widens_a_loss():
    check(lambda m, x: without_warnings(m.nn.functional.mse_loss, x, x[0].double()), torch.arange(4.0))


def test_casts_to_complex():
    check(lambda _, x: (x.cfloat(), x.t().cdouble()), torch.arange(6.0).view(2, 3))


@pytest.mark.parametrize("name", REFUSING.split())
def test_errors(name):
    check_errors(
        name,
        unless=lambda each: "out" in each.kwargs and name == "linalg.cross",
        through=CALLS.get(name, operator.call),
    )


ENDS = [0.0, -0.0, 1.0, -1.0, 1e-30, 0.5, 19.9, 20.1, -80.0, 1e30, math.inf, -math.inf, math.nan]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_the_ends_of_each_range(dtype):
    x = torch.tensor(ENDS, dtype=dtype)
    for name in ["erf", "erfc", "erfinv", "i0", "sinc", "sinh", "cosh", "asinh", "acosh", "atanh", "logit", "frac"]:
        check(lambda m, x, name=name: getattr(x, name + "_")(), x, tolerance=1e-6)
    check(lambda m, x: (x.angle(), tuple(x.frexp()), x.logit(0.1), x.logit(0.7)), x, tolerance=1e-6)
    for name in "hypot", "logaddexp", "fmax", "fmin":
        check(lambda m, x, name=name: getattr(x, name)(x[:, None]), x, tolerance=1e-6)


@pytest.mark.parametrize(("dtype", "units"), [("float32", 1.6), ("float64", 16)])
@pytest.mark.parametrize(("name", "reach"), [("erf", 5), ("erfinv", 1), ("i0", 60)])
def test_relative_error(name, reach, dtype, units):
    gaps = np.geomspace(1e-16, 1, 5000)
    x = torch.tensor(np.concatenate([np.linspace(-1, 1, 20001), gaps, 1 - gaps]) * reach).to(getattr(torch, dtype))
    found, exact = getattr(twins(x)[1], name)().numpy(), getattr(x.double(), name)().numpy()
    np.testing.assert_allclose(found, exact, rtol=units * np.finfo(dtype).eps)


@pytest.mark.parametrize(
    "form",
    [
        lambda m, x: m.nn.utils.rnn.pad_sequence([x[:2], x, x[:0]]),
        lambda m, x: m.nn.utils.rnn.pad_sequence([x[0, :1].long(), x[1]], True, -1, "left"),
        lambda m, x: m.nn.utils.rnn.pad_sequence(x),
        lambda m, x: (m.manual_seed(0), m.dropout(x, 0.3, True), m.dropout(x, 0.3, False))[1:],
        lambda m, x: m.tensordot(x, x[:1], ([0], [0])),
        lambda m, x: m.tensordot(x, x, m.tensor([[0], [1]])),
        lambda m, x: m.linalg.solve(x, x[:2], left=False),
        lambda m, x: tuple(m.linalg.qr(x, "r")),
        lambda m, x: m.linalg.pinv(x, atol=1.0),
        lambda m, x: m.linalg.pinv(x, 0.5),
        lambda m, x: m.nn.functional.mse_loss(x, x.T, weight=x.abs()),
        lambda m, x: m.nn.functional.silu(x, inplace=True),
        lambda m, x: m.nn.functional.batch_norm(x.expand(2, 2, 3, 3).permute(0, 3, 1, 2) * 1, x[0], x[1].abs()),
        lambda m, x: m.cdist(x.repeat(200, 2), x.repeat(100, 2), 1),
    ],
)
def test_forms(form):
    check(form, sample((3, 3)), tolerance=1e-5)


@pytest.mark.parametrize(
    "form",
    [
        lambda m, x: m.nn.utils.rnn.pad_sequence([]),
        lambda m, x: m.nn.utils.rnn.pad_sequence([x, x[:, :2]]),
        lambda m, x: m.nn.utils.rnn.pad_sequence([x], padding_side="top"),
        lambda m, x: m.dropout(x, 2, True),
        lambda m, x: m.tensordot(x, x[:2], 1),
        lambda m, x: m.tensordot(x, x, 3),
        lambda m, x: m.inner(x, x[:, :1]),
        lambda m, x: m.mv(x, x),
        lambda m, x: m.cdist(x, x[:, :2]),
        lambda m, x: m.cdist(x, x, -1),
        lambda m, x: m.block_diag(x[None]),
        lambda m, x: m.cartesian_prod(x),
        lambda m, x: m.unravel_index(x, (2, 2)),
        lambda m, x: m.tril_indices(-1, 2),
        lambda m, x: x.long().frac(),
        lambda m, x: x.long().frexp(),
        lambda m, x: m.linalg.det(x[:2]),
        lambda m, x: m.linalg.solve(x, x[:2]),
        lambda m, x: m.linalg.qr(x, "raw"),
        lambda m, x: m.nn.functional.linear(x, x.double()),
        lambda m, x: m.nn.functional.embedding(m.tensor([3]), x),
        lambda m, x: m.nn.functional.embedding(m.tensor([-1]), x),
        lambda m, x: m.nn.functional.batch_norm(x, None, None),
        lambda m, x: m.nn.functional.batch_norm(x[:1], None, None, training=True),
        lambda m, x: m.nn.functional.batch_norm(x, x[0, :2], x[1]),
        lambda m, x: m.nn.functional.mse_loss(x, x, reduction="most"),
    ],
)
def test_refusals(form):
    check_refusal(form, sample((3, 3)))


def test_a_singular_matrix_is_refused():
    for call in restride.linalg.cholesky, lambda zeros: restride.linalg.solve(zeros, zeros):
        with pytest.raises(restride.linalg.LinAlgError):
            call(restride.zeros(2, 2))
