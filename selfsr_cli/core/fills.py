"""Keep ringing out of the flat fills of drawings and screenshots."""

import cv2
import numpy as np

from selfsr_cli.core.frame import Plane

_EDGE = 32  # range of brightness around an edge
_SAME = 0.01  # difference in brightness that only rounding makes


def within_flat_levels(result: Plane, low: Plane) -> Plane:
    """Take back all ringing beside an edge of `low` whose darkest or brightest side is perfectly flat.

    That is a drawing's fill, where a rim shows most and cannot be right. A thin line is not flat, and may deepen.
    """
    near, adjacent = np.ones((7, 7), np.uint8), np.ones((3, 3), np.uint8)
    least, most = cv2.erode(low, near), cv2.dilate(low, near)
    lower, upper = cv2.erode(low, adjacent), cv2.dilate(low, adjacent)
    is_edge, is_flat = most - least > _EDGE, upper - lower < _SAME
    if not (is_edge & is_flat).any():
        return result
    for extreme, fill, hold, none in (
        (least, cv2.erode(upper, near), np.maximum, -np.inf),
        (most, cv2.dilate(lower, near), np.minimum, np.inf),
    ):
        limit = np.where(is_edge & (cv2.absdiff(fill, extreme) < _SAME), extreme, np.float32(none))
        np.copyto(limit, low, where=is_edge & is_flat)
        result = hold(result, cv2.resize(limit, result.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT))
    return result
