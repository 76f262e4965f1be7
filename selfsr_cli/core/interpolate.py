"""Plain interpolation, the baseline that results are compared with."""

from typing import Literal

from selfsr_cli.core.colour import Colour
from selfsr_cli.core.frame import Frame, Pixels, Size
from selfsr_cli.core.grid import grid_of, resized
from selfsr_cli.core.resample import resample


def interpolate(frame: Frame, size: Size, kernel: Literal["bicubic", "lanczos"]) -> Pixels:
    colour, grid = Colour(frame), grid_of(frame.pixels)
    return colour.merge([resample(plane, grid, resized(grid, size), kernel) for plane in colour.split(frame.pixels)])
