"""A frame in, strips of the larger frame out."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice, product

import numpy as np

from selfsr_cli.core.colour import Colour, noise_gain
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.degradation.resample import resample
from selfsr_cli.core.degradation.sharpening import unmasked
from selfsr_cli.core.denoise.denoiser import MARGIN, Denoiser, inside_margin, is_due
from selfsr_cli.core.filters import blend
from selfsr_cli.core.frame import Frame, Pixels, Plane, Size
from selfsr_cli.core.grid import grid_of, pick, scale_between
from selfsr_cli.core.masks import restore_hidden, restore_masked
from selfsr_cli.core.planes import PlaneEnlarger
from selfsr_cli.core.refine.residual_network import ResidualNetwork
from selfsr_cli.core.refine.training import train_residual_network
from selfsr_cli.core.ringing import limit_rings, without_overshoot, without_specks
from selfsr_cli.core.settings import MAX_SCALE, Settings
from selfsr_cli.core.tiles import Span, cut, spans, tile_side
from selfsr_cli.core.workers import Workers

Learned = dict[int, ResidualNetwork]  # by the number of a frame's part

_OVERLAP = 4  # input pixels around a tile, so that its edges do not show


def upscale_strips(
    frame: Frame,
    size: Size,
    settings: Settings,
    degradation: Degradation,
    workers: Workers,
    advance: Callable[[int], None] = lambda pixels: None,
    learned: Learned | None = None,
) -> Iterator[Pixels]:
    """Yield the frame at `size` as full-width strips from the top, in its own type and channels.

    Call it from one of the `workers`. `advance` is told of each tile's output pixels, from any thread.
    Frames that share `learned` train no network once one of them has.
    """
    if size == frame.size:
        advance(size[0] * size[1])
        yield frame.pixels
        return

    scale = scale_between(frame.size, size)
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
        plain = replace(settings, sharpen=1)
        yield from upscale_strips(replace(frame, pixels=pixels, compression=None), size, plain, clean, workers, advance)
        return
    # What is packed beside a picture's colours went through neither its sensor nor its codec.
    of_bands = degradation if frame.is_measurement else replace(degradation, noise=0, quantisation=None, sharpening=0)
    learned = {} if learned is None else learned
    upscalers = [
        _TileUpscaler(part, scale, settings, of_bands if number else degradation, workers, learned.get(number))
        for number, part in enumerate([frame] if settings.method == "nearest" else frame.parts())
    ]
    learned |= {number: each.network for number, each in enumerate(upscalers) if each.network}
    longest = tile_side(settings.tile, scale)
    margin = _OVERLAP + math.ceil(3 * degradation.blur / scale) + (degradation.psf.reach if degradation.psf else 0)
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
    """From pixels to denoised planes, and from the enlarged ones back, for the tiles of one part of a frame."""

    def __init__(
        self, frame: Frame, scale: float, settings: Settings, degradation: Degradation, workers: Workers,
        network: ResidualNetwork | None,
    ) -> None:  # fmt: skip
        self.frame, self.settings, self.degradation, self.network = frame, settings, degradation, network
        if settings.method != "nearest":
            self.colour = Colour(frame)
            in_luma = replace(degradation, noise=degradation.noise * noise_gain(frame.colours))
            self.network = network or train_residual_network(
                frame.size, self._first_plane, scale, in_luma, settings, workers
            )
            self.enlarger = PlaneEnlarger(
                scale, degradation, settings, self.colour.is_bounded, frame.is_measurement, self.network
            )

    def upscale(self, rows: Span, columns: Span) -> Pixels:
        source, kept = self._cut(rows, columns, 0), (rows.kept, columns.kept)
        if self.settings.method == "nearest":
            return pick(source, kept)
        result = self._enlarged(rows, columns)
        if self.frame.alpha:
            restore_hidden(result, source, kept, lambda: self._enlarged(rows, columns, shows_hidden=True))
        restore_masked(result, source, kept, self.frame)
        return result

    def _enlarged(self, rows: Span, columns: Span, shows_hidden: bool = False) -> Pixels:
        target = rows.output, columns.output
        planes, denoiser = self._restored_planes(rows, columns, shows_hidden)
        larger = self.enlarger.colours(planes[: self.frame.colours], denoiser, target)
        if self.frame.alpha:
            larger.append(pick(planes[-1], target) if shows_hidden else self.enlarger.alpha(planes[-1], target))
        if (trust := self.degradation.trust) < 1:
            plain = (resample(plane, grid_of(plane), target, "lanczos") for plane in planes)
            larger = [blend(start, end, trust) for start, end in zip(plain, larger, strict=True)]
        if self.frame.alpha and planes[-1].min() < planes[-1].max():
            larger[-1] = without_specks(larger[-1], planes[-1], target)
        kept = rows.kept, columns.kept
        result = self.colour.merge(
            [plane[rows.keep, columns.keep] for plane in larger],
            lambda values: limit_rings(values, self._cut(rows, columns, 0), kept, self.frame),
        )
        if self.degradation.hard_edges:
            return without_overshoot(result, self.colour.merge(planes), kept)
        return result

    def _cut(self, rows: Span, columns: Span, extra: int) -> Pixels:
        down, across = (range(span.window.start - extra, span.window.stop + extra) for span in (rows, columns))
        return cut(self.frame.pixels, down, across, self.settings.edges == "wrap")

    def _restored_planes(
        self, rows: Span, columns: Span, shows_hidden: bool = False
    ) -> tuple[list[Plane], Denoiser | None]:
        planes, denoiser = self._denoised_planes(rows, columns, shows_hidden)
        if psf := self.degradation.psf:
            count = self.frame.colours
            planes[:count] = (psf.deconvolved(plane, self.degradation.penalty) for plane in planes[:count])
        return planes, denoiser

    def _denoised_planes(self, rows: Span, columns: Span, shows_hidden: bool) -> tuple[list[Plane], Denoiser | None]:
        if not is_due(self.degradation, self.settings.denoise):
            return self.colour.split(self._cut(rows, columns, 0), shows_hidden), None
        planes, count = self.colour.split(self._cut(rows, columns, MARGIN), shows_hidden), self.frame.colours
        origin = rows.window.start - MARGIN, columns.window.start - MARGIN
        denoiser = Denoiser.of(planes[:count], origin, self.degradation, self.settings.denoise)
        return [
            inside_margin(plane) for plane in denoiser.denoised(planes[:count]) + planes[count:]
        ], denoiser.inside_margin()

    def _first_plane(self, rows: Span, columns: Span) -> Plane:
        return unmasked(self._restored_planes(rows, columns)[0][0], self.degradation.sharpening)
