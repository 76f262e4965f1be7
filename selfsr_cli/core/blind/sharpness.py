"""How an image was reduced, read from the shape of its spectrum near the pixel grid's limit.

Scenes have smoothly falling spectra. An antialiasing filter cuts a notch into that at the highest frequencies,
which plain sampling fills with aliases instead; a blur steepens the whole upper half. Two contrasts between bands
of the block transform measure these. A soft lens looks a little like both, and the more so the smaller the scale,
so each contrast has an allowance for it, and every answer leans to the sharp side: too little blur costs only
sharpness, too much gives halos.
"""

from typing import NamedTuple

import numpy as np

from selfsr_cli.config.degradation import Resample
from selfsr_cli.core.blind.dct import ACROSS, DOWN, SIDE
from selfsr_cli.core.blind.quantisation import Quantisation
from selfsr_cli.core.blind.sample import Sample

_FINER, _COARSER = np.maximum(DOWN, ACROSS), np.minimum(DOWN, ACROSS)
_ON_AXES, _ON_DIAGONAL = (_FINER > 5) & (_COARSER < 2), (_FINER <= 5) & (_COARSER >= 3)
_DETAIL = ((DOWN**2 + ACROSS**2) / (DOWN**2 + ACROSS**2).sum()).astype(np.float32)
_ROUNDING = 0.04  # variance that 8 bits add to luma
_FEWEST_BLOCKS = 40  # with detail; fewer give no steady spectrum


class Kernel(NamedTuple):
    resample: Resample
    blur: float  # Gaussian sigma in input pixels
    trust: float


HARMLESS = Kernel("point", 0, 0.5)


def likely_kernel(sample: Sample, scale: float, noise: float, quantisation: Quantisation | None) -> Kernel:
    """`noise` is a sigma in luma."""
    steps = quantisation.luma.ravel() if quantisation else np.zeros(SIDE * SIDE, np.float32)
    coding = float(np.square(steps[_FINER >= 5]).mean())
    detail = sample.power @ _DETAIL
    if np.count_nonzero(detail > 2 * _ROUNDING) < _FEWEST_BLOCKS:
        return HARMLESS

    # Each block counts alike, whatever its contrast, unless its detail is lost in noise or quantisation.
    weights = 1 / (detail + np.float32(0.6 + noise**2 + coding / 7))
    power = (weights @ sample.power / weights.sum()).reshape(SIDE, SIDE)
    floor = noise**2 + _ROUNDING
    rounded_away = np.square(steps) / 200
    level = np.log(np.maximum((power + power.T).ravel() / 2 - floor, floor / 4) + rounded_away)
    middle, upper, top = (level[band == _FINER].mean() for band in (4, 5, 7))
    doubt = 1 - 1 / (1 + (noise**2 / 7 + coding / 50) / np.exp(upper))
    lens = max(2 / scale, 0.4)

    # Level stripes and grids have a spectrum that stays on the axes, and show a notch even when they alias.
    notch = 1.9 * (upper - top) - 0.32 * (level[_ON_AXES].mean() - level[_ON_DIAGONAL].mean()) - 1.05 * lens - 0.67
    notch += doubt * (1.07 - notch)  # most images were antialiased
    steepness = 1.48 * (middle - top) - 2.24 * (lens + doubt) - 2
    return _kernel(float(notch), float(steepness))


def _kernel(notch: float, steepness: float) -> Kernel:
    """From sharpest to softest: plain sampling, a box-like blur, bicubic, and Gaussians beyond it."""
    if notch < 0.62:
        blur = np.interp(notch, [0, 0.2, 0.45, 0.62], [0.1, 0.2, 0.26, 0.28]) * (notch > 0)
        return Kernel("point", float(blur), float(np.interp(notch, [-0.35, 0, 0.45], [HARMLESS.trust, 0.8, 0.85])))
    if steepness < 0.3:
        blur = np.interp(steepness, [0, 0.3], [0.15, 0.24]) * (steepness > 0)
        return Kernel("bicubic", float(blur), float(np.interp(notch, [0.62, 0.9], [0.75, 0.85])))
    return Kernel("point", float(np.interp(steepness, [0.3, 0.8, 1.3], [0.37, 0.45, 0.53])), 0.87)
