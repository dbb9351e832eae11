"""What the nearest modes do in place of `blending`: each window is one tap, whose bits are copied."""

from functools import cache

from ..addresses import copy_long, copy_short, entry, mover
from ..jit import Kernel, helper, kernel
from ..simd import LINE
from .records import read_band, read_tile, read_weighting, read_window
from .turning import band_rows, blended_steps


@helper
def copy_bytes(target: int, source: int, nbytes: int) -> None:
    if nbytes < LINE:
        copy_short(target, source, nbytes)
    else:
        copy_long(target, source, nbytes, 0)


@cache
def across(itemsize: int) -> Kernel:
    pitch = band_rows(itemsize) * itemsize
    move = mover(pitch)

    @kernel(variant=itemsize)
    def pick_across(address: int, index: int, scratch: int) -> None:
        band = read_band(address, 0)
        tile, windows = read_tile(band.tiles, index), read_weighting(band.weighting, 0).windows
        pixel_step, channel_step = blended_steps(band, tile, pitch)
        for pixel in range(tile.first_pixel, tile.first_pixel + tile.pixels):
            to = scratch + band.blended + (pixel - tile.first_pixel) * pixel_step
            at, end = scratch + band.turned + read_window(windows, pixel).first, to + band.channels * channel_step
            while to != end:
                move(to, at)
                to += channel_step
                at += band.channel_step

    return pick_across


@cache
def down(itemsize: int) -> Kernel:
    @kernel(variant=itemsize)
    def pick_down(_address: int, _position: int, target: int, rows: int, items: int, _spare: int) -> None:
        copy_bytes(target, entry(rows, 0), items * itemsize)

    return pick_down
