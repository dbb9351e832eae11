"""Make randomly turned, zoomed, blurred and noisy views of a photograph, as for training, and save them side by side.

    python examples/augment_image.py cat.jpg views.png --count 6 --seed 1

The same seed gives the same views in PyTorch, with `import torch as rs`. Pillow only decodes and encodes the files.
"""

import argparse
import math
from pathlib import Path

from PIL import Image
from prepare_images import read_pixels

import restride as rs
import restride.nn.functional as F

MOST_DEGREES, MOST_ZOOM, MOST_SIGMA, NOISE = 30, 1.5, 2.0, 4.0
TAPS = 13
MOST_PIXELS = 1 << 28


def uniform(low: float, high: float) -> float:
    return rs.empty(()).uniform_(low, high).item()


@rs.compile
def turned(photo: rs.Tensor, size: int) -> rs.Tensor:
    """One pass from bytes to a square of floats. Neither the grid nor the photograph as floats is ever stored."""
    angle, reach = math.radians(uniform(-MOST_DEGREES, MOST_DEGREES)), min(photo.shape[2:]) / uniform(1, MOST_ZOOM)
    cos, sin, (height, width) = math.cos(angle) * reach, math.sin(angle) * reach, photo.shape[2:]
    theta = rs.tensor([[[cos / width, -sin / width, 0], [sin / height, cos / height, 0]]])
    grid = F.affine_grid(theta, (1, 3, size, size), align_corners=False)
    return F.grid_sample(photo.float(), grid, padding_mode="reflection", align_corners=False)


@rs.compile
def degraded(image: rs.Tensor) -> rs.Tensor:
    """One more pass pads, blurs, adds the noise and makes bytes."""
    line = rs.softmax(-0.5 * ((rs.arange(TAPS) - TAPS // 2) / uniform(0.1, MOST_SIGMA)) ** 2, 0)
    kernel = rs.outer(line, line).expand(3, 1, TAPS, TAPS)
    blurred = F.conv2d(F.pad(image, [TAPS // 2] * 4, "replicate"), kernel, groups=3)
    return (blurred + NOISE * rs.randn(image.shape)).round().clamp(0, 255).byte()


def views_of(pixels: rs.Tensor, count: int, size: int) -> rs.Tensor:
    """From RGB bytes of shape (H, W, 3) to those of shape (size, count * size, 3)."""
    photo = pixels[None].permute(0, 3, 1, 2)
    if (shrink := size * MOST_ZOOM / min(photo.shape[2:])) < 1:  # a warp does not average, so fine detail would alias
        photo = F.interpolate(
            photo, [round(side * shrink) for side in photo.shape[2:]], mode="bilinear", antialias=True
        )
    return rs.cat([degraded(turned(photo, size))[0].permute(1, 2, 0) for _ in range(count)], 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photo", type=Path)
    parser.add_argument("target", type=Path, help="the PNG file to create, which must not exist")
    parser.add_argument("--count", type=int, default=6, help="default: %(default)s")
    parser.add_argument("--size", type=int, default=256, help="of each view; default: %(default)s")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if min(options.count, options.size) < 1 or options.count * options.size**2 > MOST_PIXELS:
        parser.error(
            f"expected 1 to {MOST_PIXELS} pixels in all, got --count {options.count} and --size {options.size}"
        )
    try:
        rs.manual_seed(options.seed)
        views = views_of(rs.tensor(read_pixels(options.photo)), options.count, options.size)
        with options.target.open("xb") as file:
            Image.fromarray(views.numpy()).save(file, "PNG")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        parser.error(str(error))
    print(f"Wrote {options.target}: {options.count} views of {options.size} by {options.size}")


if __name__ == "__main__":
    main()
