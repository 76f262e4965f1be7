"""Blur and resampling along one axis, as a banded matrix."""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from selfsr_cli.core.grid import Axis
from selfsr_cli.core.settings import Resample
from selfsr_cli.core.simd.jit import compiled, inlined
from selfsr_cli.core.simd.lanes import Array

_BOX, _CUBIC, _LANCZOS = 1, 2, 3  # the last two are also their reach


class Kernel(NamedTuple):
    resample: Resample
    blur: float = 0  # Gaussian sigma in source pixels, applied first
    aliasing: float = 0  # the share of `point` that is mixed into `resample`


class Banded(NamedTuple):
    """A matrix whose row i holds `weights[i]` from column `starts[i]` on, and zeros elsewhere."""

    starts: Array
    weights: Array

    def dense(self, columns: int) -> Array:
        matrix = np.zeros((len(self.starts), columns))
        np.put_along_axis(matrix, self.starts[:, None] + np.arange(self.weights.shape[1]), self.weights, 1)
        return matrix

    def transposed(self, columns: int) -> "Banded":
        rows, taps = self.weights.shape
        column = np.arange(columns)
        first = np.searchsorted(self.starts + taps, column, "right")
        width = int((np.searchsorted(self.starts, column, "right") - first).max())
        first = np.minimum(first, rows - width)
        row = first[:, None] + np.arange(width)
        tap = column[:, None] - self.starts[row]
        return Banded(first, self.weights[row, tap % taps] * ((tap >= 0) & (tap < taps)))


@lru_cache(512)
def banded(source: Axis, target: Axis, by: Kernel) -> Banded:
    """Blur, then resample at the target's centres. Edges are mirrored."""
    resample, blur, aliasing = by
    ratio = target.pitch / source.pitch
    first_centre = (target.start - source.start) / source.pitch + (ratio - 1) / 2
    shape = {"area": _BOX, "lanczos": _LANCZOS}.get(resample, _CUBIC)
    width = 1.0 if resample == "point" else max(ratio, 1.0)
    reach = max((width + 1) / 2 if shape == _BOX else shape * width, 2.0 * (aliasing > 0))
    gaussian = cv2.getGaussianKernel(2 * math.ceil(4 * blur) + 1, blur).ravel()
    taps = min(math.ceil(2 * reach) + len(gaussian) - 1, source.count)
    result = Banded(np.empty(target.count, np.intp), np.zeros((target.count, taps), np.float32))
    _fill(source.count, first_centre, ratio, shape, width, reach, float(aliasing), gaussian, *result)
    return result


@inlined
def _weight(shape: int, distance: float, width: float) -> float:
    """Of a source pixel, under a kernel that is stretched to `width`."""
    x = max(distance / width, 1e-9)
    if shape == _BOX:
        return max(min((width + 1) / 2 - distance, 1), 0)
    if x >= shape:
        return 0
    if shape == _LANCZOS:
        return 3 * math.sin(math.pi * x) * math.sin(math.pi * x / 3) / (math.pi * x) ** 2
    # Keys' cubic with a = -0.5, the one that benchmarks use. OpenCV's has -0.75, and is not antialiased.
    return (1.5 * x - 2.5) * x * x + 1 if x <= 1 else ((2.5 - 0.5 * x) * x - 4) * x + 2


@compiled
def _fill(
    count: int, first_centre: float, ratio: float, shape: int, width: float, reach: float, aliasing: float,
    gaussian: Array, starts: Array, weights: Array,
) -> None:  # fmt: skip
    """Add up the rows of a zeroed matrix over `count` source pixels. Taps beyond them go to their mirror images."""
    taps, halo = weights.shape[1], len(gaussian) // 2
    for row in range(len(starts)):
        centre = first_centre + row * ratio
        first = math.floor(centre - reach + 1)
        start = starts[row] = max(min(first - halo, count - taps), 0)
        total = 0.0
        for pixel in range(first, first + math.ceil(2 * reach)):
            total += _weight(shape, abs(pixel - centre), width)
        for pixel in range(first, first + math.ceil(2 * reach)):
            distance = abs(pixel - centre)
            weight = (1 - aliasing) * _weight(shape, distance, width) / total + aliasing * _weight(_CUBIC, distance, 1)
            for shift in range(len(gaussian)):
                column = pixel + shift - halo
                while not 0 <= column < count:
                    column = -1 - column if column < 0 else 2 * count - 1 - column
                weights[row, min(max(column - start, 0), taps - 1)] += weight * gaussian[shift]
