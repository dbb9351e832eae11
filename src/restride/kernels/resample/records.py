"""What the planner hands to the resizing kernels: records of 64-bit integers, and tables that they point to.

A source is a stack of images, an image a stack of planes, a plane a stack of rows, and a row a line of pixels.
Only the rows that some result depends on are numbered, in that order. Strides and offsets count bytes.
"""

from typing import NamedTuple

from ..addresses import reader


class Frame(NamedTuple):
    """What differs from call to call."""

    program: int
    target: int
    source: int


class Window(NamedTuple):
    """The neighbours, called taps, that one position of the result blends."""

    first: int  # among the used rows or planes; for a pixel, an offset into the turned band
    taps: int


class Axis(NamedTuple):
    """The planes or the rows."""

    size: int  # in the target
    target_stride: int
    used: int  # how many positions of the source
    source_offsets: int  # of each of those
    windows: int
    weights: int
    weight_pitch: int  # from one window's weights to the next one's
    fraction_bits: int  # of an integer weight
    blend: int  # the kernel
    addresses: int  # in scratch: where each tap of the current window lies


class Tile(NamedTuple):
    """A range of the target's columns, and the runs of a source row that hold all their taps."""

    first_pixel: int
    pixels: int
    run_offsets: int
    runs: int
    run_items: int


class Program(NamedTuple):
    planes: int
    rows: int
    tiles: int
    strips: int  # of each tile; a thread takes whole strips
    strip_rows: int
    target_rows: int
    source_rows: int
    # Images are counted over two axes, the batch and any channels that are not part of a pixel.
    layers: int
    batch_stride: int
    layer_stride: int
    target_image_stride: int
    target_pixel_stride: int
    # From source rows to the ring. Without a band, the rows are blended where they lie.
    band: int
    fill: int
    gather: int
    across: int
    scatter: int
    item_stride: int  # within a run
    turned_pitch: int  # from one item of a run to the next, once turned
    channels: int
    channel_step: int  # in the turned band, as is
    tap_step: int
    windows: int
    weights: int
    weight_pitch: int
    fraction_bits: int
    ring_rows: int
    row_pitch: int
    # Offsets into scratch.
    band_addresses: int
    turned: int
    blended: int
    ring: int
    plane_rows: int  # a row for each tap of a window of planes, or 0 if such windows have one tap and no weight
    spare_row: int


read_frame, read_window, read_axis = reader(Frame), reader(Window), reader(Axis)
read_tile, read_program = reader(Tile), reader(Program)
