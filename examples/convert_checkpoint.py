"""Cast a model to bfloat16, or quantise it, and write it as safetensors: one tensor at a time, and without PyTorch.

A folder gets shards, their index and the model's other files, as transformers reads them:

    python examples/convert_checkpoint.py distilbert/distilgpt2 distilgpt2 --max-shard-size 50MB

A name that ends in .safetensors gets one file. There GPT-2's Conv1D weights are transposed, to fit `nn.Linear`:

    python examples/convert_checkpoint.py distilbert/distilgpt2 distilgpt2.safetensors --quantize int8
"""

import argparse
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from pickle import UnpicklingError

from tqdm import tqdm

import restride
from restride import Tensor
from restride.safetensors import save_sharded

CONV1D_WEIGHTS = r"\.(c_attn|c_proj|c_fc)\.weight$"
SCALES = r"weight_scale(_inv)?$"
HUB_WEIGHTS = {"model.safetensors": "model-*.safetensors", "pytorch_model.bin": "pytorch_model-*.bin"}
COMPANIONS = "*config.json", "*token*.json", "vocab.*", "merges.txt", "*.model", "*.jinja"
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
        folder = Path(snapshot_download(source, allow_patterns=[whole, index, shards, *COMPANIONS]))
        if (folder / whole).exists() or (folder / index).exists():
            return folder
    raise FileNotFoundError(f"{source} has no {' or '.join(HUB_WEIGHTS)}, whole or in shards")


def open_model(path: Path) -> dict[str, Tensor]:
    """The tensors, mapped and not yet read."""
    tensors = restride.load(path, mmap=True)
    if isinstance(tensors, dict) and all(isinstance(key, str) and restride.is_tensor(tensors[key]) for key in tensors):
        return tensors
    raise ValueError(f"{path} is not a state dict, which maps names to tensors")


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


def stream(tensors: dict[str, Tensor], transposed: set[str], quantised: str | None) -> Iterator[tuple[str, Tensor]]:
    """Transposing makes only a view, so that the cast moves each value once."""
    with tqdm(total=sum(tensor.nbytes for tensor in tensors.values()), unit="B", unit_scale=True) as progress:
        for name, tensor in tensors.items():
            yield from convert(name, tensor.T if name in transposed else tensor, quantised)
            progress.update(tensor.nbytes)


def write_file(pairs: Iterator[tuple[str, Tensor]], output: Path) -> None:
    """One file is a model of one shard."""
    with tempfile.TemporaryDirectory(dir=output.parent) as folder:
        save_sharded(pairs, folder, max_shard_size=sys.maxsize)
        Path(folder, "model.safetensors").replace(output)


def copy_companions(source: Path, output: Path) -> None:
    if source.is_dir() and not source.samefile(output):
        for path in {path for pattern in COMPANIONS for path in source.glob(pattern) if path.is_file()}:
            shutil.copyfile(path, output / path.name)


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
        tensors = open_model(source := locate(arguments.source))
        matrices = [name for name, tensor in tensors.items() if tensor.ndim == 2]
        transposed = {name for name in matrices if pattern is not None and re.search(pattern, name)}
        pairs = stream(tensors, transposed, arguments.quantize)
        if is_one_file:
            write_file(pairs, arguments.output)
        else:
            save_sharded(pairs, arguments.output, arguments.max_shard_size)
            copy_companions(source, arguments.output)
    except (OSError, RuntimeError, UnpicklingError, ValueError, re.error) as error:
        sys.exit(f"{parser.prog}: {error}")
    print(f"Converted {len(tensors)} tensors into {arguments.output}, {len(transposed)} of them transposed")


if __name__ == "__main__":
    main()
