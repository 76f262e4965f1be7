"""Pixels that must not leak into their neighbours: NaN, no-data, outliers, and colour under clear alpha.

Before the method they are filled from around them. Afterwards they are put back.
"""

from collections.abc import Callable

import cv2
import numpy as np

from selfsr_cli.core.frame import Frame, Pixels, Plane, stored_as
from selfsr_cli.core.grid import Grid, owners, pick

_FAINT = 16  # below this alpha, on 0..255, the colour at a shape's edge is mostly rounding
_OVERSHOOT = 0.25  # of the bulk's spread and of a peak's own height
_NEAR, _SQUARE = np.ones((3, 3), np.uint8), np.ones((2, 2), np.uint8)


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


def without_specks(result: Plane, alpha: Plane, target: Grid) -> Plane:
    """Between four equal pixels alpha is that value, since any ringing would show as a speck or a pinhole."""
    least, most = cv2.erode(alpha, _SQUARE), cv2.dilate(alpha, _SQUARE)
    flat = pick(np.where(least == most, least, np.float32(-1)), target, 0.5)
    return np.where(flat < 0, result, flat)


def limit_rings(result: Pixels, source: Pixels, target: Grid, frame: Frame) -> None:
    """Keep the ringing of a star or a highlight from drowning the bulk around it.

    Each input pixel's part of the result is drawn towards that pixel's value until it fits the local range, which
    keeps its mean: the scaling limiter of Zhang and Shu (2010).
    """
    if frame.levels.bulk is None:
        return
    middle, spread = frame.levels.bulk
    original = source[..., : frame.colours]
    values = np.where(frame.is_masked(original), np.float64(middle), original)
    own = pick(values, target)
    change = result[..., : frame.colours] - own
    down, up = (
        pick(np.atleast_3d(bound + sign * _OVERSHOOT * bool(spread) * (np.abs(bound - middle) + spread)), target) - own
        for sign, bound in ((-1, cv2.erode(values, _NEAR)), (1, cv2.dilate(values, _NEAR)))
    )
    if frame.levels.least >= 0:  # counts and intensities stay positive
        down = np.maximum(down, -own)
    share = np.divide(np.clip(change, down, up), change, out=np.ones_like(change), where=change != 0)
    for axis, along in enumerate(target):
        _, starts, counts = np.unique(owners(along), return_index=True, return_counts=True)
        share = np.minimum.reduceat(share, starts, axis).repeat(counts, axis)
    result[..., : frame.colours] = stored_as(own + share * change, result.dtype)
