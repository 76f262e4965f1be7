"""JPEG's 8x8 cosine transform. It is orthonormal, so white noise has the same sigma in every coefficient."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from selfsr_cli.core.frame import Plane
from selfsr_cli.core.patches import cosine_waves

Floats = NDArray[np.float32]

SIDE = 8
# A block's 64 coefficients are kept in rows; these are the two frequency numbers of each.
DOWN, ACROSS = np.divmod(np.arange(SIDE * SIDE), SIDE)
BAND = DOWN + ACROSS

BASIS = cosine_waves(SIDE).astype(np.float32)
_BLOCK_BASIS = np.ascontiguousarray(np.kron(BASIS, BASIS).T)


def transform(blocks: Floats) -> Floats:
    """(n, 64) pixels to (n, 64) coefficients."""
    return blocks @ _BLOCK_BASIS


def with_coefficients(plane: Plane, change: Callable[[Floats, Floats], Floats], table: Floats) -> Plane:
    """A plane of whole blocks, once `change` has had its coefficients and their entries of an (8, 8) `table`."""
    width = plane.shape[1]

    def blockwise(values: Floats, basis: Floats) -> Floats:
        across = values.reshape(-1, SIDE) @ np.ascontiguousarray(basis.T)
        return basis @ across.reshape(-1, SIDE, width)

    return blockwise(change(blockwise(plane, BASIS), np.tile(table, width // SIDE)), BASIS.T).reshape(plane.shape)
