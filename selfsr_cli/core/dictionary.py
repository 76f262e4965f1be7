"""The self-examples of a tile: low patches to search among, each with its detailed twin."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from selfsr_cli.core.canvas import flat_pixels
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.lanes import Array, aligned
from selfsr_cli.core.patches import PLACE, Patches


class Examples(NamedTuple):
    """The low patches of one level, and the plane that holds their twins."""

    patches: Patches
    twins: Plane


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
        for part, twins in levels:
            places["corner"][row : row + len(part.places)] += offset
            row, offset = row + len(part.places), offset + twins.size
    return Dictionary(features, places, flat_pixels([level.twins for level in levels]))
