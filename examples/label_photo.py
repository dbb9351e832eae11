"""Say what a photograph shows, with a model's own image processor and ONNX Runtime, and without PyTorch.

    python examples/label_photo.py MODEL photo.jpg

MODEL is a folder, or a name on the Hugging Face Hub, that holds an image classifier's `config.json`,
`preprocessor_config.json` and `onnx/model.onnx`. See docs/libraries.md for what to install.
"""

import argparse
from pathlib import Path

import restride

restride.stand_in_for_torch()

import onnxruntime  # noqa: E402
from huggingface_hub import hf_hub_download  # noqa: E402
from transformers import AutoConfig, AutoImageProcessor  # noqa: E402
from transformers.image_utils import load_image  # noqa: E402

WEIGHTS = "onnx/model.onnx"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("photo", type=Path)
    arguments = parser.parse_args()
    if not arguments.photo.is_file():
        parser.error(f"there is no file {arguments.photo}")
    model = arguments.model

    processor = AutoImageProcessor.from_pretrained(model)
    pixels = processor(load_image(str(arguments.photo)), return_tensors="pt")["pixel_values"]

    weights = Path(model, WEIGHTS) if Path(model).is_dir() else hf_hub_download(model, WEIGHTS)
    logits = onnxruntime.InferenceSession(weights).run(None, {"pixel_values": pixels.numpy()})[0]

    labels = AutoConfig.from_pretrained(model).id2label
    chances, indices = restride.from_numpy(logits)[0].softmax(0).topk(min(5, len(labels)))
    for chance, index in zip(chances.tolist(), indices.tolist()):
        print(f"{chance:6.1%}  {labels[index]}")


if __name__ == "__main__":
    main()
