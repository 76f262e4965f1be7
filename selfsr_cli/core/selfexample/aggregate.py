"""Overlapping patches, averaged into one plane.

Compiled loops hold a patch of up to 8x8 pixels as vectors of two rows, each 8 long. What lies outside the patch is read
with it and then weighted by 0, so the flat planes that they touch end in spare rows.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from selfsr_cli.core.frame import Plane
from selfsr_cli.core.simd.jit import inlined
from selfsr_cli.core.simd.lanes import HALF, WIDTH, Array, Lanes, add_halves, load, load_halves, transpose

_UNCOVERED = np.float32(1e-6)  # the weight of the fallback, far below that of any patch


class Aggregation(NamedTuple):
    sums: Array  # flat: the weighted patches
    weights: Array  # flat: each patch's weight, at its corner
    window: Array  # (8, 8): the weight of each pixel within a patch


def empty_aggregation(like: Plane, size: int, taper: float) -> Aggregation:
    length = like.size + like.shape[1] + HALF
    return Aggregation(np.zeros(length, np.float32), np.zeros(like.size, np.float32), _window(size, taper)[1])


def average(aggregation: Aggregation, fallback: Plane, size: int, taper: float) -> Plane:
    """The weighted mean of the patches at each pixel, and `fallback` where there are none."""
    profile = _window(size, taper)[0]
    corners, anchor = aggregation.weights.reshape(fallback.shape), (size - 1, size - 1)
    weights = cv2.sepFilter2D(corners, -1, profile, profile, None, anchor, float(_UNCOVERED), cv2.BORDER_CONSTANT)
    sums = aggregation.sums[: fallback.size].reshape(fallback.shape)
    result: Plane = cv2.scaleAdd(fallback, float(_UNCOVERED), sums, sums)  # type: ignore[assignment]
    result /= weights
    return result


def flat_pixels(planes: Sequence[Plane]) -> Array:
    """The planes one after another, with the spare row that `take_patch` needs."""
    spare = np.zeros(max(plane.shape[1] for plane in planes) + HALF, np.float32)
    return np.concatenate([*(plane.ravel() for plane in planes), spare])


@lru_cache
def _window(size: int, taper: float) -> tuple[Array, Array]:
    """A Gaussian that has fallen by `taper` at the middle of the patch's sides: its profile, and the padded square."""
    profile = ((1 - taper) ** np.linspace(-1, 1, size) ** 2).astype(np.float32)
    return profile, np.pad(np.outer(profile, profile), (0, HALF - size))


@inlined
def take_patch(pixels: Array, corner: int, width: int, patch: Lanes) -> None:
    for v in range(len(patch)):
        patch[v] = load_halves(pixels, corner + 2 * v * width, corner + (2 * v + 1) * width)


@inlined
def patches_into_lanes(square: Lanes, side: int, pixels: Lanes) -> None:
    """From 16 patches, with vector v of patch i at `square[16 v + i]`, to a vector for each of their pixels."""
    for first in range(0, len(square), WIDTH):
        transpose(square, first)
    for i in range(side * side):
        pixels[i] = square[i // side * HALF + i % side]


@inlined
def add_patch(patch: Lanes, corner: int, width: int, weight: float, sums: Array, weights: Array, window: Array) -> None:
    for v in range(len(patch)):
        weighted = patch[v] * (load(window, v * WIDTH) * weight)
        add_halves(sums, corner + 2 * v * width, corner + (2 * v + 1) * width, weighted)
    weights[corner] += weight
