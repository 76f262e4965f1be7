"""The small filters that many steps share."""

import cv2
import numpy as np

from selfsr_cli.core.frame import Pixels, Plane


def gaussian(plane: Pixels, sigma: float, border: int = cv2.BORDER_REFLECT) -> Plane:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sigma, borderType=border), np.float32)


def blend(start: Plane, end: Plane, share: float) -> Plane:
    """The point at `share` of the way from `start` to `end`, or beyond."""
    return end if share == 1 else np.asarray(cv2.addWeighted(start, 1 - share, end, share, 0))


def local_range(values: Pixels, window: int | Pixels) -> tuple[Pixels, Pixels]:
    """The least and the greatest value in a window, or a square of that side. An even one reaches up and left."""
    mask = np.ones((window, window), np.uint8) if isinstance(window, int) else window
    return cv2.erode(values, mask).reshape(values.shape), cv2.dilate(values, mask).reshape(values.shape)
