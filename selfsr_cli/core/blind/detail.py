"""How much fine and how much coarse detail lies around each input pixel.

An edge has both. Fine detail with no coarse detail beside it is a weave, or the moiré of one.
"""

from typing import NamedTuple

import cv2
import numpy as np

from selfsr_cli.core.frame import Plane


class Detail(NamedTuple):
    finest: Plane  # the part of the plane near the pixel grid's limit
    fine: Plane  # its power nearby
    coarse: Plane  # the power of the next octaves


def detail_of(plane: Plane) -> Detail:
    smooth = _smoothed(plane)
    finest, coarse = plane - smooth, smooth - _mean_nearby(smooth)
    finest -= _smoothed(finest)
    return Detail(finest, _mean_nearby(finest * finest), _mean_nearby(coarse * coarse))


def _smoothed(plane: Plane) -> Plane:
    return np.asarray(cv2.GaussianBlur(plane, (3, 3), 0, borderType=cv2.BORDER_REFLECT), np.float32)


def _mean_nearby(plane: Plane) -> Plane:
    return np.asarray(cv2.GaussianBlur(plane, (9, 9), 2.6, borderType=cv2.BORDER_REFLECT), np.float32)
