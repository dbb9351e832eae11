"""Turn photographs into a model's input: one normalised float32 batch of shape (N, 3, size, size), in a .npy file.

    python examples/prepare_images.py batch.npy cat.jpg dog.jpg
    python examples/prepare_images.py batch.npy street.jpg --style letterbox

Pillow only decodes the files.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import restride as rs
import restride.nn.functional as F

IMAGENET_MEAN = rs.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
IMAGENET_STD = rs.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)
CROP_SHARE = 224 / 256  # of the shorter side
BORDER_GREY = 114


def read_pixels(path: Path) -> np.ndarray:
    """What a viewer shows, as upright RGB bytes of shape (H, W, 3), with white behind whatever is transparent."""
    with Image.open(path) as stored:
        image = ImageOps.exif_transpose(stored)
    if image.mode.startswith(("I", "F")):  # grey of more than 8 bits, which Pillow's `convert` would clip
        levels, white = np.asarray(image), 1 if image.mode == "F" else 65535
        if not 0 <= levels.min() <= levels.max() <= white:
            raise ValueError(f"{path} must hold greys from 0 to {white}, got {levels.min()} to {levels.max()}")
        greys = np.where(levels == image.info.get("transparency"), 255, np.rint(levels * (255 / white)))
        image = Image.fromarray(greys.astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("RGB"))


def centre_crop(photo: rs.Tensor, out: rs.Tensor) -> None:
    """As for a ViT: resize the shorter side with antialiasing, keep the middle, and apply ImageNet's statistics."""
    size, sides = out.shape[-1], photo.shape[2:]
    height, width = (round(size / CROP_SHARE) * side // min(sides) for side in sides)
    resized = F.interpolate(photo, (height, width), mode="bicubic", antialias=True)
    top, left = round((height - size) / 2), round((width - size) / 2)
    middle = resized[0, :, top : top + size, left : left + size]
    rs.convert(middle, scale=1 / (255 * IMAGENET_STD), shift=-IMAGENET_MEAN / IMAGENET_STD, out=out)


def letterbox(photo: rs.Tensor, out: rs.Tensor) -> None:
    """As for YOLO: fit the longer side without antialiasing, fill the rest with grey, and scale to [0, 1]."""
    size, sides = out.shape[-1], photo.shape[2:]
    height, width = (max(round(size * side / max(sides)), 1) for side in sides)
    resized = F.interpolate(photo, (height, width), mode="bilinear")
    top, left = (size - height) // 2, (size - width) // 2
    out.fill_(BORDER_GREY / 255)
    rs.convert(resized[0], scale=1 / 255, out=out[:, top : top + height, left : left + width])


STYLES = {"crop": (centre_crop, 224), "letterbox": (letterbox, 640)}


def batch_of(paths: list[Path], prepare: Callable[[rs.Tensor, rs.Tensor], None], size: int) -> rs.Tensor:
    batch = rs.empty(len(paths), 3, size, size)
    for path, place in zip(paths, batch):
        prepare(rs.from_numpy(read_pixels(path))[None].permute(0, 3, 1, 2), place)
    return batch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("target", type=Path, help="the .npy file to create, which must not exist")
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--style", choices=STYLES, default="crop", help="default: %(default)s")
    parser.add_argument("--size", type=int, help="default: 224 to crop, 640 for a letterbox")
    options = parser.parse_args()
    prepare, usual_size = STYLES[options.style]
    size = usual_size if options.size is None else options.size
    if size < 1:
        parser.error(f"--size must be at least 1, got {size}")
    try:
        batch = batch_of(options.photos, prepare, size)
        with options.target.open("xb") as file:
            np.save(file, batch.numpy())
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        parser.error(str(error))
    print(f"Wrote {options.target}: shape {tuple(batch.shape)}, float32")


if __name__ == "__main__":
    main()
