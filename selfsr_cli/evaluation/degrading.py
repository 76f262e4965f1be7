"""Make low-resolution images with the model that upscaling inverts."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from selfsr_cli.core.degradation.degrade import degrade
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.degradation.quantisation import quantisation_of
from selfsr_cli.core.estimate.estimator import estimate
from selfsr_cli.core.frame import Frame, Pixels, Size
from selfsr_cli.core.settings import Settings
from selfsr_cli.errors import ImageError
from selfsr_cli.images.picture import Picture
from selfsr_cli.pipeline.operation import Operation
from selfsr_cli.pipeline.rendering import Rendering
from selfsr_cli.pipeline.sizes import Sizing
from selfsr_cli.pipeline.upscaling import with_alpha_as_asked


def reduced_size(size: Size, scale: float) -> Size:
    if min(size) < scale:
        raise ImageError(f"has {size[1]}x{size[0]} pixels, too few to reduce by {scale:g}. Choose a smaller scale.")
    exact = Fraction(str(scale))
    return size[0] // exact, size[1] // exact


def trimmed(frame: Frame, scale: float) -> Frame:
    """Without the few last rows and columns that upscaling its reduction would not give back."""
    height, width = Sizing(scale).of(reduced_size(frame.size, scale))
    return replace(frame, pixels=np.ascontiguousarray(frame.pixels[:height, :width]), compression=None)


def degraded(original: Frame, scale: float, settings: Settings, seed: int = 0) -> tuple[Frame, Degradation]:
    """The reduction of `trimmed(original)`, and the degradation that made it. Each `auto` stands for clean bicubic."""
    stated, whole = settings.degradation, trimmed(original, scale)
    clean = Degradation(resample="point" if stated.kernel else "bicubic").as_settings()
    # The codec is one of our own, whatever the original went through.
    degradation = estimate(whole, scale, replace(stated.with_autos(clean), compression=0))
    if stated.compression != "auto" and (step := stated.compression):
        degradation = replace(degradation, quantisation=replace(quantisation_of(None).times(step), origin=(0, 0)))
    own_seed = zlib.crc32(whole.pixels.data, seed)  # so that no two images or frames share their noise
    pixels = degrade(
        with_alpha_as_asked(whole, settings), reduced_size(original.size, scale), degradation, settings.edges, own_seed
    )
    return replace(whole, pixels=pixels), degradation


@dataclass(frozen=True)
class Degrading(Operation):
    seed: int = 0

    def asked(self, request: str) -> str:
        return f"degrade seed={self.seed} {request}"

    def sizes(self, picture: Picture) -> list[Size]:
        return [reduced_size(layout.size, self.sizing.scale) for layout in picture.layouts]

    def renderer(self) -> Callable[[Rendering], None]:
        return self._render

    def _render(self, work: Rendering) -> None:
        def strips(frame: Frame) -> list[Pixels]:
            low, _ = degraded(frame, self.sizing.scale, work.settings, self.seed)
            work.advance(low.size[0] * low.size[1])
            return [low.pixels]

        work.write(map(strips, work.frames))
