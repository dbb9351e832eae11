"""Writes `api.md` from the public names, their signatures and their docstrings."""

import importlib
import inspect
from pathlib import Path

import restride

MODULES = [
    "nn.functional",
    "nn.utils.rnn",
    "linalg",
    "fft",
    "random",
    "testing",
    "safetensors",
    "dask",
    "tf",
    "tf.dtypes",
    "tf.random",
    "cuda",
    "jit",
    "compiler",
    "return_types",
    "pickling",
]
INTRODUCTION = """# API reference

Only the names on this page are public. A name that PyTorch has takes PyTorch's arguments and gives its results, apart
from [the differences](differences.md). `help()` shows the whole docstring. `import restride.einops` adds no names: it
lets [einops](interop.md) take tensors."""


def signature(value):
    if not inspect.isfunction(value):
        return ""
    bare = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(value).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(bare))


def section(title, members):
    described = {name: value for name, value in members.items() if is_described(value)}
    lines = [f"## {title}", "", "| Name | Summary |", "|---|---|"]
    for name, value in described.items():
        summary = " ".join(inspect.getdoc(value).split("\n\n")[0].split()).replace("|", "\\|")
        lines.append(f"| `{name}{signature(value)}` | {summary} |")
    if others := [f"`{name}`" for name in members if name not in described]:
        lines += ["", f"Constants and modules: {', '.join(others)}."]
    return "\n".join(lines)


def is_described(value):
    return inspect.isroutine(value) or inspect.isclass(value) or isinstance(value, property)


def public_members(module):
    return {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}


def page():
    functions = public_members(restride)
    members = {
        name: value
        for name, value in inspect.getmembers(restride.Tensor)
        if not name.startswith("_") and hasattr(restride.Tensor, name)  # some only say that they are left out
    }
    shared = [name for name, value in members.items() if functions.get(name) is value]
    sections = [
        section("restride", functions),
        section("restride.Tensor", {name: value for name, value in members.items() if name not in shared}),
        f"These functions are methods too: {', '.join(f'`{name}`' for name in shared)}.",
        "Tensors also have PyTorch's operators, indexing, iteration and conversions to Python numbers, and work with "
        "`pickle`, `copy`, DLPack and `numpy.asarray`.",
        *(section(f"restride.{name}", public_members(importlib.import_module(f"restride.{name}"))) for name in MODULES),
    ]
    return "\n\n".join([INTRODUCTION, *sections]) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), encoding="utf-8")
