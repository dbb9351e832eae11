"""Views against copies on a photograph, then a batch of it from HWC uint8 to CHW float32."""

import argparse
import timeit

import numpy as np
from PIL import Image

import restride as rs

BATCH_BYTES = 32 << 20


def read_photo(path):
    if path is None:
        from skimage import data

        return data.astronaut()  # Eileen Collins, by NASA; in the public domain
    with Image.open(path) as image:
        return np.array(image.convert("RGB"))


def show_views(pixels):
    photo = rs.from_numpy(pixels)
    planes = photo.permute(2, 0, 1)
    tensors = {
        "photo = from_numpy(pixels)": photo,
        "planes = photo.permute(2, 0, 1)": planes,
        "photo[..., ::-1]": photo[..., ::-1],
        "planes.contiguous()": planes.contiguous(),
        "planes.reshape(-1)": planes.reshape(-1),
    }
    print(f"{'':34}{'shape':18}{'strides':20}memory")
    for code, tensor in tensors.items():
        shares = tensor.untyped_storage().data_ptr() == photo.untyped_storage().data_ptr()
        print(f"{code:34}{tuple(tensor.shape)!s:18}{tensor.stride()!s:20}{'shared' if shares else 'copied'}")
    try:
        planes.view(-1)
    except RuntimeError as error:
        print(f"\nplanes.view(-1) fails:\n  {error}")


def time_conversion(pixels):
    batch = np.stack([pixels] * max(BATCH_BYTES // pixels.nbytes, 1))
    conversions = {
        "NumPy": lambda: batch.transpose(0, 3, 1, 2).astype(np.float32, order="C"),
        "restride": lambda: rs.from_numpy(batch).permute(0, 3, 1, 2).to(rs.float32, memory_format=rs.contiguous_format),
    }
    np.testing.assert_array_equal(conversions["restride"]().numpy(), conversions["NumPy"]())
    print(f"\nA batch of {batch.shape}, HWC uint8 to CHW float32. The results are equal.")
    for name, convert in conversions.items():
        print(f"  {name:10}{min(timeit.repeat(convert, number=1, repeat=7)) * 1e3:7.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", help="an image file (default: scikit-image's astronaut)")
    try:
        pixels = read_photo(parser.parse_args().photo)
    except OSError as error:
        parser.error(f"cannot read the photo: {error}")
    show_views(pixels)
    time_conversion(pixels)


if __name__ == "__main__":
    main()
