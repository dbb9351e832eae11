"""Views against copies on a photograph, then a whole job on a batch of it, eager and compiled, beside NumPy."""

import argparse
import timeit

import numpy as np
from PIL import Image, ImageOps
from skimage import data, img_as_ubyte

import restride as rs

BATCH_BYTES = 32 << 20


def read_photo(path):
    if path is None:
        return data.astronaut()  # Eileen Collins, by NASA; in the public domain
    with Image.open(path) as stored:
        image = ImageOps.exif_transpose(stored)
    if image.mode.startswith(("I", "F")):  # grey of more than 8 bits, which Pillow's `convert` would clip
        image = Image.fromarray(img_as_ubyte(np.asarray(image) / (1 if image.mode == "F" else 65535)))
    return np.asarray(image.convert("RGB"))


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


def normalise(frames, mean, std):
    x = frames.permute(0, 3, 1, 2).float() / 255
    return ((x - mean) / std).contiguous()


def normalise_in_numpy(frames, mean, std):
    return (frames.transpose(0, 3, 1, 2).astype(np.float32, order="C") / 255 - mean) / std


def time_job(pixels):
    batch = np.stack([pixels] * max(BATCH_BYTES // pixels.nbytes, 1))
    arrays = batch, *np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32).reshape(2, 3, 1, 1)
    tensors = [rs.from_numpy(array) for array in arrays]
    compiled = rs.compile(normalise, assume_unchanged=True)  # nobody writes to NumPy's arrays during a call
    jobs = {
        "NumPy": lambda: normalise_in_numpy(*arrays),
        "restride, eager": lambda: normalise(*tensors),
        "restride, compiled": lambda: compiled(*tensors),
    }
    expected = jobs["NumPy"]()
    for job in jobs.values():
        np.testing.assert_array_equal(np.asarray(job()), expected)
    print(f"\nA batch of {batch.shape}, from HWC uint8 to normalised CHW float32. The results are equal.")
    for name, job in jobs.items():
        print(f"  {name:20}{min(timeit.repeat(job, number=1, repeat=7)) * 1e3:7.1f} ms")
    with rs.trace_passes() as passes:
        compiled(*tensors)
    (only,) = passes
    print("\nCompiled, it is one pass over memory:", *(step.operation for step in (*only.fused, only)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", help="an image file (default: scikit-image's astronaut)")
    try:
        pixels = read_photo(parser.parse_args().photo)
    except (OSError, ValueError) as error:
        parser.error(f"cannot read the photo: {error}")
    show_views(pixels)
    time_job(pixels)


if __name__ == "__main__":
    main()
