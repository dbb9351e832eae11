"""`compile` fuses chains, and never changes a result."""

import asyncio
import copy
import functools
import itertools
import math
import os
import pickle
import random
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import restride as rs
from restride import storage
from restride.engine import deferral, pending, restraint
from restride.kernels.expressions import nodes
from restride.kernels.native import generated_count

pytestmark = [pytest.mark.numpy_only, pytest.mark.soak]

SHAPE = 6, 96, 120
assert math.prod(SHAPE) >= deferral.FEWEST_DEFERRED_ITEMS
SEEDS = range(600 if os.environ.get("RESTRIDE_SOAK") == "1" else 16)


def noise(*shape, seed=0):
    """Magnitudes that differ so widely that a sum in another order would show."""
    rng, shape = np.random.default_rng(seed), shape or SHAPE
    return rs.from_numpy((rng.standard_normal(shape) * 10.0 ** rng.integers(-3, 4, shape)).astype(np.float32)).clone()


def observed(results):
    """All that a program can see of some tensors, with every NaN made the same."""
    storages = [result.untyped_storage() for result in results]
    return [
        (
            type(result), result.dtype, result.shape, result.stride(), result.storage_offset(), storages.index(own),
            (result.masked_fill(result.isnan(), math.nan) if result.is_floating_point() else result).tobytes(),
        )
        for result, own in zip(results, storages)
    ]  # fmt: skip


def both_ways(function):
    """Compare `function(x, y)`, and its inputs afterwards. Returns the passes of the compiled call."""
    outcomes = []
    for variant in function, rs.compile(function):
        x, y = noise(), noise(seed=1)
        with rs.trace_passes() as passes:
            results = variant(x, y)
        assert not storage.deferred
        outcomes.append(observed([x, y, *(results if isinstance(results, tuple | list) else [results])]))
    assert outcomes[0] == outcomes[1]
    return passes


ONE_PASS = """
    (x.bfloat16() * 0.3 + y.bfloat16()).clamp(-1, 1).to(rs.float8_e4m3fn)
    (x.permute(2, 1, 0).flip(0).half() / 3).contiguous()
    ((x + 1)[:, 1:, None, 3:][..., ::-1] * 2).expand(6, 95, 2, 117).contiguous()
    (x * y[:, :1]).view(6, 8, 12 * 120).mT.contiguous()
    rs.where(x > y, x.sin(), y.exp()).masked_fill(x < 0, 2)
    x.double().div_(3).sub_(y).abs_()
    (x * y).sum()
    (x.mT.contiguous() - y.mT).sum((0, 2))
    (x.half() * 2).mean(0)
    (x - y).abs().argmax(1)
    y.copy_(x * 2 + 1)
    rs.convert(x + y, rs.uint8, scale=3, saturate=True)
"""


@pytest.mark.parametrize("source", ONE_PASS.strip().splitlines())
def test_a_chain_is_one_pass(source):
    (only,) = both_ways(eval(f"lambda x, y: {source.strip()}"))
    assert only.fused


def test_a_result_that_one_chain_reads_often_is_fused_but_one_that_many_passes_read_is_kept():
    def polynomial(x, y):
        z = x + y
        return z * z * z * z + z

    assert len(both_ways(polynomial)) == 1
    passes = both_ways(lambda x, y: [(z * step).sum() for z in [x.exp()] for step in range(6)])
    assert [each.operation for each in passes] == ["sum"] * 3 + ["exp"] + ["sum"] * 3


def test_pieces_are_fused_into_a_join_and_indices_into_a_lookup():
    assert len(both_ways(lambda x, y: rs.cat([x + 1, (y * 2).abs()], 1))) == 2
    assert len(both_ways(lambda x, y: y[0, :, :3][x.clamp(0, 90).long()])) == 1


@pytest.mark.parametrize("dtype", [rs.float32, rs.bfloat16, rs.bool, rs.complex128])
def test_a_chain_goes_on_through_a_small_table(dtype):
    def dequantise(x, y):
        table = y[0, 0].to(dtype)[::-2]
        values = table[x.mT.clamp(-60, 59).long()]
        table.zero_()
        return values * 2

    assert sum(each.nbytes > 10_000 for each in both_ways(dequantise)) == 1


def write_between_steps(x, y):
    early = x + y
    x.mul_(2)
    late = early * x
    y[2] = late[3]
    return late + y, early


def write_through_numpy(x, y):
    total = x * y
    x.numpy()[0] = 5
    other = total - y
    np.from_dlpack(y)[1] = 6
    return total, other


def reuse_a_buffer(x, y):
    buffer, copies = np.empty(SHAPE, np.float32), []
    for value in range(3):
        buffer[...] = value
        copies += rs.tensor(buffer), rs.as_tensor(buffer, rs.float64), x + buffer, y * 2
        copies[-1][...] = buffer
    total = rs.from_numpy(buffer) + x
    rs.copyto(buffer, 7)
    return total, *copies


def write_part_of_a_result(x, y):
    total = x + y
    view, later = total[1], total * 2
    view.neg_()
    total[2, 3] += total[0, 0]
    return total, view, later


def overwrite_a_result_that_was_read(x, y):
    total = x + y
    view, later = total.mT, total * 2
    total.mul_(total).add_(total[:1])
    return view, later


def branch_on_values(x, y):
    z = x / y
    while z.abs().max() > 100:
        z = z / 1000
    return z.neg() if (z * x)[0, 0, 0].item() > 0 else z


def view_as_other_things(x, y):
    return (
        (x + y).view(rs.int32) >> 3,
        (x * y[0]).view(-1)[7:-9] + 1,
        (x - 1).diagonal(0, 1, 2) * 2,
        (x * y[0, 0]).view(-1).sum(),
    )


def use_what_is_not_fused(x, y):
    z = x * 2
    return (
        z.sort().values,
        (z + 1) @ y.mT,
        (z - 1).cumsum(1),
        z[z > 0],
        pickle.loads(pickle.dumps(z / 3)),
        copy.deepcopy(z / 5),
    )


def nest_and_close_over(x, y):
    inner = rs.compile(lambda z: z * y)
    return inner(inner(x + 1)), (x + 1).var(1), (x[:, :0] + 1).sum(1), (x + 2)[:, :0].sum(1)


def keep_many(x, y):
    return [x * step for step in range(deferral.MOST_DEFERRED + 5)][::20]


def let_another_thread_write_and_read(x, y):
    total, product, seen = x + y, y * y, []
    thread = threading.Thread(target=lambda: (x.zero_(), seen.append(product + 1)))
    thread.start()
    thread.join()
    return total * 2, *seen


@pytest.mark.parametrize(
    "function",
    [
        write_between_steps, write_through_numpy, write_part_of_a_result,
        overwrite_a_result_that_was_read, branch_on_values, view_as_other_things, use_what_is_not_fused,
        nest_and_close_over, keep_many, reuse_a_buffer, let_another_thread_write_and_read,
    ],
    ids=lambda function: function.__name__,
)  # fmt: skip
def test_any_python_works_inside(function):
    assert any(each.forced_by or each.fused for each in both_ways(function))


@pytest.mark.parametrize(
    ("failing", "error"),
    [
        (lambda x: x.long() // (x * 0).long(), RuntimeError),
        (lambda x: x[(x * 0 + 6).long()], IndexError),
        (lambda x: x[0, 0][(x * 0 + 120).long()], IndexError),
        (lambda x: x + x.mT, RuntimeError),
    ],
)
def test_a_step_fails_where_it_stands_and_what_escaped_is_whole(failing, error):
    x, escaped = noise(), []

    @rs.compile
    def job():
        escaped.append(x * 2)
        failing(x)
        escaped.append("too far")

    with pytest.raises(error):
        job()
    expected = x.numpy() * 2
    x.numpy()[...] = 0
    assert len(escaped) == 1
    assert np.array_equal(escaped[0].numpy(), expected)


class RandomProgram:
    """Expressions, views, writes and reductions over a few live tensors, some of which are dropped unseen."""

    def __init__(self, seed):
        self.seed = seed

    def __call__(self, x, y):
        self.random, self.live, results = random.Random(self.seed), [x, y], []
        steps = [self.pointwise] * 5 + [self.rearrange] * 3 + [self.write, self.reduce]
        for _ in range(20):
            result = self.random.choice(steps)(self.random.choice(self.live[-2:]))
            if result.numel() == x.numel():
                self.live = [*self.live[-3:], result]
            else:
                results.append(result)
        return [*results, *self.live[-2:]]

    def partner(self, x):
        other = self.random.choice(self.live).reshape(x.shape)
        return self.random.choice([other, other[:1], other[..., 3:4], other.flip(-1), self.random.uniform(-2, 2)])

    def pointwise(self, x):
        y, dtype = self.partner(x), self.random.choice([rs.float32, rs.float32, rs.bfloat16, rs.int16])
        choices = [
            lambda: x + y,
            lambda: x * y,
            lambda: y - x,
            lambda: rs.where(x > y, x, y),
            lambda: x.to(dtype),
            x.tanh,
        ]
        return self.random.choice(choices)()

    def rearrange(self, x):
        order, shape = self.random.sample(range(3), 3), self.random.choice([SHAPE, (48, 12, 120), (6, 288, 40)])
        choices = [lambda: x.permute(order), x.contiguous, lambda: x.reshape(shape), lambda: x[:, ::-1], x.clone]
        return self.random.choice(choices)()

    def write(self, x):
        target = self.random.choice(self.live)
        source = x.reshape(target.shape).to(target.dtype)
        choices = [lambda: target.add_(source), lambda: target[1:].copy_(source[:-1]), lambda: target[2].fill_(3)]
        return self.random.choice(choices)()

    def reduce(self, x):
        dims = self.random.sample(range(3), self.random.randint(1, 3))
        choices = [
            lambda: x.sum(dims),
            lambda: x.sum(dims, dtype=rs.float64),
            lambda: x.amax(dims),
            lambda: x.float().std(dims),
        ]
        return self.random.choice(choices)()


@pytest.mark.parametrize("seed", SEEDS)
def test_random_programs_give_the_same_bits(seed):
    assert any(each.fused for each in both_ways(RandomProgram(seed)))


def test_a_long_loop_makes_few_passes_and_few_kernels():
    def decay(x, steps):
        for step in range(steps):
            x = x * 0.999 + step
        return x

    before = generated_count()
    with rs.trace_passes() as passes:
        result = rs.compile(decay)(noise(), 2000)
    assert generated_count() - before <= 4
    assert len(passes) < 200
    assert result.tobytes() == decay(noise(), 2000).tobytes()


def test_a_reduction_outlives_the_interning_of_its_nodes():
    x = noise()
    expected = x.sum(0).tobytes()
    nodes._node.cache_clear()
    assert rs.compile(lambda: (x * 1).sum(0))().tobytes() == expected


def test_a_random_policy_settles_into_eager_calls_and_a_steady_one_fuses_again(monkeypatch):
    now, draw, x = [0.0], random.Random(0), noise()
    monkeypatch.setattr(restraint, "monotonic", lambda: now[0])
    steps = [rs.neg, rs.abs, rs.floor, rs.ceil, rs.round, rs.trunc, rs.sign, rs.square]

    def augment(chosen):
        return functools.reduce(lambda image, step: step(image), chosen, x)

    compiled, _, before = rs.compile(augment), augment(steps), generated_count()
    for _ in range(500):
        chosen, now[0] = draw.choices(steps, k=6), now[0] + 0.01
        assert compiled(chosen).tobytes() == augment(chosen).tobytes()
    assert generated_count() - before <= restraint.FREE_CALLS + 5
    for _ in range(20):
        now[0] += 60
        compiled(steps)
    with rs.trace_passes() as trace:
        compiled(steps)
    assert len(trace) == 1


def test_the_kernels_of_other_threads_do_not_count_against_a_function():
    x, casts = noise(), itertools.permutations([rs.int8, rs.int16, rs.uint16, rs.uint32, rs.uint64, rs.float8_e5m2], 2)

    @rs.compile
    def steady():
        source, target = next(casts)
        with ThreadPoolExecutor(1) as other:
            other.submit(lambda: rs.empty(77, dtype=source).view(-1, 7).to(target) == 3).result()
        return (x * 2 + 1) * 3

    for _ in range(restraint.FREE_CALLS + 5):
        with rs.trace_passes() as trace:
            steady()
        assert len(trace) == 1


def test_a_loop_that_never_repeats_stops_making_kernels(monkeypatch):
    monkeypatch.setattr(deferral, "MOST_NEW_KERNELS", 3)

    def wander(x):
        for step in random.Random(0).choices([rs.neg, rs.abs, rs.floor, rs.ceil], k=3000):
            x = step(x)
        return x

    expected, before = wander(noise()), generated_count()
    assert rs.compile(wander)(noise()).tobytes() == expected.tobytes()
    assert generated_count() - before <= 4


def test_a_chain_needs_no_full_size_temporary():
    frames = rs.zeros(8, 512, 512, 3, dtype=rs.uint8)
    job = rs.compile(lambda: ((frames.permute(0, 3, 1, 2).float() / 255 - 0.5) / 0.25).half().contiguous())
    job()
    tracemalloc.start()
    try:
        size, peak = job().nbytes, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert size <= peak < 1.1 * size


def test_threads_compile_side_by_side_while_one_writes():
    x, wrong = rs.zeros(SHAPE), []

    @rs.compile
    def job(own):
        for step in range(60):
            before = own * 2
            own.add_(1)
            wrong.extend([step] * ((before + 1).amax().item() != 2 * step + 1))

    threads = [threading.Thread(target=job, args=(x.clone(),)) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not wrong
    assert not pending.scopes


def test_it_takes_any_callable_in_any_of_pytorchs_forms():
    class Scaler:
        factor = 3

        def __call__(self, x):
            return x * self.factor

        @rs.compile(mode="max-autotune", fullgraph=True)
        def twice(self, x):
            """Documented."""
            return self(self(x))

    async def later(x):
        return x + 1

    x = rs.ones(SHAPE)
    results = (
        rs.compile(Scaler(), dynamic=False)(x),
        Scaler().twice(x),
        rs.compile(rs.neg)(x),
        asyncio.run(rs.compile(later)(x)),
    )
    assert [result.mean().item() for result in results] == [3, 9, -1, 2]
    assert (Scaler.twice.__name__, Scaler.twice.__doc__) == ("twice", "Documented.")
    with pytest.raises(TypeError, match="compile: expected a function"):
        rs.compile(3)
    with pytest.raises(TypeError, match="compile: got an unexpected keyword argument 'assume_unchaged'"):
        rs.compile(assume_unchaged=True)


def test_a_disabled_function_runs_eagerly_and_the_rest_fuses_again():
    @rs.compiler.disable(reason="to show it")
    def plain(x):
        assert not storage.deferred
        return x * 2 + 1

    @rs.compiler.disable
    class Plain:
        def __call__(self, x):
            return x * 2 + 1

    for step in plain, Plain():
        passes = both_ways(lambda x, y, step=step: (step(x - y) - y).sum())
        assert [len(each.fused) for each in passes] == [0, 0, 0, 1]
    assert rs.compile(disable=True)(plain) is plain


def test_a_disabled_generator_runs_each_step_eagerly():
    @rs.compiler.disable
    def steps(x):
        try:
            while True:
                x = x * 2 + 1
                assert not storage.deferred
                x = yield x
        finally:
            x = x + 1
            assert not storage.deferred

    def job(x, y):
        generator = steps(x)
        between = next(generator) - y
        assert bool(storage.deferred) == bool(pending.scopes)
        result = generator.send(between)
        generator.close()
        return result

    assert not any(each.fused for each in both_ways(job))


def test_a_disabled_object_keeps_its_attributes():
    class Scale:
        factor = 2

        def __call__(self, x):
            result = x * self.factor
            assert not storage.deferred
            return result

    step = rs.compiler.disable(scale := Scale())
    step.factor += 1
    assert (step.factor, scale.factor) == (3, 3)
    both_ways(lambda x, y: step(x - y))


def test_a_failed_call_leaves_nothing_behind():
    escaped = []

    @rs.compile
    def job(size):
        escaped[:] = rs.ones(1).expand(size) + 1, rs.ones(1).expand(SHAPE) + 2
        return escaped[0]

    with pytest.raises(RuntimeError, match="cannot provide") as first:
        job(2**58)
    lost, whole = escaped
    assert not storage.deferred
    assert job(4).tolist() == [2] * 4
    assert whole.mean().item() == 3
    for use in lost.sum, lost[:3].tolist, rs.compile(lambda: lost[: 2**17] + 1):
        with pytest.raises(RuntimeError, match=r"the compiled call that made it failed .*cannot provide"):
            use()
    assert first.value.__traceback__


def test_the_functions_own_error_comes_before_one_of_its_results():
    @rs.compile
    def job():
        vast = rs.ones(1).expand(2**58) + 1
        raise KeyError(vast.shape)

    with pytest.raises(KeyError):
        job()
    assert not storage.deferred


SIDE, IMAGE_BYTES = 2400, 3 * 2400**2


def crop_tensors():
    return rs.stack([rs.full((SIDE, SIDE, 3), shade, dtype=rs.uint8)[:160, :160].float() for shade in range(12)])


def crop_arrays():
    crops = (np.full((SIDE, SIDE, 3), shade, np.uint8)[:160, :160] for shade in range(12))
    return rs.stack([rs.from_numpy(next(crops)).float() for _ in range(12)])


def accumulate():
    total = 0
    for shade in range(12):
        total = total + rs.full((SIDE, SIDE, 3), shade, dtype=rs.uint8)
    return total


def two_crops_of_each():
    crops = []
    for value in range(20):
        data = bytes([value]) * IMAGE_BYTES
        crops += [rs.frombuffer(data, dtype=rs.uint8, count=1 << 17, offset=start) / 255 for start in (0, 99)]
    return rs.stack(crops)


def add_in_place():
    total = rs.ones(1 << 17) * 2
    for value in range(20):
        total += rs.full((IMAGE_BYTES,), value, dtype=rs.uint8)[: 1 << 17]
    return total


@pytest.mark.parametrize("job", [crop_tensors, crop_arrays, accumulate, two_crops_of_each, add_in_place])
def test_waiting_results_keep_few_dead_inputs_alive(job):
    outcomes, peaks = [], []
    for variant in job, rs.compile(job):
        variant()
        tracemalloc.start()
        try:
            outcomes.append(variant())
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    assert outcomes[0].equal(outcomes[1])
    assert peaks[1] <= peaks[0] + 2.1 * IMAGE_BYTES


def test_the_trace_shows_by_line_what_was_fused_and_what_forced_a_pass():
    source = "def job(x):\n    y = x.half() * 2\n    y = y + 1\n    x.zero_()\n    return y.sum()"
    exec(compile(source, "user.py", "exec"), names := {})
    x = noise()
    with rs.trace_passes() as passes:
        rs.compile(names["job"])(x)
    passes[:] = [each._replace(seconds=0) for each in passes]
    assert [" ".join(line.split()) for line in str(passes).splitlines()] == [
        "ms bytes passes operation line fused forced by",
        "0.000 138,240 1 __add__ user.py:3 2: half __mul__ one of its inputs was about to be written, at user.py:4",
        "0.000 276,480 1 zero_ user.py:4",
        "0.000 2 1 sum user.py:5",
        "0.000 414,722 3 total",
    ]
