"""The self-examples of a tile: pairs of a low-resolution patch, to search among, and a high-resolution one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from selfsr_cli.core.frame import Plane
from selfsr_cli.core.selfexample.aggregate import flat_pixels
from selfsr_cli.core.selfexample.patches import PLACE, Patches
from selfsr_cli.core.simd.lanes import Array, aligned


class Examples(NamedTuple):
    """The low-resolution patches of one level, and the plane that holds the high-resolution ones."""

    patches: Patches
    high: Plane


class Dictionary(NamedTuple):
    features: Array
    places: Array  # into `pixels`
    pixels: Array


def join(levels: Sequence[Examples]) -> Dictionary:
    patches = [level.patches for level in levels]
    features, places = patches[0][:2]
    if len(levels) > 1:
        count = sum(len(part.places) for part in patches)
        features = np.concatenate([part.features for part in patches], out=aligned(count, features.shape[1]))
        places = np.concatenate([part.places.view(np.uint32) for part in patches]).view(PLACE)  # records copy slowly
        row = offset = 0
        for part, high in levels:
            places["corner"][row : row + len(part.places)] += offset
            row, offset = row + len(part.places), offset + high.size
    return Dictionary(features, places, flat_pixels([level.high for level in levels]))
