"""What libraries ask of PyTorch besides tensors, by module. Each answer is true of restride."""

import os
import re
import types
import typing
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial, partialmethod
from typing import Any

from .. import random
from ..kernels.cpu import cpu_features
from ..ops.movement.joins import stack
from ..ops.random.generator import Generator
from ..scope import CPU
from ..tensor_class import Tensor
from . import distributions, extensions, image_files, modules, subclasses, trees


class Version(str):
    """It compares by its numbers, as PyTorch's does. As text, "2.13" would come before "2.6"."""

    def _compare(self, relation: str, other: object) -> Any:
        ours, theirs = ([*map(int, re.findall(r"\d+", str(each))), 0, 0][:3] for each in (self, other))
        return getattr(ours, relation)(theirs)

    __lt__, __le__ = partialmethod(_compare, "__lt__"), partialmethod(_compare, "__le__")
    __gt__, __ge__ = partialmethod(_compare, "__gt__"), partialmethod(_compare, "__ge__")


VERSION = Version("2.13.0+restride")


def _always(answer: object) -> Callable[..., Any]:
    return lambda *_arguments, **_keywords: answer


_nothing_to_do, _no = _always(None), _always(False)


def _unchanged(function: Any = None, *_options: object, **_keywords: object) -> Any:
    """A decorator, with or without options, that speaks only to a tracer or to autograd."""
    return function if callable(function) else _unchanged


def _assert(condition: object, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def _is_of_type(value: Any, kind: Any) -> bool:
    """`isinstance` that also takes `Optional[...]` and `List[...]`."""
    origin, parameters = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return any(_is_of_type(value, each) for each in parameters)
    if origin is list:
        return isinstance(value, list) and all(_is_of_type(item, parameters[0]) for item in value)
    return isinstance(value, kind)


def _cpu_capability() -> str:
    """torchvision resizes bytes by another method, to other values, where there is no AVX2."""
    return "AVX512" if "avx512bw" in cpu_features() else "AVX2" if "avx2" in cpu_features() else "DEFAULT"


def _home() -> str:
    cache = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    return os.path.expanduser(os.environ.get("TORCH_HOME", os.path.join(cache, "torch")))


def _autocast(device_type: str, dtype: object = None, enabled: bool = True, cache_enabled: object = None) -> Any:
    if enabled:
        raise NotImplementedError(
            "restride stands in for PyTorch here, and takes torch.autocast only if it is disabled"
        )
    return nullcontext()


def _vmap(function: Callable[..., Tensor], in_dims: Any = 0, out_dims: int = 0) -> Callable[..., Tensor]:
    """A loop, for a function from tensors to one tensor."""

    def mapped(*arguments: Any) -> Tensor:
        dims = in_dims if isinstance(in_dims, tuple) else (in_dims,) * len(arguments)
        pairs = list(zip(arguments, dims, strict=True))
        if len(sizes := {each.size(dim) for each, dim in pairs if dim is not None}) != 1:
            raise ValueError(f"vmap: expected one size along the mapped axes, got {sorted(sizes)}")
        calls = ([each if dim is None else each.select(dim, at) for each, dim in pairs] for at in range(sizes.pop()))
        return stack([function(*call) for call in calls], out_dims)

    return mapped


class Function:
    """An operation with a gradient of its own, of which only the forward half runs."""

    forward: Callable[..., Any]

    @classmethod
    def apply(cls, *arguments: Any) -> Any:
        if hasattr(cls, "setup_context"):  # then `forward` takes no context
            return cls.forward(*arguments)
        context = types.SimpleNamespace(save_for_backward=_nothing_to_do, mark_non_differentiable=_nothing_to_do)
        return cls.forward(context, *arguments)


class Library:
    """It registers operations for tracing and autograd, neither of which will ever ask."""

    __init__ = impl = define = _nothing_to_do


_LAYERS = {
    "Identity": modules.Identity,
    "Module": modules.Module,
    "ModuleList": modules.ModuleList,
    "Sequential": modules.Sequential,
    "ZeroPad2d": modules.ZeroPad2d,
}

ANSWERS: dict[str, dict[str, Any]] = {
    "torch": {
        "__version__": VERSION,
        "_assert": _assert,
        "_sample_dirichlet": distributions.sample_dirichlet,
        "are_deterministic_algorithms_enabled": _no,
        "autocast": _autocast,
        "get_default_device": _always(CPU),
        "is_autocast_enabled": _no,
        "is_grad_enabled": _no,
        "vmap": _vmap,
    },
    "torch._C": {
        "DisableTorchFunctionSubclass": subclasses.without_overrides,
        "DispatchKeySet": lambda key: frozenset([key]),
        "Generator": Generator,
        "_get_tracing_state": _nothing_to_do,
        "_log_api_usage_once": _nothing_to_do,
    },
    "torch._dynamo": {"allow_in_graph": _unchanged, "assume_constant_result": _unchanged, "disable": _unchanged},
    "torch._tensor": {"Tensor": Tensor},
    "torch.autograd": {"Function": Function},
    "torch.backends.cpu": {"get_cpu_capability": _cpu_capability},
    "torch.compiler": {
        "allow_in_graph": _unchanged,
        "assume_constant_result": _unchanged,
        "is_dynamo_compiling": _no,
        "is_exporting": _no,
    },
    "torch.cuda": {"manual_seed": _nothing_to_do, "manual_seed_all": _nothing_to_do},  # a GPU has no generator
    "torch.distributions": {"Beta": distributions.Beta, "Categorical": distributions.Categorical},
    "torch.distributions.beta": {"Beta": distributions.Beta},
    "torch.distributions.categorical": {"Categorical": distributions.Categorical},
    "torch.fx": {"wrap": _unchanged},
    "torch.hub": {"_get_torch_home": _home, "get_dir": lambda: os.path.join(_home(), "hub")},
    "torch.jit": {
        "_overload_method": _unchanged,
        "_script_if_tracing": _unchanged,
        "annotate": lambda _kind, value: value,
        "export": _unchanged,
        "ignore": _unchanged,
        "interface": _unchanged,
        "isinstance": _is_of_type,
        "script": _unchanged,
    },
    "torch.library": {
        "Library": Library,
        "custom_op": _unchanged,
        "register_autograd": _nothing_to_do,
        "register_fake": _unchanged,
    },
    "torch.nn": _LAYERS,
    "torch.nn.modules": _LAYERS,
    "torch.nn.modules.lazy": {"LazyModuleMixin": modules.LazyModuleMixin},
    "torch.nn.modules.module": {"Module": modules.Module},
    "torch.nn.parameter": {"UninitializedParameter": modules.UninitializedParameter},
    "torch.onnx": {"is_in_onnx_export": _no, "register_custom_op_symbolic": _nothing_to_do},
    "torch.onnx.symbolic_helper": {"parse_args": _unchanged},
    "torch.ops": {"load_library": _nothing_to_do},  # the extension's operations are those below, or absent
    "torch.ops._torchaudio": {"cuda_version": _nothing_to_do, "is_align_available": _no},
    "torch.ops.image": {
        "decode_image": image_files.decode,
        "decode_jpeg": partial(image_files.decode, formats=["JPEG"]),
        "decode_png": partial(image_files.decode, formats=["PNG"]),
        "encode_jpeg": image_files.encode_jpeg,
        "read_file": image_files.read_file,
    },
    "torch.ops.torchaudio": {"_lfilter_core_loop": extensions.lfilter, "_overdrive_core_loop": extensions.overdrive},
    "torch.ops.torchvision": {"_cuda_version": _always(-1), "nms": extensions.nms},
    "torch.random": {name: getattr(random, name) for name in random.__all__},
    "torch.utils._pytree": {
        "register_pytree_node": trees.register,
        "_dict_flatten": trees.flatten_mapping,
        "_dict_unflatten": trees.unflatten_mapping,
        "tree_flatten": trees.flatten,
        "tree_unflatten": trees.unflatten,
    },
    "torch.version": {"cuda": None, "hip": None, "xpu": None},
}
