"""The features of the residual network, for one cell of 2x2 pixels at a time.

At twice the input's size, a cell lies in one input pixel. Each is brought to a canonical orientation, sign and
contrast, so that what is learned about one cell holds for many others.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from selfsr_cli.core.dct import cosine_waves
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.simd.jit import compiled
from selfsr_cli.core.simd.lanes import WIDTH, Array, aligned, load, splat, stack, store, total

FEATURES = 48  # a patch's frequencies, then its context
BLOCK = 4  # side of the pixels that a cell corrects, so that four cells vote on each
FAINT = 8  # the least contrast: fainter cells are scaled up no further

_PATCH = 6  # side of the pixels that describe a cell
_BORDER = _PATCH // 2 - 1


class CellFeatures(NamedTuple):
    features: Array
    gains: Array  # the contrast that was divided out, negative for a negated cell
    corners: Array  # of the patches, as flat indices into the bordered plane
    orientations: Array

    def take(self, plane: Plane) -> Array:
        """Each cell's block of `plane`, in its orientation and at its scale."""
        pixels = _bordered(plane)
        places = self.corners[:, None] + _taps(BLOCK, pixels.shape[1])[self.orientations]
        return np.asarray(pixels.take(places) / self.gains[:, None])

    def paint(self, blocks: Array, like: Plane) -> Plane:
        """The reverse of `take`, with the mean where blocks overlap. The outermost pixels get too little."""
        sums = np.zeros((like.shape[0] + 2 * _BORDER, like.shape[1] + 2 * _BORDER), np.float32)
        _add_blocks(blocks, *self[1:], _taps(BLOCK, sums.shape[1]), sums.ravel())
        return sums[_BORDER:-_BORDER, _BORDER:-_BORDER] * np.float32(4 / BLOCK**2)


def describe_cells(plane: Plane) -> CellFeatures:
    """Row by row. Both sides of `plane` are even."""
    centres, means = _around(plane, 2, 0), _around(plane, _PATCH, 0.7).ravel()
    signs = np.where(centres.ravel() > means, np.float32(1), np.float32(-1))
    pixels = _bordered(plane)
    corners = np.add.outer(np.arange(0, len(plane), 2) * pixels.shape[1], np.arange(0, plane.shape[1], 2)).ravel()
    cells = CellFeatures(aligned(len(means), FEATURES), signs.copy(), corners, _orientations(plane, signs))
    _transform(pixels.ravel(), means, _taps(_PATCH, pixels.shape[1]), _basis(), *cells)

    contrasts = np.abs(cells.gains)
    context = [(means - 128) / 128 * signs, np.log(contrasts / 16), signs / 2, np.ones_like(means)]
    for levels, amounts in _surroundings(plane, centres):
        context += [0.3 * (level.ravel() - means) / cells.gains for level in levels]
        context += [0.3 * amount.ravel() / contrasts for amount in amounts]
    cells.features[:, _PATCH**2 :] = (1.5 * np.tanh(context)).T
    return cells


def _bordered(plane: Plane) -> Plane:
    return np.pad(plane, _BORDER, "symmetric")


def _bell(side: int, fall: float) -> Array:
    return np.asarray(np.exp(-fall * np.linspace(-1, 1, side) ** 2), np.float32)


def _around(plane: Array, side: int, fall: float) -> Plane:
    """For each cell, a Gaussian mean of `side` pixels. An odd side suits values that lie between pixels."""
    taps = _bell(side, fall) / _bell(side, fall).sum()
    return np.ascontiguousarray(cv2.sepFilter2D(plane, -1, taps, taps, borderType=cv2.BORDER_REFLECT)[1::2, 1::2])


def _orientations(plane: Plane, signs: Array) -> Array:
    """For each cell, the row of `_taps` in which it rises mainly to the right, and less so downwards."""
    difference, both = np.array([-1, 1], np.float32), np.ones(2, np.float32)
    across, down = cv2.sepFilter2D(plane, -1, difference, both), cv2.sepFilter2D(plane, -1, both, difference)
    # Doubling the slopes' angles lets the two sides of a line agree on a direction.
    fields = across, down, across * across - down * down, 2 * across * down
    across, down, cosine, sine = (_around(field, 7, 3).ravel() for field in fields)
    angle = np.arctan2(sine, cosine) / 2
    is_reversed = (across * np.cos(angle) + down * np.sin(angle)) * signs < 0
    return np.asarray(is_reversed + 2 * ((angle < 0) != is_reversed) + 4 * (np.abs(angle) > np.pi / 4))


def _taps(side: int, width: int) -> Array:
    """The offsets from a patch's corner of its middle `side` x `side` pixels, in each of the eight orientations."""
    middle = np.arange(side) + (_PATCH - side) // 2
    square = np.add.outer(middle * width, middle)
    mirrored = [square, square[:, ::-1], square[::-1], square[::-1, ::-1]]
    return np.reshape(mirrored + [each.T for each in mirrored], (8, -1))


@cache
def _basis() -> Array:
    """A tapered cosine transform that raises the high frequencies, which are weak but tell the most."""
    numbers = np.arange(_PATCH)
    waves = (cosine_waves(_PATCH) * _bell(_PATCH, 0.35)).T
    basis = np.kron(waves, waves) * np.sqrt(np.add.outer(numbers**2, numbers**2).ravel() + 2)
    return np.ascontiguousarray(np.pad(basis, ((0, 0), (0, FEATURES - _PATCH**2))), np.float32)


def _surroundings(plane: Plane, centres: Plane) -> Iterator[tuple[list[Array], list[Array]]]:
    """Near and far from each cell: two levels of brightness, and two amounts of variation."""
    roughness = _around(np.square(plane - cv2.GaussianBlur(plane, (5, 5), 1)), 2, 0)
    for side in (3, 9):
        square = np.ones((side, side), np.uint8)
        least, most = cv2.erode(centres, square), cv2.dilate(centres, square)
        mean, rough = (cv2.GaussianBlur(field, (2 * side + 1,) * 2, side / 2) for field in (centres, roughness))
        yield [(most + least) / 2, mean], [(most - least) / 2, 6 * np.sqrt(rough)]


@compiled
def _transform(
    pixels: Array,
    means: Array,
    taps: Array,
    basis: Array,
    features: Array,
    gains: Array,
    corners: Array,
    orientations: Array,
) -> None:
    """Fill `features` with each patch's frequencies, and multiply the signs in `gains` by its contrast."""
    sums = stack((FEATURES // WIDTH,))
    for cell in range(len(corners)):
        for v in range(len(sums)):
            sums[v] = splat(0)
        for tap in range(_PATCH**2):
            value = pixels[np.uintp(corners[cell] + taps[orientations[cell], tap])] - means[cell]
            for v in range(len(sums)):
                sums[v] += value * load(basis, tap * FEATURES + v * WIDTH)
        energy = splat(0)
        for v in range(len(sums)):
            energy += sums[v] * sums[v]
        gains[cell] *= np.sqrt(total(energy) / _PATCH**2 + FAINT**2)
        for v in range(len(sums)):
            store(features, cell * FEATURES + v * WIDTH, sums[v] / gains[cell])


@compiled
def _add_blocks(blocks: Array, gains: Array, corners: Array, orientations: Array, taps: Array, sums: Array) -> None:
    for cell in range(len(corners)):
        for tap in range(BLOCK**2):
            sums[np.uintp(corners[cell] + taps[orientations[cell], tap])] += gains[cell] * blocks[cell, tap]
