"""Transpose some of a checkpoint's weights, cast it to bfloat16 and write it as safetensors, without PyTorch.

The default pattern picks GPT-2's Conv1D weights, which then fit `nn.Linear`:

    python examples/convert_checkpoint.py distilbert/distilgpt2 distilgpt2.safetensors
"""

import argparse
import re
import sys
from pathlib import Path
from pickle import UnpicklingError

from tqdm import tqdm

import restride
from restride.safetensors import load_file, save_file

CONV1D_WEIGHTS = r"\.(c_attn|c_proj|c_fc)\.weight$"
HUB_FILES = "model.safetensors", "pytorch_model.bin"


def locate(source: str) -> Path:
    """A local file, or the weights of a model on the Hugging Face Hub, which are downloaded once."""
    path = Path(source)
    if path.exists() or path.suffix in (".safetensors", ".pt", ".pth", ".bin"):
        return path
    from huggingface_hub import hf_hub_download  # slow to import, and a local file has no use for it
    from huggingface_hub.errors import EntryNotFoundError

    for name in HUB_FILES:
        try:
            return Path(hf_hub_download(source, name))
        except EntryNotFoundError as error:
            reason = error
    raise FileNotFoundError(f"cannot fetch {' or '.join(HUB_FILES)} of {source}: {reason}")


def open_checkpoint(path: Path) -> dict[str, restride.Tensor]:
    """The tensors, mapped and not yet read."""
    tensors = load_file(path) if path.suffix == ".safetensors" else restride.load(path, mmap=True)
    if isinstance(tensors, dict) and all(isinstance(key, str) and restride.is_tensor(tensors[key]) for key in tensors):
        return tensors
    raise ValueError(f"{path} is not a state dict, which maps names to tensors")


def convert(tensor: restride.Tensor, transpose: bool) -> restride.Tensor:
    """Transposing makes only a view, so that the cast moves each value once. Integers and masks keep their dtype."""
    view = tensor.T if transpose else tensor
    return view.to(restride.bfloat16, memory_format=restride.contiguous_format) if view.is_floating_point() else view


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", help="a .safetensors, .pt, .pth or .bin file, or a Hugging Face model's name")
    parser.add_argument("output", type=Path, help="the safetensors file to write")
    parser.add_argument(
        "--transpose",
        default=CONV1D_WEIGHTS,
        metavar="REGEX",
        help="transpose the matrices whose names match (default: %(default)s)",
    )
    arguments = parser.parse_args()
    try:
        pattern = re.compile(arguments.transpose)
        tensors = open_checkpoint(locate(arguments.source))
        chosen = {name for name, tensor in tensors.items() if tensor.ndim == 2 and pattern.search(name)}
        converted = {name: convert(tensor, name in chosen) for name, tensor in tqdm(tensors.items(), unit="tensor")}
        save_file(converted, arguments.output, metadata={"format": "pt"})
    except (OSError, RuntimeError, UnpicklingError, ValueError, re.error) as error:
        sys.exit(f"{parser.prog}: {error}")
    print(f"Wrote {len(converted)} tensors to {arguments.output}, {len(chosen)} of them transposed")


if __name__ == "__main__":
    main()
