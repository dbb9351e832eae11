"""Which items of a source row a tile turns, and where its windows then find them.

There are three ways to read a row, and the one with the fewest loads wins:

    spans     all that lies between a tile's first tap and its last, in chunks     most images
    each      the same for each window alone                                       a strong shrink without antialiasing
    items     the used items one by one                                            rows with wide gaps; tiny rows

The first two keep the source's own steps between taps and channels, so a flip or BGR costs nothing.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .windows import Positions, Windows


class Row(NamedTuple):
    """A row of the source. Strides count items."""

    pixels: int
    pixel_stride: int
    channels: int
    channel_stride: int

    def bounds(self, first: Positions, end: Positions) -> tuple[Positions, Positions]:
        """The offset of the lowest item of each range of pixels, and that past its highest."""
        near, far = first * self.pixel_stride, (end - 1) * self.pixel_stride
        low, high = (near, far) if self.pixel_stride >= 0 else (far, near)
        depth = (self.channels - 1) * self.channel_stride
        return low + min(depth, 0), high + (max(depth, 0) + 1)

    def extent(self, pixels: int) -> int:
        """The items from the lowest of so many pixels to the highest."""
        return (pixels - 1) * abs(self.pixel_stride) + (self.channels - 1) * abs(self.channel_stride) + 1

    @property
    def end(self) -> int:
        """The offset past the highest item."""
        return max((self.pixels - 1) * self.pixel_stride, 0) + max((self.channels - 1) * self.channel_stride, 0) + 1

    @property
    def is_dense(self) -> bool:
        in_order = self.pixel_stride == self.channels or self.pixels == 1
        return in_order and (self.channel_stride == 1 or self.channels == 1)


class Runs(NamedTuple):
    """What each tile turns: some of these runs, laid end to end. All counts items."""

    offsets: Positions  # of each run in the row
    first: Positions  # for each tile, its first run,
    counts: Positions  # how many it has,
    lengths: Positions  # and how long each is
    starts: Positions  # for each window, where its first tap lands
    tap_step: int
    channel_step: int
    item_stride: int


class _Way(NamedTuple):
    loads: int  # from a row
    step: int  # the items in each
    runs: Callable[["Reading", Positions, Positions], Runs]  # for tiles with these left and right ends


class Reading:
    """The cheapest way to read `row` for these windows. `items` is about how many it turns in all."""

    def __init__(self, row: Row, windows: Windows, chunk: int) -> None:
        self.row, self.windows = row, windows
        count, taps = len(windows.first), windows.most_taps
        whole, window = row.extent(row.pixels), row.extent(taps)
        step = chunk // 2 if 1 < window <= chunk // 2 else chunk
        ways = [_Way(min(count * taps, row.pixels) * row.channels, 1, Reading._items)]
        if whole >= chunk:
            ways += (
                _Way(-(-whole // chunk), chunk, Reading._spans),
                _Way(count * -(-window // step), step, Reading._each),
            )
        loads, self.step, self._runs = min(ways, key=lambda way: way.loads)
        self.items = loads * self.step

    def runs(self, lefts: Positions, rights: Positions) -> Runs:
        return self._runs(self, lefts, rights)  # a bound method would be a cycle, and keep the windows alive

    def _spans(self, lefts: Positions, rights: Positions) -> Runs:
        row, windows = self.row, self.windows
        low, high = row.bounds(windows.first[lefts], windows.first[rights - 1] + windows.taps[rights - 1])
        lengths = np.maximum(high - low, self.step)
        offsets = np.minimum(low, row.end - lengths)
        starts = windows.first * row.pixel_stride - offsets.repeat(rights - lefts)
        tiles = np.arange(len(lefts))
        return Runs(offsets, tiles, np.ones_like(tiles), lengths, starts, row.pixel_stride, row.channel_stride, 1)

    def _each(self, lefts: Positions, rights: Positions) -> Runs:
        row, windows = self.row, self.windows
        length = max(row.extent(windows.most_taps), self.step)
        offsets = np.minimum(row.bounds(windows.first, windows.end)[0], row.end - length)
        place_in_tile = np.arange(len(offsets)) - lefts.repeat(rights - lefts)
        starts = place_in_tile * length + windows.first * row.pixel_stride - offsets
        lengths = np.full_like(lefts, length)
        return Runs(offsets, lefts, rights - lefts, lengths, starts, row.pixel_stride, row.channel_stride, 1)

    def _items(self, lefts: Positions, rights: Positions) -> Runs:
        row = self.row
        used, first = self.windows.compacted()
        counts = (first + self.windows.taps)[rights - 1] - first[lefts]
        starts = (first - first[lefts].repeat(rights - lefts)) * row.channels
        lengths = np.full_like(lefts, row.channels)
        return Runs(used * row.pixel_stride, first[lefts], counts, lengths, starts, row.channels, 1, row.channel_stride)
