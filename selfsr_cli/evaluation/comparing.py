"""One crop, upscaled in several ways, on one labelled sheet."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np

from selfsr_cli.config.loading import Chosen
from selfsr_cli.core.colour import Colour
from selfsr_cli.core.frame import Frame, Pixels, Size
from selfsr_cli.core.interpolate import interpolate
from selfsr_cli.core.settings import Settings
from selfsr_cli.errors import ImageError
from selfsr_cli.evaluation.sheet import Sheet, sheet_size
from selfsr_cli.images.picture import Picture
from selfsr_cli.pipeline.operation import Operation
from selfsr_cli.pipeline.rendering import Rendering
from selfsr_cli.pipeline.sizes import times
from selfsr_cli.pipeline.stills import FirstFrame, upscaled
from selfsr_cli.pipeline.upscaling import degradation_of

PANEL_SIDE = 420  # output pixels of a crop that the user did not choose
CONTEXT = 192  # input pixels around the crop that are upscaled with it, since the method learns from them
BLOCKS = 32  # the context starts at a multiple of this, which keeps a JPEG's block grid in place


class Crop(NamedTuple):
    width: int
    height: int
    left: int
    top: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}+{self.left}+{self.top}"


def most_detailed(frame: Frame, size: Size) -> Crop:
    """The crop of `size` with the most edges. A slight blur keeps noise from counting as detail."""
    shown = next(frame.parts())
    planes = Colour(shown).split(shown.pixels)
    plane = (255 - planes[0]) * planes[-1] if frame.alpha else planes[0]  # as it shows on white
    smooth = cv2.GaussianBlur(plane, (0, 0), 1)
    edges = cv2.magnitude(cv2.Sobel(smooth, cv2.CV_32F, 1, 0), cv2.Sobel(smooth, cv2.CV_32F, 0, 1))
    totals = cv2.blur(edges, size[::-1], anchor=(0, 0))[: frame.size[0] - size[0] + 1, : frame.size[1] - size[1] + 1]
    top, left = np.unravel_index(totals.argmax(), totals.shape)
    return Crop(size[1], size[0], int(left), int(top))


@dataclass(frozen=True)
class Comparing(Operation):
    rivals: tuple[tuple[str, Chosen], ...] = ()  # each with its label
    crop: Crop | None = None

    def asked(self, request: str) -> str:
        return f"compare {self.sizing.label} {self.crop} {[(label, chosen.asked) for label, chosen in self.rivals]}"

    def picture(self, file: BinaryIO) -> Picture:
        shown = FirstFrame(super().picture(file))
        shown.layouts = [replace(shown.layouts[0], bands=())]  # the sheet has only colours
        return shown

    def sizes(self, picture: Picture) -> list[Size]:
        size = picture.layouts[0].size
        return [sheet_size(times(self._crop_size(size), self.sizing.factor(size)), 1 + len(self.rivals))]

    def renderer(self) -> Callable[[Rendering], None]:
        return self._render

    def _crop_size(self, size: Size) -> Size:
        if self.crop is None:
            side = round(PANEL_SIDE / self.sizing.factor(size))
            return min(side, size[0]), min(side, size[1])
        if self.crop.top + self.crop.height > size[0] or self.crop.left + self.crop.width > size[1]:
            raise ImageError(f"has {size[1]}x{size[0]} pixels, and --crop {self.crop} reaches beyond them. Move it in.")
        return self.crop.height, self.crop.width

    def _render(self, work: Rendering) -> None:
        frame = next(work.frames)
        crop = self.crop or most_detailed(frame, self._crop_size(frame.size))
        top, left = (max(start - CONTEXT, 0) // BLOCKS * BLOCKS for start in (crop.top, crop.left))
        around = frame.pixels[top : crop.top + crop.height + CONTEXT, left : crop.left + crop.width + CONTEXT]
        context = replace(frame, pixels=np.ascontiguousarray(around))
        factor = self.sizing.factor(frame.size)
        size, panel = times(context.size, factor), times((crop.height, crop.width), factor)
        y, x = map(min, times((crop.top - top, crop.left - left), factor), np.subtract(size, panel))

        def cut(pixels: Pixels) -> Pixels:
            work.advance(work.sizes[0][0] * work.sizes[0][1] // (1 + len(self.rivals)))
            return pixels[y : y + panel[0], x : x + panel[1]].copy()

        def by(settings: Settings) -> Pixels:
            degradation = degradation_of(frame, self.sizing.of(frame.size), settings)  # of the whole, as in `upscale`
            return upscaled(context, size, settings, work.workers, degradation)[0]

        panels = [("Lanczos", cut(interpolate(context, size, "lanczos")))]
        panels += [(label, cut(by(chosen.settings))) for label, chosen in self.rivals]
        sheet = Sheet(panels, f"scale {float(factor):.4g}, crop {crop}", work.picture, frame.levels[:2])
        replace(work, picture=sheet).write([[sheet.frame.pixels]])
