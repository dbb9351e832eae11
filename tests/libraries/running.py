"""Runs a call into the libraries on whatever `torch` is. `serve` does so on PyTorch, for another process."""

import dataclasses
import enum
import importlib
import os
import pickle
import random
import sys
import types
import warnings
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from PIL import Image


class Values(NamedTuple):
    """A tensor, an array or a picture."""

    kind: str
    array: np.ndarray


def plain(value):
    """A result as data that names neither library."""
    import torch

    if isinstance(value, torch.Tensor):
        kind = f"{type(value).__name__} of {str(value.dtype).partition('.')[2]} {plain(vars(value))}"
        return Values(kind, (value.float() if value.dtype == torch.bfloat16 else value).detach().numpy())
    if isinstance(value, Image.Image):
        return Values(f"picture of {value.mode}", np.asarray(value))
    if isinstance(value, np.ndarray | np.generic | float):
        return Values(type(value).__name__, np.asarray(value))
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        return plain(vars(value))
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, enum.Enum) else value


def run(call):
    """The call's result, and then a random number, which shows that it drew as many as it should."""
    import torch

    names = vars(importlib.import_module("libraries.materials"))
    torch.manual_seed(27)
    np.random.seed(27)  # noqa: NPY002
    random.seed(27)
    with warnings.catch_warnings(action="ignore"):
        return plain([eval(call, names | names["inputs"]()), torch.randint(1 << 30, ())])


def do_without_extensions():
    """Where the published extensions cannot load, as beside PyTorch's CPU build, keep to the libraries' Python."""
    import torch

    if sys.platform != "linux" or torch.version.cuda:
        return
    for name in "nms", "qnms":
        torch.library.define(f"torchvision::{name}", "(Tensor dets, Tensor scores, float iou_threshold) -> Tensor")
    extension = sys.modules["torchaudio._extension"] = types.ModuleType("torchaudio._extension")
    vars(extension).update(_IS_TORCHAUDIO_EXT_AVAILABLE=False, fail_if_no_align=lambda function: function)


def serve():
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # the libraries print
    import torch

    assert "restride" not in sys.modules
    torch.set_num_threads(1)
    do_without_extensions()
    for line in sys.stdin:
        try:
            answer = run(line)
        except Exception as error:
            answer = f"{type(error).__name__}: {error}"
        pickle.dump(answer, answers)
        answers.flush()
