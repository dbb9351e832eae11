"""Stands in for the `torch` package, for libraries that import it only to handle data.

All that pretends to be PyTorch is in this folder, and none of it is loaded until `stand_in_for_torch` is called.
"""

import sys

from ..support.errors import refusal
from ..support.machine import expect_large_buffers

_LOOK_ONLY_ONCE = ("transformers", "diffusers")
"""Libraries that look for PyTorch as they are imported, and without it quietly take other paths, to other values."""


def stand_in_for_torch() -> None:
    """Make `import torch` give restride, with what libraries such as torchvision need of PyTorch besides tensors.

    Call it before importing them. It lasts as long as the process, and a second call changes nothing. PyTorch may be
    installed, but must not have been imported.
    """
    from .finder import Finder
    from .subclasses import extend_tensor

    if any(isinstance(finder, Finder) for finder in sys.meta_path):
        return
    for name in ("torch", *_LOOK_ONLY_ONCE):
        if sys.modules.get(name) is not None:
            raise refusal(RuntimeError, f"{name} is already imported; call this first, before anything imports it")
    sys.modules.pop("torch", None)  # a None there would block the import
    expect_large_buffers()  # Pillow makes three for each image that it hands over
    extend_tensor()
    sys.meta_path.insert(0, Finder())
