"""The section of `compare.py` that resizes images and volumes. It needs the `bench` extra."""

import re

import numpy as np
import torch
from measuring import Table, race
from PIL import Image
from skimage import data

import restride as rs

SIZES = [  # width and height, before and after
    ((500, 375), (299, 224)),
    ((1920, 1080), (398, 224)),
    ((1920, 1080), (1280, 720)),
    ((4000, 3000), (341, 256)),
    ((4000, 3000), (2000, 1500)),
    ((500, 375), (1024, 768)),
    ((1920, 1080), (3840, 2160)),
]
FILTERS = [("nearest", False), ("bilinear", False), ("bicubic", False)]
FILTERS += [("bilinear", True), ("bicubic", True), ("lanczos", True)]
FLOATS = [
    ("bilinear", (8, 3, 512, 512), (224, 224)),
    ("bilinear", (1, 3, 1080, 1920), (720, 1280)),
    ("bilinear", (4, 256, 32, 32), (64, 64)),
    ("bilinear", (1, 21, 65, 65), (513, 513)),
    ("trilinear", (1, 1, 256, 256, 256), (160, 160, 160)),
    ("trilinear", (1, 4, 64, 64, 64), (128, 128, 128)),
]
OVER_PYTORCH = {"Over PyTorch": ("{:.2f}x", lambda times: times["PyTorch"] / times["restride"])}


def photograph(size):
    return np.array(Image.fromarray(data.coffee()).resize(size, Image.Resampling.BICUBIC))


def resizes(match, rounds):
    def chosen(cases):
        return {name: case for name, case in cases.items() if re.search(match, name)}.items()

    images = {
        "{} x {} to {} x {}, ".format(*old, *new) + mode + ", antialiased" * antialias: (old, new, mode, antialias)
        for old, new in SIZES
        for mode, antialias in FILTERS
    }
    floats = {f"{shape} to {size}, {mode}": (mode, shape, size) for mode, shape, size in FLOATS}
    inputs = {"{} x {} to {} x {}, normalised".format(*old, *new): (old, new) for old, new in SIZES[:4]}
    over_peer = {"Over the peer": ("{:.2f}x", lambda times: times["peer"] / times["restride"])}
    for title, columns, ratios, cases, contenders in [
        ("Resizing RGB bytes", ["PyTorch", "peer", "restride"], OVER_PYTORCH | over_peer, images, _images),
        ("Resizing contiguous float32", ["PyTorch", "restride"], OVER_PYTORCH, floats, _floats),
        ("Resize, normalise and CHW, under `compile`", ["PyTorch", "restride"], OVER_PYTORCH, inputs, _model_inputs),
    ]:
        if chosen(cases):
            table = Table(title, columns, ratios)
            for name, case in chosen(cases):
                table.add(name, race(contenders(*case), rounds, seconds=0.01))
            table.summarise()


def _images(old, new, mode, antialias):
    """The peer is fast_image_resize with antialiasing, and OpenCV without. Only the first reuses its output."""
    pixels = photograph(old)

    def call_of(library):
        image = library.from_numpy(pixels)[None].permute(0, 3, 1, 2)
        return lambda: library.nn.functional.interpolate(image, new[::-1], mode=mode, antialias=antialias)

    calls = {"PyTorch": call_of(torch), "restride": call_of(rs)}
    calls["peer"], peer_result = (_fast_image_resize if antialias else _opencv)(pixels, new, mode)
    ours = calls["restride"]().numpy()
    assert np.array_equal(ours, calls["PyTorch"]().numpy())
    assert np.abs(ours[0].transpose(1, 2, 0).astype(int) - peer_result).mean() < 0.5
    return calls


def _opencv(pixels, size, mode):
    import cv2

    cv2.setNumThreads(rs.get_num_threads())
    flag = {"nearest": cv2.INTER_NEAREST, "bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC}[mode]

    def call():
        return cv2.resize(pixels, size, interpolation=flag)

    return call, call()


def _fast_image_resize(pixels, size, mode):
    import cykooz_resizer as fir

    filter = fir.FilterType[{"bilinear": "bilinear", "bicubic": "catmull_rom", "lanczos": "lanczos3"}[mode]]
    pool = fir.ResizerThreadPool(rs.get_num_threads()) if rs.get_num_threads() > 1 else None
    resizer, options = fir.Resizer(), fir.ResizeOptions(fir.ResizeAlg.convolution(filter), thread_pool=pool)
    source = fir.ImageData(*pixels.shape[1::-1], fir.PixelType.U8x3, pixels.tobytes())
    target = fir.ImageData(*size, fir.PixelType.U8x3)

    def call():
        resizer.resize(source, target, options)

    call()
    return call, np.frombuffer(target.get_buffer(), np.uint8).reshape(*size[::-1], 3)


def _floats(mode, shape, size):
    values = np.random.default_rng(0).random(shape, np.float32)

    def call_of(library):
        tensor = library.from_numpy(values)
        return lambda: library.nn.functional.interpolate(tensor, size, mode=mode)

    return _agreeing({"PyTorch": call_of(torch), "restride": call_of(rs)})


def _model_inputs(old, new):
    pixels = photograph(old)

    def call_of(library, wrap):
        mean, std = (library.tensor(row).view(3, 1, 1) for row in ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))

        @wrap
        def prepare(photo):
            image = photo[None].permute(0, 3, 1, 2)
            image = library.nn.functional.interpolate(image, new[::-1], mode="bicubic", antialias=True)
            return ((image.float() / 255 - mean) / std).contiguous()

        photo = library.from_numpy(pixels)
        return lambda: prepare(photo)

    return _agreeing({"PyTorch": call_of(torch, lambda function: function), "restride": call_of(rs, rs.compile)})


def _agreeing(calls):
    np.testing.assert_allclose(calls["restride"]().numpy(), calls["PyTorch"]().numpy(), atol=1e-5)
    return calls
