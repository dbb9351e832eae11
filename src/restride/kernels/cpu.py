"""The class of CPU that kernels are compiled for. Its members run the same code, so a cache can travel among them."""

from functools import cache
from typing import NamedTuple

import llvmlite.binding as llvm
from numba import config
from numba.core.codegen import get_host_cpu_features

from .undisturbed import undisturbed

_X86_CLASSES = (  # each adds to those before it
    ("x86-64-v2", "cx16 popcnt sahf sse3 sse4.1 sse4.2 ssse3"),
    ("x86-64-v3", "avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave"),
    ("x86-64-v4", "avx512bw avx512cd avx512dq avx512f avx512vl"),
    ("x86-64-v4", "avx512vbmi"),  # any shuffle of bytes in one instruction
)


class Cpu(NamedTuple):
    """In LLVM's words."""

    triple: str
    name: str
    features: str


@cache
def cpu_class() -> Cpu:
    """The best that this CPU belongs to, up to `NUMBA_CPU_NAME`. `NUMBA_CPU_FEATURES` is taken at its word."""
    triple, offered = undisturbed(lambda: (llvm.get_process_triple(), get_host_cpu_features().split(",")))
    if config.CPU_FEATURES is not None:
        return Cpu(triple, config.CPU_NAME or "generic", config.CPU_FEATURES)
    name, features = "generic", list[str]()
    for level, added in _X86_CLASSES if triple.startswith("x86_64") else ():
        needed = [f"+{feature}" for feature in added.split()]
        if name == config.CPU_NAME != "generic" or not set(needed) <= set(offered):
            break
        name, features = level, features + needed
    return Cpu(triple, name, ",".join(features))


@cache
def cpu_features() -> frozenset[str]:
    """The architecture, and what the code may use beyond its baseline."""
    triple, _name, features = cpu_class()
    return frozenset([triple.split("-")[0], *(feature[1:] for feature in features.split(",") if feature[:1] == "+")])


def vector_bytes() -> int:
    """The width of a vector register."""
    return 64 if "avx512bw" in cpu_features() else 32 if "avx2" in cpu_features() else 16
