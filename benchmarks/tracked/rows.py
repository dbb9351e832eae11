"""Operations that reduce rows and use the result."""

from functools import partial

from .cases import functional_call, timing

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
call_for = partial(functional_call, CASES)


class Rows(timing(CASES, call_for)):
    """Each operation."""
