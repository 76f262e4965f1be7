"""Where the pixels of a level lie."""

from typing import NamedTuple

import numpy as np

from selfsr_cli.core.frame import Pixels, Size


class Axis(NamedTuple):
    """`count` pixels of width `pitch` from `start` on, all measured in input pixels."""

    count: int  # type: ignore[assignment]
    pitch: float = 1
    start: float = 0


Grid = tuple[Axis, Axis]  # rows, columns


def grid_of(plane: Pixels) -> Grid:
    return Axis(plane.shape[0]), Axis(plane.shape[1])


def resized(grid: Grid, size: Size) -> Grid:
    """The same stretch of the image, in another number of pixels."""
    rows, columns = (
        Axis(count, axis.pitch * axis.count / count, axis.start) for axis, count in zip(grid, size, strict=True)
    )
    return rows, columns


def scaled(grid: Grid, factor: float) -> Grid:
    return resized(grid, (max(1, round(grid[0].count * factor)), max(1, round(grid[1].count * factor))))


def owners(axis: Axis, shift: float = 0) -> Pixels:
    """The input pixel under each pixel's centre, once that has moved by `shift` input pixels."""
    centres = axis.start + shift + (np.arange(axis.count) + 0.5) * axis.pitch
    return (centres + 1e-9).astype(int)  # so that rounding does not decide a centre on a border


def pick(pixels: Pixels, target: Grid, shift: float = 0) -> Pixels:
    """Nearest-neighbour resampling."""
    return pixels.take(owners(target[1], shift), 1, mode="clip").take(owners(target[0], shift), 0, mode="clip")


def scale_between(before: Size, after: Size) -> float:
    """Rounding makes the two sides' ratios differ a little. The scale is the larger."""
    return max(new / old for old, new in zip(before, after, strict=True))
