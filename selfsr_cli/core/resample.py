"""Separable linear maps between pixel grids, as one banded matrix for each axis."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from selfsr_cli.config.degradation import Resample
from selfsr_cli.core.frame import Plane, Size
from selfsr_cli.core.jit import kernel
from selfsr_cli.core.lanes import WIDTH, Array, load, splat, stack, store, transpose


class Axis(NamedTuple):
    """`count` pixels of width `pitch` from `start` on, all measured in input pixels."""

    count: int  # type: ignore[assignment]
    pitch: float = 1
    start: float = 0


Grid = tuple[Axis, Axis]  # rows, columns


def grid_of(plane: Array) -> Grid:
    return Axis(plane.shape[0]), Axis(plane.shape[1])


def resized(grid: Grid, size: Size) -> Grid:
    """The same stretch of the image, in another number of pixels."""
    rows, columns = (
        Axis(count, axis.pitch * axis.count / count, axis.start) for axis, count in zip(grid, size, strict=True)
    )
    return rows, columns


def scaled(grid: Grid, factor: float) -> Grid:
    return resized(grid, (max(1, round(grid[0].count * factor)), max(1, round(grid[1].count * factor))))


class Band(NamedTuple):
    """A matrix whose row i holds `weights[i]` from column `starts[i]` on, and zeros elsewhere."""

    starts: Array
    weights: Array

    def dense(self, columns: int) -> Array:
        matrix = np.zeros((len(self.starts), columns))
        np.put_along_axis(matrix, self.starts[:, None] + np.arange(self.weights.shape[1]), self.weights, 1)
        return matrix

    def adjoint(self, columns: int) -> "Band":
        rows, taps = self.weights.shape
        column = np.arange(columns)
        first = np.searchsorted(self.starts + taps, column, "right")
        width = int((np.searchsorted(self.starts, column, "right") - first).max())
        first = np.minimum(first, rows - width)
        row = first[:, None] + np.arange(width)
        tap = column[:, None] - self.starts[row]
        return Band(first, self.weights[row, tap % taps] * ((tap >= 0) & (tap < taps)))


def _cubic(x: Array) -> Array:
    """Keys' kernel with a = -0.5, the one that benchmarks use. OpenCV's has -0.75."""
    return np.where(x <= 1, (1.5 * x - 2.5) * x * x + 1, ((2.5 - 0.5 * x) * x - 4) * x + 2)


def _lanczos(x: Array) -> Array:
    return np.asarray(np.sinc(x) * np.sinc(x / 3))


def _filter(resample: Resample, ratio: float) -> tuple[float, Callable[[Array], Array]]:
    """Reach, and weight at each distance, both in source pixels, when a target pixel is `ratio` of them wide."""
    width = 1 if resample == "point" else max(ratio, 1)
    if resample == "area":
        return (width + 1) / 2, lambda x: np.minimum((width + 1) / 2 - x, 1)
    reach, shape = (3, _lanczos) if resample == "lanczos" else (2, _cubic)
    return reach * width, lambda x: shape(x / width)


@lru_cache(512)
def band(source: Axis, target: Axis, resample: Resample, blur: float = 0) -> Band:
    """Blur by a Gaussian of `blur` source pixels, then resample at the target's centres. Edges are mirrored."""
    centres = (target.start - source.start + (np.arange(target.count) + 0.5) * target.pitch) / source.pitch - 0.5
    reach, weight_at = _filter(resample, target.pitch / source.pitch)
    halo = math.ceil(4 * blur)
    taps = np.floor(centres - reach + 1 - halo).astype(int)[:, None] + np.arange(math.ceil(2 * reach) + 2 * halo)
    distances = np.abs(taps - centres[:, None])
    weights = weight_at(distances) * (distances < reach)
    if blur:
        gaussian = cv2.getGaussianKernel(2 * halo + 1, blur).T
        weights = cv2.filter2D(weights, -1, gaussian, borderType=cv2.BORDER_CONSTANT)
    weights /= weights.sum(1, keepdims=True)
    return _folded(taps, weights, source.count)


def mirrored(indices: Array, count: int) -> Array:
    indices = indices % (2 * count)
    return np.asarray(np.minimum(indices, 2 * count - 1 - indices))


def _folded(taps: Array, weights: Array, count: int) -> Band:
    """Add the weights that fall outside 0..count to their mirror images."""
    width = min(taps.shape[1], count)
    starts = np.clip(taps[:, 0], 0, count - width)
    columns = np.clip(mirrored(taps, count) - starts[:, None], 0, width - 1)
    cells = columns + width * np.arange(len(taps))[:, None]
    folded = np.bincount(cells.ravel(), weights.ravel(), len(taps) * width)
    return Band(starts, folded.reshape(-1, width).astype(np.float32))


def apply(plane: Plane, down: Band, across: Band) -> Plane:
    """down @ plane @ across.T"""
    for starts, weights in (down, across):
        columns, rows = plane.shape[1], len(starts)
        if columns < WIDTH:
            plane = np.pad(plane, ((0, 0), (0, WIDTH - columns)))
        result = np.empty((plane.shape[1], max(rows, WIDTH)), np.float32)
        _multiply_and_transpose(starts, weights, plane, result)
        plane = np.ascontiguousarray(result[:columns, :rows])
    return plane


def resample(plane: Plane, source: Grid, target: Grid, kind: Resample) -> Plane:
    return apply(plane, band(source[0], target[0], kind), band(source[1], target[1], kind))


def blend(start: Plane, end: Plane, share: float) -> Plane:
    """The point at `share` of the way from `start` to `end`, or beyond."""
    return end if share == 1 else np.asarray(cv2.addWeighted(start, 1 - share, end, share, 0))


@kernel
def _multiply_and_transpose(starts: Array, weights: Array, plane: Plane, result: Plane) -> None:
    """result = (band @ plane).T, in squares of 16. Both sides of `result` are 16 or more; last squares overlap."""
    columns, rows = result.shape
    square = stack((WIDTH,))
    for block_top in range(0, rows, WIDTH):
        top = min(block_top, rows - WIDTH)
        for block_left in range(0, columns, WIDTH):
            left = min(block_left, columns - WIDTH)
            for i in range(WIDTH):
                square[i] = splat(0)
            for tap in range(weights.shape[1]):
                for i in range(WIDTH):
                    row = np.uintp(min(top + i, len(starts) - 1))
                    square[i] += weights[row, tap] * load(plane, (starts[row] + tap) * columns + left)
            transpose(square, 0)
            for i in range(WIDTH):
                store(result, (left + i) * rows + top, square[i])
