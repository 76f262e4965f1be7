"""How an image is cut into tiles. The cuts depend on sizes and settings alone, so threads never change a pixel."""

import math
from typing import NamedTuple

import numpy as np

from selfsr_cli.core.frame import Pixels
from selfsr_cli.core.grid import Axis

_CACHED_SCALE = 2.5  # above this a tile's result would outgrow the processor's cache, so tiles shrink
_SMALLEST = 48  # input pixels, below which too few examples would be left
_LARGEST = 1024  # output pixels, which bounds each thread's memory


class Span(NamedTuple):
    """One axis of a tile."""

    window: range  # input pixels, margins included; it may reach beyond the image
    output: Axis  # output pixels over the window, measured from its start
    keep: slice  # those of them that belong to this tile

    @property
    def kept(self) -> Axis:
        count, pitch, start = self.output
        return Axis(len(range(count)[self.keep]), pitch, start + self.keep.start * pitch)


def tile_side(wanted: int, scale: float) -> int:
    """The longest side of a tile, in input pixels."""
    return math.ceil(min(wanted, max(wanted * _CACHED_SCALE / scale, _SMALLEST), _LARGEST / scale))


def spans(before: int, after: int, longest: int, margin: int) -> list[Span]:
    """Cut `before` input pixels, which become `after`, into windows of equal length, so that they share matrices."""
    length = math.ceil(before / math.ceil(before / longest))

    def in_output(position: int) -> int:
        return (2 * position * after + before) // (2 * before)

    def span(start: int) -> Span:
        window = range(start - margin, start + length + margin)
        first, last = in_output(window.start), in_output(window.stop)
        output = Axis(last - first, before / after, (first * before - window.start * after) / after)
        return Span(window, output, slice(in_output(start) - first, in_output(min(start + length, before)) - first))

    return [span(start) for start in range(0, before, length)]


def cut(pixels: Pixels, rows: range, columns: range, wrap: bool) -> Pixels:
    """A window of `pixels`, which are mirrored or repeated beyond their edges."""
    down, across = (_places(wanted, side, wrap) for wanted, side in zip((rows, columns), pixels.shape, strict=False))
    if wrap:
        return np.asarray(pixels[np.ix_(down, across)])
    top, left = down.min(), across.min()  # take is quicker, but first copies all that it is given
    return np.asarray(pixels[top : down.max() + 1, left : across.max() + 1].take(down - top, 0).take(across - left, 1))


def _places(wanted: range, side: int, wrap: bool) -> Pixels:
    places = np.arange(wanted.start, wanted.stop) % (side if wrap else 2 * side)
    return np.asarray(np.minimum(places, 2 * side - 1 - places))
