"""JPEG's 8x8 cosine transform. It is orthonormal, so white noise has the same sigma in every coefficient."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

SIDE = 8
# A block's 64 coefficients are kept in rows; these are the two frequency numbers of each.
DOWN, ACROSS = np.divmod(np.arange(SIDE * SIDE), SIDE)
BAND = DOWN + ACROSS

BASIS = np.cos(np.pi / SIDE * np.outer(np.arange(SIDE), np.arange(SIDE) + 0.5)).astype(np.float32)
BASIS /= np.linalg.norm(BASIS, axis=1, keepdims=True)
_BLOCK_BASIS = np.ascontiguousarray(np.kron(BASIS, BASIS).T)


def transform(blocks: Floats) -> Floats:
    """(n, 64) pixels to (n, 64) coefficients."""
    return blocks @ _BLOCK_BASIS
