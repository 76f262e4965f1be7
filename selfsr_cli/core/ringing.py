"""Anti-ringing: each function holds a result within its input's local range, where an overshoot cannot be right."""

import cv2
import numpy as np

from selfsr_cli.core.filters import local_range
from selfsr_cli.core.frame import Frame, Pixels, Plane
from selfsr_cli.core.grid import Grid, owners, pick

_EDGE = 32  # range of brightness around an edge
_SAME = 0.01  # difference in brightness that only rounding makes
_OVERSHOOT = 0.25  # of the bulk's spread and of a peak's own height


def without_overshoot(result: Pixels, source: Pixels, target: Grid) -> Pixels:
    """For hard edges: hold each channel within the range of the four input pixels around it."""
    values = source if source.dtype in (np.uint8, np.uint16) else source.astype(np.float64)  # types that OpenCV takes
    least, most = (pick(bound, target, 0.5) for bound in local_range(values, 2))
    return np.asarray(np.clip(result, least, most), result.dtype)


def without_specks(result: Plane, alpha: Plane, target: Grid) -> Plane:
    """Between four equal pixels alpha is that value, since any ringing would show as a speck or a pinhole."""
    least, most = local_range(alpha, 2)
    flat = pick(np.where(least == most, least, np.float32(-1)), target, 0.5)
    return np.where(flat < 0, result, flat)


def within_flat_levels(result: Plane, low: Plane) -> Plane:
    """Take back all ringing beside an edge of `low` whose darkest or brightest side is perfectly flat.

    That is a drawing's fill, where a rim shows most and cannot be right. A thin line is not flat, and may deepen.
    """
    (least, most), (lower, upper) = local_range(low, 7), local_range(low, 3)
    is_edge, is_flat = most - least > _EDGE, upper - lower < _SAME
    if not (is_edge & is_flat).any():
        return result
    near = np.ones((7, 7), np.uint8)
    for extreme, fill, hold, none in (
        (least, cv2.erode(upper, near), np.maximum, -np.inf),
        (most, cv2.dilate(lower, near), np.minimum, np.inf),
    ):
        limit = np.where(is_edge & (cv2.absdiff(fill, extreme) < _SAME), extreme, np.float32(none))
        np.copyto(limit, low, where=is_edge & is_flat)
        result = hold(result, cv2.resize(limit, result.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT))
    return result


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
        pick(bound + sign * _OVERSHOOT * bool(spread) * (np.abs(bound - middle) + spread), target) - own
        for sign, bound in zip((-1, 1), local_range(values, 3), strict=True)
    )
    if frame.levels.least >= 0:  # counts and intensities stay positive
        down = np.maximum(down, -own)
    if source.dtype.kind != "f":  # saturating would change the mean
        limits = np.iinfo(source.dtype)
        down, up = np.maximum(down, limits.min - own), np.minimum(up, limits.max - own)
    share = np.divide(np.clip(change, down, up), change, out=np.ones_like(change), where=change != 0)
    for axis, along in enumerate(target):
        _, starts, counts = np.unique(owners(along), return_index=True, return_counts=True)
        share = np.minimum.reduceat(share, starts, axis).repeat(counts, axis)
    result[..., : frame.colours] = own + share * change
