"""How an image was reduced, read from the shape of its spectrum near the pixel grid's limit.

Scenes have smoothly falling spectra. An antialiasing filter cuts a notch into that at the highest frequencies,
which plain sampling fills with aliases instead; a blur steepens the whole upper half. A soft lens looks a little
like both, and the more so the smaller the scale. So each measure has an allowance for it, and every answer leans
to the sharp side: too little blur costs only sharpness, too much gives halos.

The weights and thresholds give the best mean gain over Lanczos on tuning images, with each loss counted many times.
"""

from typing import NamedTuple

import numpy as np

from selfsr_cli.config.degradation import Resample
from selfsr_cli.core.blind.dct import ACROSS, BAND, DOWN, SIDE, Floats
from selfsr_cli.core.blind.quantisation import Quantisation
from selfsr_cli.core.blind.sample import Sample
from selfsr_cli.core.blind.spectrum import ROUNDING, Spectrum

# Bands of a block's coefficients, by the higher and the lower of their two frequency numbers.
_HIGHER, _LOWER = np.maximum(DOWN, ACROSS), np.minimum(DOWN, ACROSS)
_AXES = (_HIGHER > 5) & (_LOWER < 2)
_DIAGONAL = (_HIGHER <= 5) & (_LOWER >= 3)
_CORNER, _TIP = _LOWER >= 5, BAND >= 13

_DETAIL = ((DOWN**2 + ACROSS**2) / (DOWN**2 + ACROSS**2).sum()).astype(np.float32)
_FEWEST_BLOCKS = 40  # with detail; fewer give no steady spectrum
_ANTIALIASED = 0.7  # the notch from which bicubic is assumed


class Kernel(NamedTuple):
    resample: Resample
    blur: float  # Gaussian sigma in input pixels
    trust: float


_HARMLESS = Kernel("point", 0, 0.55)


def likely_kernel(sample: Sample, scale: float, noise: float, quantisation: Quantisation | None) -> Kernel:
    """From sharpest to softest: plain sampling, a box-like blur, bicubic, or a Gaussian. `noise` is that of luma."""
    steps = quantisation.luma.ravel() if quantisation else np.zeros(SIDE * SIDE, np.float32)
    detail = sample.power @ _DETAIL
    if np.count_nonzero(detail > 2 * ROUNDING) < _FEWEST_BLOCKS:
        return _HARMLESS
    # In `typical` all blocks count alike, unless their detail is lost. In `strong` the edges in focus prevail.
    lost = 2 + noise**2 + np.square(steps[_HIGHER >= 5]).mean() / 7
    typical = Spectrum(sample, 1 / (detail + np.float32(lost)), noise, steps)
    strong = Spectrum(sample, np.ones_like(detail), noise, steps)
    lens = max(2 / scale, 0.4)  # how much of the original's own softness is left, relative to x2

    # A separable filter cuts the corner of the spectrum twice, so the notch is clearest there.
    depth, erased = typical.fall(_DIAGONAL, _TIP), typical.doubt(_DIAGONAL, 3)
    softness = max(_own_softness(sample, detail, noise, steps) + 0.6 * lens, 0)
    notch = (1 - erased) * (0.64 * depth - 0.72 - 0.88 * softness) + erased * _notch_at_the_rim(typical, lens)
    if notch < _ANTIALIASED:
        blur = np.interp(notch, [-0.25, -0.1, 0.28, 0.4], [0.12, 0.17, 0.22, 0.29]) * (notch > -0.25)
        trust = np.interp(notch, [-0.5, 0, 0.3], [0.62, 0.73, 0.87]) - 0.1 * (1 - erased) * softness
        return Kernel("point", float(blur), max(float(trust), _HARMLESS.trust))

    steepness = 1.05 * strong.fall(_DIAGONAL & (_HIGHER < 5), _CORNER) + 0.45 * depth - strong.doubt(_CORNER, 0.5)
    excess = steepness - np.interp(scale, [1, 1.5, 2, 3, 5], [10, 7.2, 5.4, 4.9, 4.5])  # beyond any usual lens
    if excess < 0:
        return Kernel("bicubic", 0, 0.9)
    blur = np.interp(excess, [0, 0.5, 1], [0.4, 0.5, 0.53])
    return Kernel("point", float(blur), float(np.interp(excess, [0, 0.5], [0.75, 0.92])))


def _notch_at_the_rim(typical: Spectrum, lens: float) -> float:
    """A less certain measure, for when noise or a codec has erased the corner. Without evidence it says bicubic."""
    stripes = typical.fall(_AXES, _DIAGONAL)  # level stripes and grids notch the rim even when they alias
    notch = 1.9 * typical.fall(_HIGHER == 5, _HIGHER == 7) - 0.32 * stripes - 1.05 * lens - 0.67
    return notch + typical.doubt(_HIGHER == 5, 0.2) * (1.07 - notch)


def _own_softness(sample: Sample, detail: Floats, noise: float, steps: Floats) -> float:
    """How far the notch may be the scene's own: a filter alone leaves the best edges crisper than the rest."""
    bands = np.array([_HIGHER // 2 == 1, _HIGHER // 2 == 2, _HIGHER == 7], np.float32)
    low, middle, top = bands / bands.sum(axis=1, keepdims=True) @ sample.power.T
    crispest = Spectrum(sample, np.square(middle / (low + 5)) / (detail + 5), noise, steps)
    usual = np.log(_quantile((top + 0.02) / (middle + 2), 0.5))
    blocks = np.ascontiguousarray(sample.luma.T).reshape(SIDE, SIDE, -1)
    jumps = np.maximum(*(np.abs(np.diff(blocks, axis=axis)).max(axis=(0, 1)) for axis in (0, 1)))
    steepest = np.log(_quantile(jumps / (np.ptp(blocks, axis=(0, 1)) + 10), 0.995) + 1e-3)
    return float(1.04 * crispest.fall(_HIGHER == 4, _HIGHER == 5) + 0.5 * usual - 2.04 * steepest - 0.63)


def _quantile(values: Floats, share: float) -> float:
    return float(np.sort(values)[int(share * len(values))])  # NumPy's own would import its masked arrays
