"""Denoising by shrinking the cosine transform of overlapping 8x8 blocks, and averaging what is left of them."""

import cv2
import numpy as np

from selfsr_cli.core.dct import BASIS, SIDE, Floats
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.simd.jit import compiled, inlined
from selfsr_cli.core.simd.lanes import WIDTH, Array, Lanes, load, padded, splat, stack, store

REACH = SIDE - 1  # pixels nearer than this to an edge lie in too few blocks
_ROW_STRIDE = 2  # blocks start in every column, but every second row is as good as every row
_HALF = SIDE // 2
_BUSY = 14  # coefficients left in a block, at which half of its shrinking is taken back


def shrink(plane: Plane, noise: Plane, sigmas: Floats, steps: Floats) -> Plane:
    """Fade out the coefficients that lie below their thresholds, in blocks at every position.

    The (8, 8) thresholds of a block are hypot(`sigmas` x the `noise` at its middle, `steps`).
    A coefficient c keeps c^4 / (c^4 + threshold^4) of itself, and each block keeps its mean. Blocks with
    little left count for more, which keeps the ringing of those that straddle an edge away from its sides.
    Blocks with much left are texture, whose weak coefficients are real too, so they are shrunk only in part.
    """
    height, width = plane.shape
    beyond = (0, max(SIDE - height, 0) + _ROW_STRIDE - 1, 0, padded(width) + SIDE - width)
    pixels, variances = (cv2.copyMakeBorder(each, *beyond, cv2.BORDER_REFLECT) for each in (plane, noise * noise))
    sums, corners = np.zeros((2, *pixels.shape), np.float32)
    _shrink_blocks(pixels, variances, np.square(sigmas), np.square(steps) + np.float32(1e-6), sums, corners)
    ones = np.ones(SIDE, np.float32)
    weights = cv2.sepFilter2D(corners, -1, ones, ones, anchor=(REACH, REACH), borderType=cv2.BORDER_CONSTANT)
    return np.asarray(sums[:height, :width] / weights[:height, :width])


@compiled
def _shrink_blocks(pixels: Array, variances: Array, slopes: Array, floors: Array, sums: Array, corners: Array) -> None:
    """Add each weighted block to `sums`, and its weight to `corners`. A vector holds 16 blocks side by side.

    Going down a strip, blocks share the transforms of their rows, and add their results up before the
    rows are transformed back. Both are kept in rings of 8 rows. The width is 8 more than a multiple of 16.
    """
    height, width = pixels.shape
    rows, results, block = stack((SIDE, SIDE)), stack((SIDE, SIDE)), stack((SIDE, SIDE))
    line, other = stack((SIDE,)), stack((SIDE,))
    for left in range(0, width - SIDE, WIDTH):
        for y in range(height + REACH):
            if y < height:
                for x in range(SIDE):
                    line[x] = load(pixels, y * width + left + x)
                    results[y % SIDE, x] = splat(0)
                _forward(line, rows[y % SIDE])
            top = y - REACH
            if top < 0:
                continue
            if y < height and top % _ROW_STRIDE == 0:
                kept, variance = splat(1), load(variances, (top + _HALF) * width + left + _HALF)
                for u in range(SIDE):
                    for v in range(SIDE):
                        line[v] = rows[(top + v) % SIDE, u]
                    _forward(line, block[u])
                    kept += _fade(block[u], variance, slopes[:, u], floors[:, u], u == 0)
                weight, spared = 1 / (kept * kept), kept * kept / (kept * kept + _BUSY**2)
                store(corners, top * width + left, weight)
                for u in range(SIDE):
                    _backward(block[u], line)
                    for v in range(SIDE):
                        ring = (top + v) % SIDE
                        results[ring, u] += weight * (line[v] + spared * (rows[ring, u] - line[v]))
            _backward(results[top % SIDE], other)
            for x in range(SIDE):
                at = top * width + left + x
                store(sums, at, load(sums, at) + other[x])


@inlined
def _fade(coefficients: Lanes, variance: Lanes, slopes: Array, floors: Array, holds_mean: bool) -> Lanes:
    """Shrink them in place, and count how many are left."""
    kept = splat(0)
    for v in range(SIDE):
        if v or not holds_mean:
            power, threshold = coefficients[v] * coefficients[v], variance * slopes[v] + floors[v]
            gain = power * power / (power * power + threshold * threshold)
            coefficients[v] *= gain
            kept += gain * gain
    return kept


@inlined
def _forward(values: Lanes, coefficients: Lanes) -> None:
    """Even waves are symmetric and odd ones antisymmetric, so each needs only four products."""
    for k in range(_HALF):
        even = odd = splat(0)
        for i in range(_HALF):
            even += BASIS[2 * k, i] * (values[i] + values[REACH - i])
            odd += BASIS[2 * k + 1, i] * (values[i] - values[REACH - i])
        coefficients[2 * k], coefficients[2 * k + 1] = even, odd


@inlined
def _backward(coefficients: Lanes, values: Lanes) -> None:
    for i in range(_HALF):
        even = odd = splat(0)
        for k in range(_HALF):
            even += BASIS[2 * k, i] * coefficients[2 * k]
            odd += BASIS[2 * k + 1, i] * coefficients[2 * k + 1]
        values[i], values[REACH - i] = even + odd, even - odd
