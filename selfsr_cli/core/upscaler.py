"""A frame in, strips of the larger frame out."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice, product

import cv2
import numpy as np

from selfsr_cli.config.schema import Settings
from selfsr_cli.core.blind.cleaning import MARGIN, Damage, inside_margin, is_due
from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.blind.sample import noise_gain
from selfsr_cli.core.colour import Colour
from selfsr_cli.core.frame import Frame, Pixels, Plane, Size
from selfsr_cli.core.grid import Axis, Grid, grid_of
from selfsr_cli.core.planes import PlaneEnlarger
from selfsr_cli.core.practice import learn_corrector
from selfsr_cli.core.resample import blend, resample
from selfsr_cli.core.sharpening import unmasked
from selfsr_cli.core.tiles import Span, cut, spans, tile_side
from selfsr_cli.core.workers import Workers
from selfsr_cli.errors import ImageError

_OVERLAP = 4  # input pixels around a tile, so that its edges do not show


def upscale_strips(
    frame: Frame,
    size: Size,
    settings: Settings,
    degradation: Degradation,
    workers: Workers,
    advance: Callable[[int], None] = lambda pixels: None,
) -> Iterator[Pixels]:
    """Yield the frame at `size` as full-width strips from the top, in its own type and channels.

    Call it from one of the `workers`. `advance` is told of each tile's output pixels, from any thread.
    """
    if frame.pixels.dtype.kind == "f" and not np.isfinite([frame.pixels.min(), frame.pixels.max()]).all():
        raise ImageError("has NaN or infinite values, which would spread to their neighbours. Replace them first.")
    if size == frame.size:
        advance(size[0] * size[1])
        yield frame.pixels
        return

    upscaler = _TileUpscaler(frame, size, settings, degradation, workers)
    longest = tile_side(settings.tile, upscaler.scale)
    margin = _OVERLAP + math.ceil(3 * degradation.blur / upscaler.scale)
    rows, columns = (spans(before, after, longest, margin) for before, after in zip(frame.size, size, strict=True))

    def upscale_tile(tile: tuple[Span, Span]) -> Pixels:
        pixels = upscaler.upscale(*tile)
        advance(pixels.shape[0] * pixels.shape[1])
        return pixels

    # A whole row ahead, so that the other threads have work while this one encodes a strip.
    tiles = workers.ordered(upscale_tile, product(rows, columns), ahead=len(columns) * (workers.jobs > 1))
    for _ in rows:
        yield np.concatenate(list(islice(tiles, len(columns))), axis=1)


class _TileUpscaler:
    """From pixels to cleaned planes, and from the enlarged ones back, for the tiles of one frame."""

    def __init__(
        self, frame: Frame, size: Size, settings: Settings, degradation: Degradation, workers: Workers
    ) -> None:
        self.frame, self.settings, self.degradation = frame, settings, degradation
        self.scale = max(after / before for before, after in zip(frame.size, size, strict=True))
        self.colour = Colour(frame)
        corrector = None
        if settings.method != "nearest":
            in_luma = replace(degradation, noise=degradation.noise * noise_gain(frame.colours))
            corrector = learn_corrector(frame.size, self._first_plane, self.scale, in_luma, settings, workers)
        self.enlarger = PlaneEnlarger(self.scale, degradation, settings, self.colour.is_bounded, corrector)

    def upscale(self, rows: Span, columns: Span) -> Pixels:
        target = rows.output, columns.output
        if self.settings.method == "nearest":
            return _pick(self._cut(rows, columns, 0), target, 0)[rows.keep, columns.keep]
        planes, damage = self._clean_planes(rows, columns)
        larger = self.enlarger.colours(planes[: self.frame.colours], damage, target)
        if self.frame.alpha:
            larger.append(self.enlarger.alpha(planes[-1], target))
        if (trust := self.degradation.trust) < 1:
            plain = (resample(plane, grid_of(plane), target, "lanczos") for plane in planes)
            larger = [blend(start, end, trust) for start, end in zip(plain, larger, strict=True)]
        if not self.degradation.hard_edges:
            return self.colour.merge([plane[rows.keep, columns.keep] for plane in larger])
        return _without_overshoot(self.colour.merge(larger), self.colour.merge(planes), target)[rows.keep, columns.keep]

    def _cut(self, rows: Span, columns: Span, extra: int) -> Pixels:
        down, across = (range(span.window.start - extra, span.window.stop + extra) for span in (rows, columns))
        return cut(self.frame.pixels, down, across, self.settings.edges == "wrap")

    def _clean_planes(self, rows: Span, columns: Span) -> tuple[list[Plane], Damage | None]:
        if not is_due(self.degradation, self.settings.denoise):
            return self.colour.split(self._cut(rows, columns, 0)), None
        planes, count = self.colour.split(self._cut(rows, columns, MARGIN)), self.frame.colours
        origin = rows.window.start - MARGIN, columns.window.start - MARGIN
        damage = Damage.of(planes[:count], origin, self.degradation, self.settings.denoise)
        return [inside_margin(plane) for plane in damage.clean(planes[:count]) + planes[count:]], damage.inside_margin()

    def _first_plane(self, rows: Span, columns: Span) -> Plane:
        return unmasked(self._clean_planes(rows, columns)[0][0], self.degradation.sharpening)


def _pick(pixels: Pixels, target: Grid, shift: float) -> Pixels:
    """The input pixel under each output pixel's centre, once that has moved by `shift` input pixels."""

    def indices(axis: Axis) -> Pixels:
        return (axis.start + shift + (np.arange(axis.count) + 0.5) * axis.pitch).astype(int)

    return pixels.take(indices(target[1]), 1, mode="clip").take(indices(target[0]), 0, mode="clip")


def _without_overshoot(result: Pixels, source: Pixels, target: Grid) -> Pixels:
    """Hold each channel within the range of the four input pixels around it."""
    square = np.ones((2, 2), np.uint8)
    least, most = (_pick(np.atleast_3d(extreme(source, square)), target, 0.5) for extreme in (cv2.erode, cv2.dilate))
    return np.clip(result, least, most)
