"""The kernels' IR compiles for AArch64. Nothing here runs on it."""

import pytest
from processes import run

pytestmark = pytest.mark.numpy_only

SCRIPT = """
    import re
    import llvmlite.binding as llvm
    import numba
    import restride as rs
    from restride.kernels import concatenate, jit, narrow_floats, native, strides, team, walk
    from restride.kernels.expressions import functions
    from restride.kernels.resample import blending, halving, turning
    from restride.kernels.stages import borrowed, compute, fetch, runs, transpose, weave

    generated, generate = [], compute.generated
    compute.generated = lambda variant, emit: generated.append(emit) or generate(variant, emit)
    x = rs.ones(64, 64)
    x.double().half().byte(), x.bfloat16().to(rs.float8_e4m3fn), x.long().to(rs.complex64), x.int() // 3
    x.add(x, alpha=2).round().log10().tanh().clamp(0, 1), x.double().sum(1), x.half().amax(0), x.argmax(1)

    for module in jit, narrow_floats, walk, functions:
        module.cpu_features = lambda: frozenset({"aarch64", "neon"})
    kernels = [
        strides.first_gap, strides.view_strides, strides.expand_strides, walk.walk, walk.walk_in_rounds,
        team.take_part, concatenate.concatenate, runs.stream_runs, runs.copier(3), runs.copier(64),
        transpose.transposer(1, 16, 16), transpose.transposer(3, 4, 4), fetch.fetcher(3), borrowed.run_numpy_loop,
        weave.weaver(weave.Pattern(1, 16, 3, tuple((weave.Pick(0, channel),) for channel in range(3)))),
        turning.gatherer(1), halving.halve_row, blending.across(blending.Blend(*[rs.uint8._format] * 3)),
        blending.down(blending.Blend(rs.float16._format, rs.float32._format, rs.float32._format)),
    ]
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple("aarch64-unknown-linux-gnu").create_target_machine()
    options = jit._OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    texts = [str(native.module_of("stage", emit, 2, machine)) for emit in generated]
    for kernel in kernels:
        texts += numba.njit(kernel.signature, **options)(kernel.function).inspect_llvm().values()
    for text in texts:
        assert "llvm.x86" not in text, re.findall("llvm.x86[a-z0-9.]*", text)
        module = llvm.parse_assembly(re.sub(r"(?m)^target .*", "", text))
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        assembly = machine.emit_assembly(module)
        assert "ret" in assembly
        assert not re.search(r"bl\\s+__(trunc|extend|gnu_)", assembly), "calls a routine that Numba does not link"
    print(len(kernels), len(generated) > 20)
"""


def test_every_kind_of_kernel_compiles():
    assert run(SCRIPT) == "19 True"
