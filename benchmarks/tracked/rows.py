"""Operations that reduce rows and use the result. A case is a shape, and a call on a library's `nn.functional`."""

import numpy as np

import restride as rs

LOGITS, SCORES, CLASSES, TOKENS = (256, 50257), (16, 12, 256, 256), (4, 21, 384, 384), (32, 256, 768)
CASES = {
    "softmax of logits": (LOGITS, lambda f, x: f.softmax(x, -1)),
    "softmax of scores": (SCORES, lambda f, x: f.softmax(x, -1)),
    "softmax of classes": (CLASSES, lambda f, x: f.softmax(x, 1)),
    "softmax of short rows": ((400_000, 10), lambda f, x: f.softmax(x, -1)),
    "softmax of a small batch": ((256, 1000), lambda f, x: f.softmax(x, -1)),
    "log_softmax of logits": (LOGITS, lambda f, x: f.log_softmax(x, -1)),
    "log_softmax of classes": (CLASSES, lambda f, x: f.log_softmax(x, 1)),
    "logsumexp": (LOGITS, lambda _, x: x.logsumexp(-1)),
    "normalize": (TOKENS, lambda f, x: f.normalize(x, dim=-1)),
    "layer_norm": (TOKENS, lambda f, x: f.layer_norm(x, [768], x[0, 0], x[0, 1])),
    "cosine_similarity": (TOKENS, lambda f, x: f.cosine_similarity(x, x[0, 0], -1)),
}


def call_for(library, case):
    shape, call = CASES[case]
    x = library.tensor(np.random.default_rng(0).standard_normal(shape, np.float32))
    return lambda: call(library.nn.functional, x)


class Rows:
    params = (tuple(CASES),)
    param_names = ("case",)

    def setup(self, case):
        self.call = call_for(rs, case)
        self.call()

    def time_call(self, _case):
        self.call()
