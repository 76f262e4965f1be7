"""How an image was reduced, read from the shape of its spectrum near the pixel grid's limit.

Scenes have smoothly falling spectra. An antialiasing filter cuts a notch into that at the highest frequencies,
which plain sampling fills with aliases instead; a blur steepens the whole upper half. Two contrasts between bands
of the block transform measure these. A soft lens looks a little like both, and the more so the smaller the scale,
so each contrast has an allowance for it, and every answer leans to the sharp side: too little blur costs only
sharpness, too much gives halos.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from selfsr_cli.config.degradation import Resample
from selfsr_cli.core.blind.dct import ACROSS, BAND, DOWN, SIDE, Floats
from selfsr_cli.core.blind.quantisation import Quantisation
from selfsr_cli.core.blind.sample import Sample

Band = NDArray[np.bool_]  # marks some of a block's 64 coefficients

_FINER, _COARSER = np.maximum(DOWN, ACROSS), np.minimum(DOWN, ACROSS)
_AXES = (_FINER > 5) & (_COARSER < 2)
_DIAGONAL = (_FINER <= 5) & (_COARSER >= 3)
_LOW, _MIDDLE = (_FINER == 2) | (_FINER == 3), (_FINER == 4) | (_FINER == 5)
_TIP = BAND >= 13
_DETAIL = ((DOWN**2 + ACROSS**2) / (DOWN**2 + ACROSS**2).sum()).astype(np.float32)
_ROUNDING = 0.04  # variance that 8 bits add to luma
_FEWEST_BLOCKS = 40  # with detail; fewer give no steady spectrum


class Kernel(NamedTuple):
    resample: Resample
    blur: float  # Gaussian sigma in input pixels
    trust: float


HARMLESS = Kernel("point", 0, 0.45)


class _Spectrum:
    """The mean power of the sample's coefficients, without their noise. Blocks count by `weights`."""

    def __init__(self, sample: Sample, weights: Floats, noise: float, steps: Floats) -> None:
        self.noise, self.steps = noise, steps
        power = (weights @ sample.power / weights.sum()).reshape(SIDE, SIDE)
        floor = noise**2 + _ROUNDING
        rounded_away = np.square(steps) / 200
        self.levels = np.log(np.maximum((power + power.T).ravel() / 2 - floor, floor / 4) + rounded_away)

    def fall(self, coarse: Band, fine: Band) -> float:
        """The log of the ratio of two bands' power."""
        return float(self.levels[coarse].mean() - self.levels[fine].mean())

    def doubt(self, band: Band, caution: float) -> float:
        """From 0 where the band stands well above noise and quantisation, to 1 where it is lost in them."""
        disturbance = caution * (self.noise**2 + np.square(self.steps[band]).mean() / 12)
        return float(disturbance / (disturbance + np.exp(self.levels[band].mean())))


def likely_kernel(sample: Sample, scale: float, noise: float, quantisation: Quantisation | None) -> Kernel:
    """`noise` is a sigma in luma."""
    steps = quantisation.luma.ravel() if quantisation else np.zeros(SIDE * SIDE, np.float32)
    detail = sample.power @ _DETAIL
    if np.count_nonzero(detail > 2 * _ROUNDING) < _FEWEST_BLOCKS:
        return HARMLESS
    # In `typical` all blocks count alike, unless their detail is lost. In `strong` the edges in focus prevail.
    lost = 2 + noise**2 + np.square(steps[_FINER >= 5]).mean() / 7
    typical = _Spectrum(sample, 1 / (detail + np.float32(lost)), noise, steps)
    strong = _Spectrum(sample, np.ones_like(detail), noise, steps)
    lens = max(2 / scale, 0.4)

    # A separable filter cuts the corner of the spectrum twice, so the notch is clearest there.
    corner = typical.fall(_DIAGONAL, _TIP)
    notch = 0.64 * corner - 0.72 - max(_own_softness(sample, detail, noise, steps) + 0.6 * lens, 0)
    # Noise and codecs erase the corner first. The rim is less sure: level stripes notch it even when they alias.
    rim = 1.9 * typical.fall(_FINER == 5, _FINER == 7) - 0.32 * typical.fall(_AXES, _DIAGONAL) - 1.05 * lens - 0.67
    rim += typical.doubt(_FINER == 5, 0.2) * (1.07 - rim)  # with no evidence at all: most images were antialiased
    notch += typical.doubt(_DIAGONAL, 3) * (rim - notch)

    steepness = 1.05 * strong.fall(_DIAGONAL & (_FINER < 5), _COARSER >= 5) + 0.45 * corner - 1.5 * lens - 3.4
    return _kernel(notch, steepness - strong.doubt(_COARSER >= 5, 0.5))


def _own_softness(sample: Sample, detail: Floats, noise: float, steps: Floats) -> float:
    """How far the notch may be the scene's own: a filter alone leaves the best edges crisper than the rest."""
    power = sample.power
    low, middle, top = (power @ (band / band.sum()).astype(np.float32) for band in (_LOW, _MIDDLE, _FINER == 7))
    crispest = _Spectrum(sample, np.square(middle / (low + 5)) / (detail + 5), noise, steps)
    usual = np.log(np.median((top + 0.02) / (middle + 2)))
    blocks = sample.luma.reshape(-1, SIDE, SIDE)
    jumps = np.maximum(*(np.abs(np.diff(blocks, axis=axis)).max(axis=(1, 2)) for axis in (1, 2)))
    steepest = np.log(np.quantile(jumps / (np.ptp(sample.luma, axis=1) + 10), 0.995) + 1e-3)
    return float(1.04 * crispest.fall(_FINER == 4, _FINER == 5) + 0.5 * usual - 2.04 * steepest - 0.63)


def _kernel(notch: float, steepness: float) -> Kernel:
    """From sharpest to softest: plain sampling, a box-like blur, bicubic, and Gaussians beyond it."""
    if notch < 0.62:
        blur = np.interp(notch, [0, 0.2, 0.45, 0.62], [0.1, 0.2, 0.26, 0.28]) * (notch > 0)
        return Kernel("point", float(blur), float(np.interp(notch, [-0.45, 0, 0.45], [HARMLESS.trust, 0.8, 0.87])))
    if steepness < 0.3:
        blur = np.interp(steepness, [0, 0.3], [0.15, 0.24]) * (steepness > 0)
        return Kernel("bicubic", float(blur), float(np.interp(notch, [0.62, 0.8], [0.75, 0.87])))
    return Kernel("point", float(np.interp(steepness, [0.3, 0.8, 1.3], [0.37, 0.45, 0.53])), 0.87)
