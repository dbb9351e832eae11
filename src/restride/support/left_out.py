"""The names of PyTorch's that restride leaves out on purpose, so that asking for one says why."""

from collections.abc import Callable
from typing import NoReturn

from .errors import PACKAGE

_NAMES = {
    "autograd is": "autograd func enable_grad is_grad_enabled set_anomaly_enabled utils.checkpoint Tensor.grad_fn "
    "Tensor.is_leaf Tensor.register_hook Tensor.retain_grad Tensor.retains_grad",
    "optimisers and training are": "optim amp autocast GradScaler distributed nn.init nn.parallel",
    "data loaders and other utilities are": "utils",
    "sparse and nested tensors are": "sparse sparse_coo sparse_csr sparse_csc sparse_bsr sparse_bsc sparse_coo_tensor "
    "sparse_csr_tensor sparse_csc_tensor sparse_bsr_tensor sparse_bsc_tensor sparse_compressed_tensor nested jagged "
    "Tensor.to_sparse Tensor.to_sparse_coo Tensor.to_sparse_csr Tensor.to_sparse_csc Tensor.to_dense Tensor.coalesce "
    "Tensor.sparse_mask",
    "quantised tensors are": "ao quantization quantize_per_tensor quantize_per_channel dequantize qint8 quint8 qint32 "
    "Tensor.dequantize Tensor.int_repr Tensor.q_scale Tensor.q_zero_point",
    "tracing and exporting models are": "fx export onnx jit.script jit.trace jit.load jit.save jit.ScriptModule",
    "other devices are": "mps xpu mtia accelerator",
}
_SUBJECTS = {name: subject for subject, names in _NAMES.items() for name in names.split()}
TENSOR_MEMBERS = [name.removeprefix("Tensor.") for name in _SUBJECTS if name.startswith("Tensor.")]


def subject_of(path: str) -> str | None:
    """What a dotted path below `torch` belongs to, with its verb, if that is left out."""
    if not path:
        return None
    parent, _, name = path.rpartition(".")
    if parent == "nn" and name[:1].isupper():
        return "layers are"
    return _SUBJECTS.get(path) or subject_of(parent)


def _missing(owner: str, path: str) -> AttributeError:
    reason = f": {subject} out of scope, on purpose" if (subject := subject_of(path)) else ""
    return AttributeError(f"{owner} has no attribute {path.rpartition('.')[2]!r}{reason}")


def explaining(module: str) -> Callable[[str], NoReturn]:
    """A `__getattr__` for one of our modules."""

    def __getattr__(name: str) -> NoReturn:
        raise _missing(f"module {module!r}", f"{module}.{name}".removeprefix(f"{PACKAGE}."))

    return __getattr__


class LeftOut:
    """A member of `Tensor` that only explains its absence. A `__getattr__` would slow the reading of all the others."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, _tensor: object, _cls: object = None) -> NoReturn:
        raise _missing("'Tensor' object", f"Tensor.{self._name}")
