"""A frame in, strips of the larger frame out."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice, product

import cv2
import numpy as np

from selfsr_cli.config.ranges import MAX_SCALE
from selfsr_cli.config.schema import Settings
from selfsr_cli.core.blind.cleaning import MARGIN, Damage, inside_margin, is_due
from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.blind.sample import noise_gain
from selfsr_cli.core.colour import Colour
from selfsr_cli.core.frame import Frame, Pixels, Plane, Size
from selfsr_cli.core.grid import Grid, grid_of, pick
from selfsr_cli.core.masks import limit_rings, restore_hidden, restore_masked, without_specks
from selfsr_cli.core.planes import PlaneEnlarger
from selfsr_cli.core.practice import learn_corrector
from selfsr_cli.core.resample import blend, resample
from selfsr_cli.core.sharpening import unmasked
from selfsr_cli.core.tiles import Span, cut, spans, tile_side
from selfsr_cli.core.workers import Workers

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
    if size == frame.size:
        advance(size[0] * size[1])
        yield frame.pixels
        return

    scale = max(after / before for before, after in zip(frame.size, size, strict=True))
    if scale > MAX_SCALE + 1 and settings.method != "nearest":  # in two stages, so that a tile's margin stays small
        first = min(math.sqrt(scale), MAX_SCALE)
        between = round(frame.size[0] * first), round(frame.size[1] * first)
        pixels = np.concatenate(
            list(
                upscale_strips(
                    frame, between, settings, replace(degradation, blur=degradation.blur * first / scale), workers
                )
            )
        )
        clean = Degradation(resample="area" if frame.is_measurement else "bicubic", hard_edges=degradation.hard_edges)
        plain = settings.model_copy(update={"sharpen": 1})
        yield from upscale_strips(replace(frame, pixels=pixels, compression=None), size, plain, clean, workers, advance)
        return
    # What is packed beside a picture's colours went through neither its sensor nor its codec.
    of_bands = degradation if frame.is_measurement else replace(degradation, noise=0, quantisation=None, sharpening=0)
    upscalers = [
        _TileUpscaler(part, scale, settings, of_bands if number else degradation, workers)
        for number, part in enumerate([frame] if settings.method == "nearest" else frame.parts())
    ]
    longest = tile_side(settings.tile, scale)
    margin = _OVERLAP + math.ceil(3 * degradation.blur / scale)
    rows, columns = (spans(before, after, longest, margin) for before, after in zip(frame.size, size, strict=True))

    def upscale_tile(tile: tuple[Span, Span]) -> Pixels:
        pixels = frame.joined(upscaler.upscale(*tile) for upscaler in upscalers)
        advance(pixels.shape[0] * pixels.shape[1])
        return pixels

    # A whole row ahead, so that the other threads have work while this one encodes a strip.
    tiles = workers.ordered(upscale_tile, product(rows, columns), ahead=len(columns) * (workers.jobs > 1))
    for _ in rows:
        yield np.concatenate(list(islice(tiles, len(columns))), axis=1)


class _TileUpscaler:
    """From pixels to cleaned planes, and from the enlarged ones back, for the tiles of one part of a frame."""

    def __init__(
        self, frame: Frame, scale: float, settings: Settings, degradation: Degradation, workers: Workers
    ) -> None:
        self.frame, self.settings, self.degradation = frame, settings, degradation
        if settings.method != "nearest":
            self.colour = Colour(frame)
            in_luma = replace(degradation, noise=degradation.noise * noise_gain(frame.colours))
            corrector = learn_corrector(frame.size, self._first_plane, scale, in_luma, settings, workers)
            self.enlarger = PlaneEnlarger(scale, degradation, settings, self.colour.is_bounded, corrector)

    def upscale(self, rows: Span, columns: Span) -> Pixels:
        source, kept = self._cut(rows, columns, 0), (rows.kept, columns.kept)
        if self.settings.method == "nearest":
            return pick(source, kept)
        result = self._enlarged(rows, columns)
        if self.frame.alpha:
            restore_hidden(result, source, kept, lambda: self._enlarged(rows, columns, shows_hidden=True))
        limit_rings(result, source, kept, self.frame)
        restore_masked(result, source, kept, self.frame)
        return result

    def _enlarged(self, rows: Span, columns: Span, shows_hidden: bool = False) -> Pixels:
        target = rows.output, columns.output
        planes, damage = self._clean_planes(rows, columns, shows_hidden)
        larger = self.enlarger.colours(planes[: self.frame.colours], damage, target)
        if self.frame.alpha:
            larger.append(pick(planes[-1], target) if shows_hidden else self.enlarger.alpha(planes[-1], target))
        if (trust := self.degradation.trust) < 1:
            plain = (resample(plane, grid_of(plane), target, "lanczos") for plane in planes)
            larger = [blend(start, end, trust) for start, end in zip(plain, larger, strict=True)]
        if self.frame.alpha and planes[-1].min() < planes[-1].max():
            larger[-1] = without_specks(larger[-1], planes[-1], target)
        result = self.colour.merge([plane[rows.keep, columns.keep] for plane in larger])
        if self.degradation.hard_edges:
            return _without_overshoot(result, self.colour.merge(planes), (rows.kept, columns.kept))
        return result

    def _cut(self, rows: Span, columns: Span, extra: int) -> Pixels:
        down, across = (range(span.window.start - extra, span.window.stop + extra) for span in (rows, columns))
        return cut(self.frame.pixels, down, across, self.settings.edges == "wrap")

    def _clean_planes(self, rows: Span, columns: Span, shows_hidden: bool = False) -> tuple[list[Plane], Damage | None]:
        if not is_due(self.degradation, self.settings.denoise):
            return self.colour.split(self._cut(rows, columns, 0), shows_hidden), None
        planes, count = self.colour.split(self._cut(rows, columns, MARGIN), shows_hidden), self.frame.colours
        origin = rows.window.start - MARGIN, columns.window.start - MARGIN
        damage = Damage.of(planes[:count], origin, self.degradation, self.settings.denoise)
        return [inside_margin(plane) for plane in damage.clean(planes[:count]) + planes[count:]], damage.inside_margin()

    def _first_plane(self, rows: Span, columns: Span) -> Plane:
        return unmasked(self._clean_planes(rows, columns)[0][0], self.degradation.sharpening)


def _without_overshoot(result: Pixels, source: Pixels, target: Grid) -> Pixels:
    """Hold each channel within the range of the four input pixels around it."""
    square = np.ones((2, 2), np.uint8)
    values = source if source.dtype in (np.uint8, np.uint16) else source.astype(np.float64)  # types that OpenCV takes
    least, most = (pick(np.atleast_3d(extreme(values, square)), target, 0.5) for extreme in (cv2.erode, cv2.dilate))
    return np.asarray(np.clip(result, least, most), result.dtype)
