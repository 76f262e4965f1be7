"""Pixels that must not leak into their neighbours: NaN, no-data, outliers, and colour under clear alpha.

Before the method they are filled from around them. Afterwards they are put back.
"""

from collections.abc import Callable

import cv2
import numpy as np

from selfsr_cli.core.frame import Frame, Pixels, Plane
from selfsr_cli.core.grid import Grid, pick

_FAINT = 16  # below this alpha, on 0..255, the colour at a shape's edge is mostly rounding
_NEAR = np.ones((3, 3), np.uint8)


def filled(planes: list[Plane], known: Plane) -> list[Plane]:
    """Continue the known values into the others, so that no edge goes with the edge of `known`, which is on 0..1."""
    if known.min() == 1:
        return planes

    def nearby(plane: Pixels) -> Pixels:
        near, far = cv2.GaussianBlur(plane, (3, 3), 0), cv2.GaussianBlur(plane, (0, 0), 2.5)
        return np.asarray(near + 1e-3 * far + 1e-9 * plane.mean())

    weights = nearby(known) + 1e-30
    return [np.asarray(known * plane + (1 - known) * nearby(known * plane) / weights, np.float32) for plane in planes]


def known_under(alpha: Plane) -> Plane:
    """How far colour is to be trusted. An area that is faint as a whole keeps its own."""
    return np.minimum(alpha / np.clip(cv2.dilate(alpha, _NEAR), 1e-6, _FAINT), 1)


def restore_masked(result: Pixels, source: Pixels, target: Grid, frame: Frame) -> None:
    """Give each pixel of `result` that lies on a masked one of `source`, a window of `frame`, that very value."""
    if frame.levels.has_gaps:
        colour, original = result[..., : frame.colours], source[..., : frame.colours]
        masked = pick(frame.is_masked(original), target)
        if frame.no_data is not None:
            masked |= colour == frame.no_data  # data must not turn into no-data by chance
        np.copyto(colour, pick(original, target), where=masked)


def restore_hidden(result: Pixels, source: Pixels, target: Grid, enlarged_whole: Callable[[], Pixels]) -> None:
    """Put back the colour under clear pixels. `enlarged_whole` gives it enlarged as if there were no alpha."""
    clear = source[..., -1] == 0
    hidden = source[..., :-1][clear]
    if not hidden.size:
        return
    is_plain = bool((hidden == hidden[0]).all())
    if is_plain:  # a mere backdrop stays away from the edge, where lossy codecs and texture filters would mix it in
        clear = cv2.erode(clear.view(np.uint8), _NEAR).astype(bool)
    where = pick(clear, target) & (result[..., -1] == 0)
    if where.any():
        np.copyto(result[..., :-1], hidden[0] if is_plain else enlarged_whole()[..., :-1], where=where[..., None])
