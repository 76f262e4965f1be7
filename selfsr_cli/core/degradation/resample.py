"""Linear maps of whole planes: one banded matrix for each axis."""

import numpy as np

from selfsr_cli.core.degradation.kernels import Banded, Kernel, banded
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.grid import Grid
from selfsr_cli.core.settings import Resample
from selfsr_cli.core.simd.jit import compiled
from selfsr_cli.core.simd.lanes import WIDTH, Array, load, splat, stack, store, transpose


def apply(plane: Plane, down: Banded, across: Banded) -> Plane:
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
    return apply(plane, banded(source[0], target[0], Kernel(kind)), banded(source[1], target[1], Kernel(kind)))


@compiled
def _multiply_and_transpose(starts: Array, weights: Array, plane: Plane, result: Plane) -> None:
    """result = (matrix @ plane).T, in squares of 16. Both sides of `result` are 16 or more; last squares overlap."""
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
