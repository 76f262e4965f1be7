"""Limit the harm that a wrong estimate can do, by keeping only part of what the method adds."""

import cv2
import numpy as np

from selfsr_cli.core.blind.graphics import within_flat_levels
from selfsr_cli.core.evidence import Evidence
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.grid import Grid, grid_of
from selfsr_cli.core.resample import blend, resample

_FAINT = 0.05  # power at which detail begins to count; about that of rounding to 8 bits
_RISE = 0.6  # of the share, with the log of the fine detail's power
_MOIRE = 0.12  # fine detail is doubted when this much of it outweighs the coarse detail beside it
_OVERSHOOT, _ALIASED_OVERSHOOT = 0.25, 0.75  # the part of it that is taken back when there is no trust
_ALIASES = 0.14  # their part of the finest detail


def hedged(result: Plane, evidence: Evidence, target: Grid) -> Plane:
    """Go a share of the way from plain interpolation to `result`: none at a trust of 0, and all of it at 1."""
    low, trust, is_aliased = evidence.low, evidence.degradation.trust, evidence.degradation.aliases(evidence.scale)
    finest, fine, coarse = evidence.detail
    share = _share(fine + _FAINT, coarse + _FAINT, trust)

    fade = _ALIASES if is_aliased else min(trust, _ALIASES)  # in a smooth scene the finest detail is real
    plain = resample(low - fade * finest, grid_of(low), target, "lanczos")
    # Too much assumed blur shows as halos, and a soft original as lines that are too thin and too strong.
    window = np.ones((2 * round(evidence.scale) + 1,) * 2, np.uint8)
    within = np.asarray(cv2.min(cv2.max(result, cv2.erode(plain, window)), cv2.dilate(plain, window)), np.float32)
    change = blend(result, within, (_ALIASED_OVERSHOOT if is_aliased else _OVERSHOOT) * (1 - trust)) - plain
    kept = np.asarray(cv2.accumulateProduct(change, cv2.resize(share, plain.shape[::-1]), plain), np.float32)
    return within_flat_levels(kept, low) if is_aliased else kept


def _share(fine: Plane, coarse: Plane, trust: float) -> Plane:
    """The share around each input pixel, from the power of its fine and its coarse detail. Edges get the most.

    With no fine detail Lanczos is nearly right, and the method only sharpens, for a kernel that may be wrong.
    At an edge Lanczos leaves steps and ripples, which are wrong under any kernel.
    Sharpening may as well make a weave or its moiré worse.
    """
    share = np.minimum(trust**4 + _RISE * trust * (1 - trust) * np.log(fine / _FAINT), 1)
    return np.asarray(share * coarse / (coarse + _MOIRE * (1 - trust) * fine), np.float32)
