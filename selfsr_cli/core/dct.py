"""The cosine transform, and JPEG's blocks of it. It is orthonormal, so white noise stays white."""

import cv2
import numpy as np
from numpy.typing import NDArray

from selfsr_cli.core.frame import Plane, Size

Floats = NDArray[np.float32]


def cosine_waves(side: int) -> NDArray[np.float64]:
    """The orthonormal cosine transform of `side` values, with a row for each frequency."""
    waves = np.cos(np.pi * np.outer(np.arange(side), np.arange(side) + 0.5) / side)
    return np.asarray(waves / np.linalg.norm(waves, axis=1, keepdims=True))


SIDE = 8
# A block's 64 coefficients are kept in rows; these are the two frequency numbers of each.
DOWN, ACROSS = np.divmod(np.arange(SIDE * SIDE), SIDE)
ORDER = DOWN + ACROSS

BASIS = cosine_waves(SIDE).astype(np.float32)
_BLOCK_BASIS = np.ascontiguousarray(np.kron(BASIS, BASIS).T)


def transform(blocks: Floats) -> Floats:
    """(n, 64) pixels to (n, 64) coefficients."""
    return blocks @ _BLOCK_BASIS


class Blocks:
    """The blocks that cover planes of one `size`, whose first pixel lies at `phase` in a block."""

    def __init__(self, size: Size, phase: Size = (0, 0)) -> None:
        (height, width), top, left = size, phase[0] % SIDE, phase[1] % SIDE
        self._borders = top, -(top + height) % SIDE, left, -(left + width) % SIDE
        self._width, self._inside = left + width + self._borders[3], np.s_[top : top + height, left : left + width]

    def coefficients(self, plane: Plane) -> Floats:
        return self._transformed(np.asarray(cv2.copyMakeBorder(plane, *self._borders, cv2.BORDER_REFLECT)), BASIS)

    def plane(self, coefficients: Floats) -> Plane:
        return self._transformed(coefficients, BASIS.T).reshape(-1, self._width)[self._inside]

    def tiled(self, table: Floats) -> Floats:
        """Each coefficient's entry of an (8, 8) `table`."""
        return np.tile(table, self._width // SIDE)

    def _transformed(self, values: Floats, basis: Floats) -> Floats:
        across = values.reshape(-1, SIDE) @ np.ascontiguousarray(basis.T)
        return basis @ across.reshape(-1, SIDE, self._width)
