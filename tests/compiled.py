"""Running a function eagerly and compiled."""

import restride as rs
from restride import storage


def noise(*shape):
    return rs.randn(shape, generator=rs.Generator().manual_seed(0))


def compare(function, make):
    """Compare the results, and the input afterwards. Returns the passes of the compiled call."""
    outcomes = []
    for variant in function, rs.compile(function):
        x = make()
        with rs.trace_passes() as passes:
            results = variant(x)
        assert not storage.deferred
        tensors = x, *(results if isinstance(results, tuple) else [results])
        outcomes.append([(each.dtype, each.shape, each.stride(), each.tobytes()) for each in tensors])
    assert outcomes[0] == outcomes[1]
    return passes
