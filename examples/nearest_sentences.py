"""Find the lines of a file that are nearest in meaning to a sentence, with ONNX Runtime and without PyTorch.

    python examples/nearest_sentences.py "Can it use a graphics card?" README.md

The first run downloads a model of 90 MB. See docs/libraries.md for what to install.
"""

import argparse
from pathlib import Path

import restride

restride.stand_in_for_torch()

import onnxruntime  # noqa: E402
import torch  # noqa: E402
import torch.nn.functional as F  # noqa: E402
from huggingface_hub import hf_hub_download  # noqa: E402
from transformers import AutoTokenizer  # noqa: E402

MODEL = "Xenova/all-MiniLM-L6-v2"
BATCH = 64


def embed(sentences: list[str]) -> torch.Tensor:
    """A vector of length 1 for each sentence: the direction of the mean of its tokens' states."""
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    sums = []
    for start in range(0, len(sentences), BATCH):
        tokens = tokenizer(sentences[start : start + BATCH], padding=True, truncation=True, return_tensors="pt")
        states = session.run(None, {name: tensor.numpy() for name, tensor in tokens.items()})[0]
        sums.append((torch.from_numpy(states) * tokens["attention_mask"].unsqueeze(-1)).sum(1))
    return F.normalize(torch.cat(sums), dim=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sentence")
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()
    if not arguments.file.is_file():
        parser.error(f"there is no file {arguments.file}")

    lines = [line for line in arguments.file.read_text(encoding="utf-8").splitlines() if line.strip()]
    vectors = embed([arguments.sentence, *lines])
    similarities, indices = (vectors[1:] @ vectors[0]).topk(min(5, len(lines)))
    for similarity, index in zip(similarities.tolist(), indices.tolist()):
        print(f"{similarity:5.2f}  {lines[index]}")


if __name__ == "__main__":
    main()
