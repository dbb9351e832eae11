"""torchvision's JPEG and PNG files, by which transformers' processors take a path and a transform adds artefacts.

Pillow wraps the same libjpeg and libpng. They convert colours differently, so only what needs no arithmetic is taken.
"""

import io
from collections.abc import Sequence

import numpy as np

from ..dtypes import uint8
from ..ops.creation.data import from_numpy
from ..tensor_class import Tensor

_MODES = (None, "L", "LA", "RGB", "RGBA")  # in the order of torchvision's `ImageReadMode`
_PNG_DEPTH = 24  # where a PNG file gives the bits in a sample


def read_file(path: str) -> Tensor:
    return from_numpy(np.fromfile(path, np.uint8))


def decode(data: Tensor, mode: int, is_turned_upright: bool, formats: Sequence[str] = ("JPEG", "PNG")) -> Tensor:
    """The bytes of a file, to those of an image of shape (channels, height, width)."""
    from PIL import Image, ImageOps  # torchvision depends on it

    advice = "restride stands in for PyTorch here; open this image with Pillow instead"
    try:
        image = Image.open(io.BytesIO(stored := data.tobytes()), formats=list(formats))
        image.load()
    except OSError as error:
        raise RuntimeError(f"expected a whole file in one of the formats {list(formats)}. {advice}") from error
    wanted = _MODES[mode] or image.mode
    depth = stored[_PNG_DEPTH] if image.format == "PNG" else 8
    is_plain = image.mode in _MODES and depth == 8 and "transparency" not in image.info
    if not is_plain or wanted not in (image.mode, "RGB"):
        raise NotImplementedError(f"cannot decode {image.mode} of {depth} bits as torchvision's {wanted}. {advice}")
    if is_turned_upright:
        ImageOps.exif_transpose(image, in_place=True)
    return from_numpy(np.atleast_3d(np.array(image if wanted == image.mode else image.convert(wanted)))).permute(
        2, 0, 1
    )


def encode_jpeg(image: Tensor, quality: int) -> Tensor:
    from PIL import Image

    if image.dtype is not uint8 or image.ndim != 3 or len(image) not in (1, 3):
        raise RuntimeError(f"expected uint8 of shape (1 or 3, height, width), got {image.dtype} of {list(image.shape)}")
    Image.fromarray(image.permute(1, 2, 0).squeeze(2).numpy()).save(file := io.BytesIO(), "JPEG", quality=quality)
    return from_numpy(np.array(file.getbuffer()))
