"""Patches as short vectors: where they are taken and how they are described.

A patch is described by its lowest DCT coefficients. They are orthonormal, so distances and regressions are those of
its pixels, less the highest frequencies, which an interpolated patch hardly has. Its mean is set apart.
"""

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

    The low-resolution patch at corner c holds `samples.flat[c + taps]`, a square of `side`.
    `samples` is (planes, height, width).
    """

    samples: Array
    taps: Array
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
    flat = settings.flat**2 * len(low.taps)
    sizes = fixed(len(low.taps)), fixed(count)
    found = _describe(*low[:2], settings.size, *lattice, basis, flat, settings.brightness, *sizes, features, places)
    return Patches(features[:found], places[:found], count)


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
    samples: Array, taps: Array, size: int, spacing: int, slant: int, phase: int, basis: Array,
    flat: float, brightness: float, tap_count: Fixed, count: Fixed, features: Array, places: Array,
) -> int:  # fmt: skip
    """Fill `features` and `places`, which have one row to spare, and count the rows that hold patches."""
    vectors = len(count) // WIDTH + 1
    even, odd, is_detail, emphasis = stack((vectors,)), stack((vectors,)), stack((vectors,)), stack((vectors,))
    for f in range(vectors * WIDTH):
        scalars(is_detail)[f] = f > 0
        scalars(emphasis)[f] = 1 if f else brightness
    weights = stack((len(tap_count) * vectors,))  # unlike `basis`, this may stay in registers
    for row in range(len(weights)):
        weights[row] = load(basis, row * WIDTH)
    _, height, width = samples.shape
    pixels = samples.reshape(-1)
    found = np.uintp(0)
    for y in range(height - size + 1):
        for x in range((phase + slant * y) % spacing, width - size + 1, spacing):
            corner = np.uintp(y * width + x)
            energy = splat(0)
            for v in range(vectors):
                even[v] = odd[v] = splat(0)  # two chains of sums, to hide their latency
                for tap in range(len(tap_count)):
                    even[v], odd[v] = odd[v], even[v] + pixels[corner + taps[tap]] * weights[tap * vectors + v]
                even[v] += odd[v]
                energy += even[v] * even[v] * is_detail[v]
                store(features, (found * vectors + v) * WIDTH, even[v] * emphasis[v])
            place = places[found]
            place.corner, place.width, place.mean = corner, width, scalars(even)[0]
            found += np.uintp(total(energy) >= np.float32(flat))
    return np.intp(found)  # type: ignore[return-value]
