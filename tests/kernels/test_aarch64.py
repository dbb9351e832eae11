"""The kernels' IR compiles for AArch64. Nothing here runs on it."""

import pytest
from processes import run

pytestmark = pytest.mark.numpy_only

SCRIPT = """
    import re
    import llvmlite.binding as llvm
    import numba
    import restride as rs
    from restride.kernels import cpu, jit, narrow_floats, native, strides, walk
    from restride.kernels.expressions import functions
    from restride.kernels.stages import runs
    from restride.nn.functional import grid_sample, interpolate

    emitted, load = {}, native._load
    native._load = lambda variant, *rest: emitted.update({variant: rest}) or load(variant, *rest)
    x, image = rs.ones(64, 64), rs.ones(1, 70, 70, 3, dtype=rs.uint8).permute(0, 3, 1, 2)
    x.double().half().byte(), x.bfloat16().to(rs.float8_e4m3fn), x.long().to(rs.complex64), x.int() // 3
    x.add(x, alpha=2).round().log10().tanh().clamp(0, 1), x.double().sum(1), x.half().amax(0), x.argmax(1)
    x.t().contiguous(), x[:, :3].clone(), x[x.long()], x.double().exp(), rs.cat([x, x]), rs.ones(1 << 26).clone()
    image.contiguous(), image.transpose(2, 3).contiguous(rs.channels_last), interpolate(image, 50)
    interpolate(image, 35, mode="bilinear"), interpolate(image.half(), 50, mode="bicubic")
    interpolate(rs.ones(1, 1, 20_000), 17_000, mode="linear")
    long = rs.arange(300_000.0)
    x.sort(), long.sort(), long.topk(3), x.view(2, -1).median(1), x.mode(), x.unique(dim=0), rs.bucketize(x, x[0])
    x.long().unique(return_inverse=True), x.cumsum(1), rs.randn(300_000), rs.randn(3), rs.randperm(9)
    rs.conv2d(x[None], x[None, None, :3, :3], padding=1), grid_sample(image, rs.zeros(1, 9, 9, 2))

    for module in cpu, narrow_floats, walk, functions:
        module.cpu_features = lambda: frozenset({"aarch64", "neon"})
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple("aarch64-unknown-linux-gnu").create_target_machine()
    options = jit._OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    texts = [str(native.module_of("stage", *emission, machine)) for emission in emitted.values()]
    for kernel in strides.first_gap, strides.view_strides, strides.expand_strides, walk.walk, runs.copy_runs:
        arguments = (numba.int64,) * kernel.function.__code__.co_argcount
        texts += numba.njit(arguments, **options)(kernel.function).inspect_llvm().values()
    for text in texts:
        assert "llvm.x86" not in text, re.findall("llvm.x86[a-z0-9.]*", text)
        module = llvm.parse_assembly(re.sub(r"(?m)^target .*", "", text))
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        assembly = machine.emit_assembly(module)
        assert "ret" in assembly
        assert not re.search(r"bl\\s+__(trunc|extend|gnu_)", assembly), "calls a routine that Numba does not link"
    print(*[part for variant in emitted for part in variant[:2] if isinstance(part, str)])
"""


def test_every_kind_of_kernel_compiles():
    kinds = """map fold transposer weaver short_copier streamer fetcher loop_runner concatenator outliner lay_out
        take_part sweeper ring_filler turner across back_turner down halver stepper short_ranker ranker orderer
        word_sorter dealer bucket_sorter bounder sifter finisher searcher tallier translator group_counter group_lister
        mode_finder row_merger abreast_scanner draw skipper shuffler block_runner border_filler filterer warp"""
    assert set(run(SCRIPT).split()) >= set(kinds.split())
