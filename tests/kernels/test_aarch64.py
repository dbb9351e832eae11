"""The kernels' IR compiles for AArch64. Nothing here runs on it."""

from processes import run

SCRIPT = """
    import re
    import llvmlite.binding as llvm
    import numba
    from restride import dtypes
    from restride.kernels import concatenate, jit, narrow_floats, strides, team, walk
    from restride.kernels.resample import blending, halving, turning
    from restride.kernels.stages import convert, runs, transpose, weave

    jit.cpu_features = narrow_floats.cpu_features = walk.cpu_features = lambda: frozenset({"aarch64", "neon"})
    formats = {name: dtype._format for name, dtype in dtypes.BY_NAME.items()}
    pairs = [("float16", "float64"), ("uint8", "float16"), ("float8_e4m3fn", "bfloat16"), ("complex64", "int64")]
    kernels = [
        strides.first_gap, strides.view_strides, strides.expand_strides, walk.walk, team.take_part,
        concatenate.concatenate, runs.stream_runs, runs.copier(3), runs.copier(64),
        transpose.transposer(1, 16, 16), transpose.transposer(3, 4, 4),
        weave.weaver(weave.Pattern(1, 16, 3, tuple((weave.Pick(0, channel),) for channel in range(3)))),
        *(convert.converter(convert.Conversion(formats[a], formats[b], True, True, True), 0, 1) for a, b in pairs),
        turning.gatherer(1), halving.halve_row, blending.across(blending.Blend(*[formats["uint8"]] * 3)),
        blending.down(blending.Blend(formats["float16"], formats["float32"], formats["float32"])),
    ]
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple("aarch64-unknown-linux-gnu").create_target_machine()
    for kernel in kernels:
        options = jit._OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        library = numba.njit(kernel.signature, **options)(kernel.function)
        (text,) = library.inspect_llvm().values()
        assert "llvm.x86" not in text, re.findall("llvm.x86[a-z0-9.]*", text)
        module = llvm.parse_assembly(re.sub(r"(?m)^target .*", "", text))
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        assembly = machine.emit_assembly(module)
        assert "ret" in assembly
        assert not re.search(r"bl\\s+__(trunc|extend|gnu_)", assembly), "calls a routine that Numba does not link"
    print(len(kernels))
"""


def test_every_kind_of_kernel_compiles():
    assert run(SCRIPT) == "20"
