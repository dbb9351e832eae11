"""Cast a model to bfloat16, or quantise it, and write it as safetensors: one tensor at a time, and without PyTorch.

A folder gets shards, their index and the model's other files, as transformers reads them:

    python examples/convert_checkpoint.py distilbert/distilgpt2 distilgpt2 --max-shard-size 50MB

A name that ends in .safetensors gets one file. There GPT-2's Conv1D weights are transposed, to fit `nn.Linear`:

    python examples/convert_checkpoint.py distilbert/distilgpt2 distilgpt2.safetensors --quantize int8
"""

import argparse
import contextlib
import os
import re
import shutil
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from pickle import UnpicklingError

from tqdm import tqdm

import restride
from restride import Tensor
from restride.safetensors import SafetensorError, load_shards, safe_open, save_sharded

CONV1D_WEIGHTS = r"\.(c_attn|c_proj|c_fc)\.weight$"
SCALES = r"weight_scale(_inv)?$"
HUB_WEIGHTS = {"model.safetensors": "model-*.safetensors", "pytorch_model.bin": "pytorch_model-*.bin"}
OTHER_WEIGHTS = (  # the same model in other files, which the output would hold unconverted
    *("model[.-]*safetensors*", "pytorch_model[.-]*", "consolidated*", "tf_model*", "flax_model*", "rust_model*"),
    *("*.gguf", "*.onnx*", "*.tflite", "coreml*", "onnx/*", "openvino/*", "original/*"),
)
QUANTISED = {"int8": (restride.int8, 127), "float8": (restride.float8_e4m3fn, 448)}  # each with its largest value
SLAB_ITEMS = 1 << 22  # quantised at once, so that the float32 temporaries stay small


def locate(source: str) -> Path:
    """A local file or folder, or else a model on the Hugging Face Hub, which is downloaded once."""
    path = Path(source)
    if path.exists() or path.is_absolute() or path.suffix in (".safetensors", ".pt", ".pth", ".bin", ".json"):
        return path
    from huggingface_hub import snapshot_download  # slow to import, and a local file has no use for it

    for whole, shards in HUB_WEIGHTS.items():
        index = f"{whole}.index.json"
        folder = Path(snapshot_download(source, allow_patterns=[whole, index, shards]))
        if (folder / whole).exists() or (folder / index).exists():
            return Path(snapshot_download(source, ignore_patterns=list(OTHER_WEIGHTS)))
    raise FileNotFoundError(f"{source} has no {' or '.join(HUB_WEIGHTS)}, whole or in shards")


@dataclass
class Survey:
    """What is known of a model before any of it is converted."""

    files: set[Path] = field(default_factory=set)
    metadata: dict[str, str] = field(default_factory=dict)
    shapes: dict[str, restride.Size] = field(default_factory=dict)
    nbytes: int = 0

    def add(self, path: Path, tensors: dict[str, Tensor]) -> None:
        if not (
            isinstance(tensors, dict) and all(isinstance(k, str) and restride.is_tensor(tensors[k]) for k in tensors)
        ):
            raise ValueError(f"{path} is not a state dict, which maps names to tensors")
        verify(path)
        self.files.add(path)
        with contextlib.suppress(SafetensorError), safe_open(path) as file:  # the other formats have no metadata
            for key, text in (file.metadata() or {}).items():
                self.metadata[key if self.metadata.get(key, text) == text else f"{path.name}:{key}"] = text
        for name, tensor in drain(tensors):
            self.metadata |= {f"{name}.{key}": repr(value) for key, value in vars(tensor).items()}
            self.shapes[name] = tensor.shape
            self.nbytes += tensor.nbytes


def verify(path: Path) -> None:
    """Mapping a PyTorch checkpoint skips its checksums. They are all zero if it was saved without them."""
    with path.open("rb") as file:
        if file.read(4) != b"PK\x03\x04":
            return
        archive = zipfile.ZipFile(file)
        if any(record.CRC for record in archive.infolist()) and (damaged := archive.testzip()):
            raise ValueError(f"{path} is damaged: {damaged} fails its checksum")


def drain(tensors: dict[str, Tensor]) -> Iterator[tuple[str, Tensor]]:
    """Empties the dict, so that a shard's map ends before the next begins: Windows charges for each in full."""
    for name in list(tensors):
        yield name, tensors.pop(name)


def quantise(name: str, matrix: Tensor, dtype: restride.dtype, largest: int) -> Iterator[tuple[str, Tensor]]:
    """The codes, and a float32 scale for each row, so that `codes * scales` is close to the matrix."""
    codes, scales = restride.empty(matrix.shape, dtype=dtype), restride.empty(len(matrix), 1)
    rows = max(SLAB_ITEMS // matrix.shape[1], 1)
    for slab, slab_codes, slab_scales in zip(matrix.split(rows), codes.split(rows), scales.split(rows)):
        values = slab.to(restride.float32, memory_format=restride.contiguous_format)
        scale = (values.abs().amax(1, keepdim=True) / largest).clamp(min=restride.finfo(restride.float32).tiny)
        if not scale.isfinite().all():
            raise ValueError(f"{name} holds an infinity or a NaN, so it has no scale")
        values = values / scale
        slab_codes.copy_(values if dtype.is_floating_point else values.round())
        slab_scales.copy_(scale)
    yield name, codes
    yield f"{name}_scale", scales


def convert(name: str, view: Tensor, quantised: str | None) -> Iterator[tuple[str, Tensor]]:
    """Integers, masks, and what is already quantised keep their dtype."""
    if not view.is_floating_point() or view.itemsize == 1 or re.search(SCALES, name):
        yield name, view
    elif quantised and view.ndim == 2 and view.numel() and name.endswith("weight"):
        yield from quantise(name, view, *QUANTISED[quantised])
    else:
        yield name, view.to(restride.bfloat16, memory_format=restride.contiguous_format)


def stream(source: Path, nbytes: int, transposed: set[str], quantised: str | None) -> Iterator[tuple[str, Tensor]]:
    """Transposing makes only a view, so that the cast moves each value once."""
    with tqdm(total=nbytes, unit="B", unit_scale=True) as progress:
        for _, tensors in load_shards(source, mmap=True):
            for name, tensor in drain(tensors):
                yield from convert(name, tensor.T if name in transposed else tensor, quantised)
                progress.update(tensor.nbytes)
                del tensor


def write_file(pairs: Iterator[tuple[str, Tensor]], output: Path, metadata: dict[str, str]) -> None:
    """One file is a model of one shard. On Windows, a folder from `tempfile` would give it owner-only rights."""
    (folder := output.with_name(f".{output.name}.{os.urandom(6).hex()}")).mkdir()
    try:
        save_sharded(pairs, folder, sys.maxsize, metadata)
        (folder / "model.safetensors").replace(output)
    finally:
        shutil.rmtree(folder)


def copy_companions(source: Path, output: Path, converted: set[Path]) -> None:
    """Everything else in the folder, at any depth, but for other weights and the records of Git and of the Hub."""
    if not source.is_dir() or source.samefile(output):
        return
    for parent, folders, names in os.walk(source, followlinks=True):
        folders[:] = [
            name for name in folders if name not in (".git", ".cache") and not output.samefile(Path(parent, name))
        ]
        for path in {Path(parent, name) for name in names} - converted:
            relative = path.relative_to(source)
            if any(fnmatch(relative.as_posix(), pattern) for pattern in OTHER_WEIGHTS):
                print(f"Left out {relative}, whose weights are not converted")
            else:
                (output / relative).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, output / relative)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", help="a checkpoint, an index of shards, a model's folder, or its Hugging Face name")
    parser.add_argument("output", type=Path, help="the folder to write, or one .safetensors file")
    parser.add_argument("--max-shard-size", default="5GB", metavar="SIZE", help="in a folder (default: %(default)s)")
    parser.add_argument("--quantize", choices=QUANTISED, help="each weight matrix, with NAME_scale for its rows")
    parser.add_argument(
        "--transpose",
        metavar="REGEX",
        help=f"the matrices whose names match (default: none for a folder, and for a file {CONV1D_WEIGHTS})",
    )
    arguments = parser.parse_args()
    is_one_file = arguments.output.suffix == ".safetensors"
    pattern = CONV1D_WEIGHTS if arguments.transpose is None and is_one_file else arguments.transpose
    try:
        source, model = locate(arguments.source), Survey()
        for path, tensors in load_shards(source, mmap=True):
            model.add(path, tensors)
        matrices = [name for name, shape in model.shapes.items() if len(shape) == 2]
        transposed = {name for name in matrices if pattern is not None and re.search(pattern, name)}
        pairs = stream(source, model.nbytes, transposed, arguments.quantize)
        if is_one_file:
            write_file(pairs, arguments.output, model.metadata)
        else:
            save_sharded(pairs, arguments.output, arguments.max_shard_size, model.metadata)
            copy_companions(source, arguments.output, model.files)
    except (OSError, RuntimeError, UnpicklingError, ValueError, re.error, zipfile.BadZipFile) as error:
        sys.exit(f"{parser.prog}: {error}")
    print(f"Converted {len(model.shapes)} tensors into {arguments.output}, {len(transposed)} of them transposed")


if __name__ == "__main__":
    main()
