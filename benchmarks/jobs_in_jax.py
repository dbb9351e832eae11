"""The jobs of `jobs.py` as a user of `jax.jit` would write them. XLA fuses, and rounds less often than PyTorch."""

import jax.numpy as jnp


def normalise_batch(frames, mean, std):
    return (frames.transpose(0, 3, 1, 2) / 255 - mean[:, None, None]) / std[:, None, None]


def decoded_to_pixels(x):
    return ((x / 2 + 0.5).clip(0, 1).transpose(0, 2, 3, 1) * 255).round().astype(jnp.uint8)


def alpha_composite(top, bottom):
    alpha = top[..., 3:] / 255
    return (top[..., :3] * alpha + bottom * (1 - alpha)).round().astype(jnp.uint8)


def channel_statistics(images):
    x = images / 255
    return x.mean((0, 1, 2)), x.std((0, 1, 2), ddof=1)


def colour_segmentation(logits, palette):
    return palette[logits.argmax(0)]


def window_ct_volume(volume):
    return ((volume.T[::-1].astype(jnp.float32).clip(-160, 240) + 160) / 400).astype(jnp.float16)


def mono_peak_normalise(samples):
    mono = (samples.astype(jnp.float32) / 32768).mean(1)
    return mono / abs(mono).max()


def log_mel(power):
    x = jnp.log10(power.clip(min=1e-10))
    return (jnp.maximum(x, x.max((1, 2), keepdims=True) - 8) + 4) / 4


def merge_task_vectors(base, a, b):
    return base + 0.6 * (a - base) + 0.4 * (b - base)


def largest_difference(a, b):
    return abs(a.astype(jnp.float32) - b.T.astype(jnp.float32)).max()


def quantise_int8_rows(weight):
    x = weight.astype(jnp.float32)
    scale = abs(x).max(1, keepdims=True).clip(min=1e-8) / 127
    return (x / scale).round().clip(-127, 127).astype(jnp.int8), scale


def quantise_fp8_blocks(weight):
    tiles = weight.astype(jnp.float32).reshape(32, 128, 32, 128)
    scale = abs(tiles).max((1, 3), keepdims=True) / 448
    return (tiles / scale).clip(-448, 448).astype(jnp.float8_e4m3fn).reshape(4096, 4096), scale


def dequantise_int4(words, zeros, scales):
    shifts = jnp.arange(0, 32, 4, dtype=jnp.int32)
    codes = ((words[:, None, :] >> shifts[None, :, None]) & 15).astype(jnp.int8).reshape(32, 128, 4096)
    return ((codes - zeros[:, None]) * scales[:, None]).reshape(4096, 4096).T


def rotary_embedding(q, cos, sin):
    q = q.swapaxes(1, 2)
    return q * cos + jnp.concatenate((-q[..., 64:], q[..., :64]), -1) * sin
