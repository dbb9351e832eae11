"""What the planner hands to the resizing kernels: records of 64-bit integers, and tables that they point to.

A source is a stack of images, an image a stack of planes, a plane a stack of rows, and a row a line of pixels.
Only the rows that some result depends on are numbered, in that order. Strides and offsets count bytes.
"""

from typing import NamedTuple


class Window(NamedTuple):
    """The neighbours, called taps, that one position of the result blends."""

    first: int  # among the used rows or planes; for a pixel, an offset into its turned tile
    taps: int


class Weighting(NamedTuple):
    """The windows of an axis."""

    kernel: int
    windows: int
    weights: int  # or 0, for none
    weight_pitch: int  # from one window's weights to the next one's
    fraction_bits: int  # of an integer weight


class Stack(NamedTuple):
    """The planes or the rows."""

    weighting: int
    size: int  # in the target
    target_stride: int
    used: int  # how many positions of the source
    source_offsets: int  # of each of those
    tap_addresses: int  # in scratch: where the taps of the current window lie


class Tile(NamedTuple):
    """A range of the target's columns, and the runs of a source row that hold all their taps."""

    first_pixel: int
    pixels: int
    run_offsets: int
    runs: int
    run_items: int


class Band(NamedTuple):
    """How several rows at once are resized along their length, a tile at a time."""

    weighting: int
    turn: int
    turn_back: int
    tiles: int
    channels: int
    parts_channels: int  # whether a blended row holds one channel after another
    item_stride: int  # within a run
    turned_pitch: int  # from one item of a run to the next, once turned
    channel_step: int  # likewise
    tap_step: int
    looks_ahead: int  # whether turning prefetches along its rows
    lines_ahead: int  # or else, cache lines of the next band to prefetch with each blended pixel
    # Offsets into scratch: two tables with an address for each row, and two buffers.
    source_rows: int  # with `lines_ahead`, those of the next band follow
    ring_rows: int
    turned: int
    blended: int


class Program(NamedTuple):
    planes: int
    rows: int
    band: int  # 0 if rows are not turned
    band_rows: int  # 0 if rows keep their length and are blended where they lie
    fill: int  # the kernel that takes a band to the ring
    # A task is a strip of the target's rows within a tile of its columns.
    tiles: int
    strips: int
    strip_rows: int
    target_rows: int
    source_rows: int
    # Images are counted over two axes: the batch, and the layers, which are the channels that lie apart.
    layers: int
    batch_stride: int
    layer_stride: int
    image_stride: int  # in the target
    channels: int  # in a pixel
    parts: int  # of a row of the ring: as many as channels if the target holds those apart, or else 1
    part_stride: int  # in the target
    itemsize: int
    ring_itemsize: int
    ring_size: int  # in rows
    row_pitch: int
    # Offsets into scratch.
    ring: int
    plane_rows: int  # a row for each tap of a window of planes, or 0 if planes are only picked
    spare_row: int
