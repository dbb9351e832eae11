"""Whole data-handling jobs at real sizes, written as PyTorch users write them.

Each is `job(torch, *inputs)`, where `torch` is torch or restride, and returns a tensor or a tuple of them.
`job.inputs` lists `(shape, dtype, low, high)` for each input: seeded, contiguous, uniform in `[low, high)`.
Results agree with PyTorch's bit for bit, unless `job.tolerance` says how far they may be off.
"""

JOBS = []


def job(*inputs, tolerance=0, into=JOBS):
    def declare(function):
        function.inputs, function.tolerance = inputs, tolerance
        into.append(function)
        return function

    return declare


WEIGHT = (4096, 4096), "bfloat16", -1, 1


@job(((32, 360, 640, 3), "uint8", 0, 256), ((3,), "float32", 0.4, 0.5), ((3,), "float32", 0.2, 0.3))
def normalise_batch(torch, frames, mean, std):
    x = frames.permute(0, 3, 1, 2).float() / 255
    return ((x - mean[:, None, None]) / std[:, None, None]).contiguous()


@job(((16, 3, 512, 512), "float32", -1.2, 1.2))
def decoded_to_pixels(torch, x):
    x = (x / 2 + 0.5).clamp(0, 1)
    return (x.permute(0, 2, 3, 1) * 255).round().to(torch.uint8).contiguous()


@job(((2160, 3840, 4), "uint8", 0, 256), ((2160, 3840, 3), "uint8", 0, 256))
def alpha_composite(torch, top, bottom):
    alpha = top[..., 3:] / 255
    return (top[..., :3] * alpha + bottom * (1 - alpha)).round().byte()


@job(((64, 224, 224, 3), "uint8", 0, 256), tolerance=1e-4)
def channel_statistics(torch, images):
    x = images.float() / 255
    return x.mean((0, 1, 2)), x.std((0, 1, 2))


@job(((21, 1024, 1024), "float32", -5, 5), ((21, 3), "uint8", 0, 256))
def colour_segmentation(torch, logits, palette):
    return palette[logits.argmax(0)]


@job(((160, 384, 384), "int16", -1024, 3000))
def window_ct_volume(torch, volume):
    x = volume.permute(2, 1, 0).flip(0).float().clamp(-160, 240)
    return ((x + 160) / 400).half().contiguous()


@job(((16_000_000, 2), "int16", -20000, 20000))
def mono_peak_normalise(torch, samples):
    mono = (samples.float() / 32768).mean(1)
    return mono / mono.abs().max()


@job(((32, 128, 3000), "float32", 0, 10), tolerance=1e-5)
def log_mel(torch, power):
    x = power.clamp(min=1e-10).log10()
    return (torch.maximum(x, x.amax((1, 2), keepdim=True) - 8) + 4) / 4


@job(WEIGHT, WEIGHT, WEIGHT)
def merge_task_vectors(torch, base, a, b):
    return base + 0.6 * (a - base) + 0.4 * (b - base)


@job(WEIGHT, ((4096, 4096), "float16", -1, 1))
def largest_difference(torch, a, b):
    return (a.float() - b.t().float()).abs().max()


@job(WEIGHT)
def quantise_int8_rows(torch, weight):
    x = weight.float()
    scale = x.abs().amax(1, keepdim=True).clamp(min=1e-8) / 127
    return (x / scale).round().clamp(-127, 127).to(torch.int8), scale


@job(WEIGHT)
def quantise_fp8_blocks(torch, weight):
    tiles = weight.float().view(32, 128, 32, 128)
    scale = tiles.abs().amax((1, 3), keepdim=True) / 448
    return (tiles / scale).clamp(-448, 448).to(torch.float8_e4m3fn).view(4096, 4096), scale


@job(((512, 4096), "int32", -(2**31), 2**31 - 1), ((32, 4096), "int8", 0, 16), ((32, 4096), "float16", 0.001, 0.02))
def dequantise_int4(torch, words, zeros, scales):
    shifts = torch.arange(0, 32, 4, dtype=torch.int32)
    codes = ((words[:, None, :] >> shifts[None, :, None]) & 15).to(torch.int8).view(32, 128, 4096)
    return ((codes - zeros[:, None]) * scales[:, None]).view(4096, 4096).t().contiguous()


@job(((2, 2048, 32, 128), "bfloat16", -1, 1), ((2048, 128), "bfloat16", -1, 1), ((2048, 128), "bfloat16", -1, 1))
def rotary_embedding(torch, q, cos, sin):
    q = q.transpose(1, 2)
    turned = torch.cat((-q[..., 64:], q[..., :64]), -1)
    return (q * cos + turned * sin).contiguous()


VARIATIONS = []
"""Jobs of the same kinds that the engine's rules were not written for."""


@job(((24, 480, 854, 3), "uint8", 0, 256), tolerance=1, into=VARIATIONS)
def grey_from_bgr(torch, frames):
    x = frames.float()
    return (0.114 * x[..., 0] + 0.587 * x[..., 1] + 0.299 * x[..., 2]).round().to(torch.uint8)


@job(((12, 3, 700, 900), "float32", 0, 1), tolerance=1e-3, into=VARIATIONS)
def standardise_each_image(torch, x):
    return ((x - x.mean((2, 3), keepdim=True)) / (x.std((2, 3), keepdim=True) + 1e-6)).half()


@job(((20, 1080, 1920), "uint8", 0, 256), into=VARIATIONS)
def count_moving_pixels(torch, video):
    return ((video[1:].short() - video[:-1].short()).abs() > 25).sum((1, 2))


@job(((8, 1500, 2000), "uint8", 0, 256), ((256,), "float16", 0, 1), into=VARIATIONS)
def apply_tone_curve(torch, planes, curve):
    return curve[planes.long()]


@job(((6, 2_000_003), "float32", -1.1, 1.1), into=VARIATIONS)
def interleave_pcm(torch, channels):
    return (channels.t() * 32767).clamp(-32768, 32767).round().short().contiguous()


@job(((3000, 5003), "bfloat16", -8, 8), tolerance=1e-5, into=VARIATIONS)
def softmax_rows(torch, logits):
    x = logits.float()
    x = (x - x.amax(1, keepdim=True)).exp()
    return x / x.sum(1, keepdim=True)


@job(((11008, 2048), "float16", -1, 1), into=VARIATIONS)
def pack_int4_groups(torch, weight):
    groups = weight.float().view(-1, 64)
    low, high = groups.amin(1, keepdim=True), groups.amax(1, keepdim=True)
    codes = ((groups - low) / ((high - low) / 15)).round().to(torch.uint8)
    return codes[:, ::2] | codes[:, 1::2] << 4


@job(((30000, 768), "float32", -1, 1), ((64, 300), "int64", 0, 30000), tolerance=1e-5, into=VARIATIONS)
def pool_embeddings(torch, table, tokens):
    keep = (tokens % 7 != 0)[..., None]
    return (table[tokens] * keep).sum(1) / keep.sum(1)


@job(((16, 3, 720, 1280), "float16", 0, 1), tolerance=1e-3, into=VARIATIONS)
def halve_by_averaging(torch, x):
    return x.view(16, 3, 360, 2, 640, 2).float().mean((3, 5)).half()


@job(((200, 256, 256), "float32", -500, 1500), ((200, 256, 256), "uint8", 0, 4), into=VARIATIONS)
def mask_volume(torch, volume, labels):
    return torch.where(labels.permute(2, 1, 0) == 2, volume.permute(2, 1, 0), -1024.0).short().contiguous()
