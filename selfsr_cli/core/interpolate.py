"""Plain interpolation, the baseline that results are compared with."""

from typing import Literal

from selfsr_cli.core.colour import Colour
from selfsr_cli.core.degradation.resample import resample
from selfsr_cli.core.frame import Frame, Pixels, Size
from selfsr_cli.core.grid import grid_of, resized
from selfsr_cli.core.masks import restore_masked


def interpolate(frame: Frame, size: Size, kernel: Literal["bicubic", "lanczos"]) -> Pixels:
    grid = grid_of(frame.pixels)
    target = resized(grid, size)

    def interpolated(part: Frame) -> Pixels:
        colour = Colour(part)
        result = colour.merge([resample(plane, grid, target, kernel) for plane in colour.split(part.pixels)])
        restore_masked(result, part.pixels, target, part)
        return result

    return frame.joined(map(interpolated, frame.parts()))
