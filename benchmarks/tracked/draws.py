"""Random numbers."""

import numpy as np

import restride as rs

COUNT = 1 << 22
ROWS = 64

# The call in PyTorch's words, and NumPy's way to as much. `p` holds float32 probabilities, in rows.
CALLS = {
    "rand": (lambda m, _: m.rand(COUNT), lambda g, _: g.random(COUNT, np.float32)),
    "randn": (lambda m, _: m.randn(COUNT), lambda g, _: g.standard_normal(COUNT, np.float32)),
    "randint": (lambda m, _: m.randint(1000, (COUNT,)), lambda g, _: g.integers(1000, size=COUNT)),
    "bernoulli": (lambda m, p: m.bernoulli(p), lambda g, p: g.random(p.shape, np.float32) < p),
    "rand, float64": (lambda m, _: m.rand(COUNT, dtype=m.float64), lambda g, _: g.random(COUNT)),
    "rand, bfloat16": (lambda m, _: m.rand(COUNT, dtype=m.bfloat16), None),
    "randn, float64": (lambda m, _: m.randn(COUNT, dtype=m.float64), lambda g, _: g.standard_normal(COUNT)),
    "randn, float16": (lambda m, _: m.randn(COUNT, dtype=m.float16), None),
    "randn_like, transposed": (lambda m, p: m.randn_like(p.t()), lambda g, _: g.standard_normal(COUNT, np.float32)),
    "randint, bytes": (
        lambda m, _: m.randint(200, (COUNT,), dtype=m.uint8),
        lambda g, _: g.integers(200, size=COUNT, dtype=np.uint8),
    ),
    "randint, 64 bits": (lambda m, _: m.randint(10**12, (COUNT,)), lambda g, _: g.integers(10**12, size=COUNT)),
    "bernoulli_ of a number": (
        lambda m, _: m.empty(COUNT).bernoulli_(0.3),
        lambda g, _: g.random(COUNT, np.float32) < 0.3,
    ),
    "uniform_, stepped": (lambda m, _: m.empty(2 * COUNT)[::2].uniform_(), None),
    "exponential_": (
        lambda m, _: m.empty(COUNT).exponential_(),
        lambda g, _: g.standard_exponential(COUNT, np.float32),
    ),
    "normal of tensors": (lambda m, p: m.normal(p, p), lambda g, p: g.normal(p, p)),
    "dropout": (lambda m, p: m.nn.functional.dropout(p, 0.1), None),
    "randperm": (lambda m, _: m.randperm(COUNT), lambda g, _: g.permutation(COUNT)),
    "multinomial, 1 of a row": (lambda m, p: m.multinomial(p, 1), None),
    "multinomial, 50 of a row": (lambda m, p: m.multinomial(p, 50), None),
    "multinomial, with replacement": (lambda m, p: m.multinomial(p, 1000, True), None),
}
ONE_NUMBER = {
    "rand(1)": lambda m: m.rand(1),
    "randn(1)": lambda m: m.randn(1),
    "randint(9, (1,))": lambda m: m.randint(9, (1,)),
    "empty(1).uniform_(2, 3)": lambda m: m.empty(1).uniform_(2, 3),
}


def probabilities():
    return np.random.default_rng(0).random((ROWS, COUNT // ROWS), np.float32)


class Draws:
    params = tuple(CALLS)
    param_names = ("call",)

    def setup(self, call):
        self.p = rs.tensor(probabilities())
        self.time_call(call)

    def time_call(self, call):
        CALLS[call][0](rs, self.p)


class OneNumber:
    params = tuple(ONE_NUMBER)
    param_names = ("call",)

    def setup(self, call):
        self.time_call(call)

    def time_call(self, call):
        ONE_NUMBER[call](rs)
