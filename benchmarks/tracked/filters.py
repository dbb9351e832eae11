"""Convolutions."""

import numpy as np

from .cases import timing

# The function, the shapes of the input and the weight, and the other arguments.
CASES = {
    "3 x 3 on each of 3 channels": ("conv2d", (8, 3, 720, 1280), (3, 1, 3, 3), {"groups": 3, "padding": 1}),
    "7 x 7 on each of 3 channels": ("conv2d", (8, 3, 512, 512), (3, 1, 7, 7), {"groups": 3, "padding": 3}),
    "1 x 15 on each of 3 channels": ("conv2d", (2, 3, 1080, 1920), (3, 1, 1, 15), {"groups": 3}),
    "5 x 5 on 3 channels, last": ("conv2d", (2, 3, 1080, 1920), (3, 1, 5, 5), {"groups": 3, "padding": 2}),
    "5 x 5 on 3 channels, stride 2": ("conv2d", (2, 3, 1080, 1920), (3, 1, 5, 5), {"groups": 3, "stride": 2}),
    "two gradients of grey": ("conv2d", (4, 1, 1080, 1920), (2, 1, 3, 3), {"padding": 1}),
    "3 channels mixed by 3 x 3": ("conv2d", (4, 3, 720, 1280), (3, 3, 3, 3), {"padding": "same"}),
    "one small image": ("conv2d", (1, 3, 224, 224), (3, 1, 5, 5), {"groups": 3, "padding": 2}),
    "volume, 3 x 3 x 3": ("conv3d", (1, 1, 128, 192, 192), (1, 1, 3, 3, 3), {"padding": 1}),
    "volume, 9 x 1 x 1": ("conv3d", (1, 2, 128, 160, 160), (2, 1, 9, 1, 1), {"groups": 2}),
    "sound, 101 taps": ("conv1d", (2, 1, 960_000), (1, 1, 101), {}),
    "sound, 48 to 16 kHz": ("conv1d", (2, 1, 2_880_000), (1, 1, 41), {"stride": 3}),
    "sound, 44.1 to 16 kHz": ("conv1d", (2, 1, 2_646_000), (160, 1, 475), {"stride": 441}),
    "transposed, doubling an image": ("conv_transpose2d", (6, 1, 540, 960), (1, 1, 4, 4), {"stride": 2, "padding": 1}),
    "transposed, tripling sound": ("conv_transpose1d", (2, 1, 480_000), (1, 1, 49), {"stride": 3}),
    "many: 64 channels, each 3 x 3": ("conv2d", (8, 64, 112, 112), (64, 1, 3, 3), {"groups": 64, "padding": 1}),
    "many: 3 to 64, stride 2": ("conv2d", (8, 3, 224, 224), (64, 3, 7, 7), {"stride": 2, "padding": 3}),
    "many: 256 to 256": ("conv2d", (4, 256, 28, 28), (256, 256, 3, 3), {"padding": 1}),
    "many: 512 to 512, 1 x 1": ("conv2d", (16, 512, 7, 7), (512, 512, 1, 1), {}),
    "many: patches of 16": ("conv2d", (4, 3, 224, 224), (768, 3, 16, 16), {"stride": 16}),
}  # fmt: skip


def call_for(library, case):
    (name, *shapes, keywords), rng = CASES[case], np.random.default_rng(0)
    x, weight = (library.tensor(rng.standard_normal(shape, np.float32)) for shape in shapes)
    x = x.contiguous(memory_format=library.channels_last) if "last" in case else x
    return lambda: getattr(library, name)(x, weight, **keywords)


class Filters(timing(CASES, call_for)):
    """Each convolution."""
