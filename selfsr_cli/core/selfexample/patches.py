"""Patches as short vectors: where they are taken and how they are described.

A patch is described by its lowest DCT coefficients. They are orthonormal, so distances and regressions are those of
its pixels, less the highest frequencies, which an interpolated patch hardly has. Its mean is set apart.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from selfsr_cli.core.dct import cosine_waves
from selfsr_cli.core.settings import PatchSettings
from selfsr_cli.core.simd.jit import compiled
from selfsr_cli.core.simd.lanes import (
    WIDTH,
    Array,
    Fixed,
    aligned,
    fixed,
    load,
    padded,
    scalars,
    splat,
    stack,
    store,
    total,
)

# `corner` is the flat index of the patch's top left pixel in a plane whose rows are `width` long.
PLACE = np.dtype([("corner", "u4"), ("width", "u4"), ("mean", "f4")])


class LowPatches(NamedTuple):
    """What is known of every patch of a level before its detail is predicted.

    `samples` is (planes, height, width). The low-resolution patch at a corner is the square of `side` from there, if
    there is one plane. Otherwise each plane holds one of its pixels.
    """

    samples: Array
    side: int


class Patches(NamedTuple):
    features: Array  # (n, whole vectors): the weighted mean, `detail` coefficients, zeros
    places: Array  # (n,) of PLACE
    detail: int


def describe(low: LowPatches, settings: PatchSettings, spacing: int, phase: int) -> Patches:
    """One patch in `spacing`, on a slanted lattice that `phase` shifts. Flat patches are left out."""
    count = min(settings.features, low.side**2 - 1)
    basis = _basis(low.side, count)
    _, height, width = low.samples.shape
    room = height * (width // spacing + 1) + 1
    features, places = aligned(room, basis.shape[1]), np.empty(room, PLACE)
    lattice = spacing, _slant(spacing), phase
    flat = settings.flat**2 * low.side**2
    sizes = fixed(low.side), fixed(len(low.samples)), fixed(count)
    found = _describe(low.samples, settings.size, *lattice, basis, flat, settings.brightness, *sizes, features, places)
    return Patches(features[:found], places[:found], count)


def thinned(spacing: int, ratio: float, settings: PatchSettings) -> int:
    """For a level `ratio` times the input. On a fine one, neighbouring patches are nearly the same."""
    wanted = 1 + round((spacing - 1) * math.pow(max(ratio / 2, 1), settings.thinning))
    return max(spacing, min(wanted, settings.size**2 // 3))  # so that about three patches still cover each pixel


@lru_cache
def _basis(side: int, count: int) -> Array:
    """Columns that turn a patch into its mean and its `count` lowest frequencies."""
    waves = cosine_waves(side)
    frequencies = sorted(np.ndindex(side, side), key=lambda pair: pair[0] ** 2 + pair[1] ** 2)
    basis = aligned(side * side, padded(count + 1))
    basis[:] = 0
    for column, (down, across) in enumerate(frequencies[: count + 1]):
        basis[:, column] = np.outer(waves[down], waves[across]).ravel()
    basis[:, 0] /= side
    return basis


@lru_cache
def _slant(spacing: int) -> int:
    """The shift from row to row that spreads one patch in `spacing` most evenly."""

    def closest(slant: int) -> int:
        return min(
            down**2 + min(down * slant % spacing, -down * slant % spacing) ** 2 for down in range(1, spacing + 1)
        )

    return max(range(spacing), key=closest)


@compiled
def _describe(
    samples: Array, size: int, spacing: int, slant: int, phase: int, basis: Array,
    flat: float, brightness: float, side: Fixed, planes: Fixed, count: Fixed, features: Array, places: Array,
) -> int:  # fmt: skip
    """Fill `features` and `places`, which have one row to spare, and count the rows that hold patches."""
    vectors = len(count) // WIDTH + 1
    sums, is_detail, emphasis = stack((vectors,)), stack((vectors,)), stack((vectors,))
    for f in range(vectors * WIDTH):
        scalars(is_detail)[f] = f > 0
        scalars(emphasis)[f] = 1 if f else brightness
    weights = stack((len(side) ** 2 * vectors,))  # unlike `basis`, this may stay in registers
    for row in range(len(weights)):
        weights[row] = load(basis, row * WIDTH)
    _, height, width = samples.shape
    pixels = samples.reshape(-1)
    down, across = (width, 1) if len(planes) == 1 else (len(side) * height * width, height * width)
    found = np.uintp(0)
    for y in range(height - size + 1):
        for x in range((phase + slant * y) % spacing, width - size + 1, spacing):
            corner = np.uintp(y * width + x)
            energy = splat(0)
            for v in range(vectors):
                sums[v] = splat(0)
                for i in range(len(side)):  # a chain of sums for each row, to hide their latency
                    line, start = splat(0), corner + np.uintp(i * down)
                    for j in range(len(side)):
                        line += pixels[start + np.uintp(j * across)] * weights[(i * len(side) + j) * vectors + v]
                    sums[v] += line
                energy += sums[v] * sums[v] * is_detail[v]
                store(features, (found * vectors + v) * WIDTH, sums[v] * emphasis[v])
            place = places[found]
            place.corner, place.width, place.mean = corner, width, scalars(sums)[0]
            found += np.uintp(total(energy) >= np.float32(flat))
    return np.intp(found)  # type: ignore[return-value]
