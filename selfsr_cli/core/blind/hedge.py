"""Limit the harm that a wrong estimate can do, by keeping only part of what the method adds."""

import cv2
import numpy as np

from selfsr_cli.core.evidence import Evidence
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.grid import Grid, grid_of
from selfsr_cli.core.resample import blend, resample

_OVERSHOOT_POWER = 7  # at a trust of 0.87 this keeps 38% of an overshoot, and at 0.6 next to none
_ALIASED = 0.2  # input pixels of blur, below which point sampling leaves strong aliases


def hedged(result: Plane, plain: Plane, scale: float, trust: float) -> Plane:
    """Keep `trust` of the step from `plain` interpolation to `result`, and far less of what leaves its local range.

    Too much assumed blur shows as halos, and a soft original as lines that are too thin and too strong.
    Both are overshoot, which a right result has little of.
    """
    window = np.ones((2 * round(scale) + 1,) * 2, np.uint8)
    within = cv2.min(cv2.max(result, cv2.erode(plain, window)), cv2.dilate(plain, window))
    beyond = trust**_OVERSHOOT_POWER
    kept = cv2.addWeighted(within, trust - beyond, result, beyond, 0)
    return np.asarray(cv2.scaleAdd(plain, 1 - trust, kept), np.float32)


def plain_interpolation(evidence: Evidence, target: Grid) -> Plane:
    """Lanczos, moved up to halfway to the softer bicubic where the finest detail is mostly aliases."""
    low, degradation = evidence.low, evidence.degradation
    lanczos = resample(low, grid_of(low), target, "lanczos")
    aliasing = 1 - (degradation.blur / evidence.scale / _ALIASED) ** 2 if degradation.resample == "point" else 0
    return blend(lanczos, resample(low, grid_of(low), target, "bicubic"), aliasing / 2) if aliasing > 0 else lanczos
