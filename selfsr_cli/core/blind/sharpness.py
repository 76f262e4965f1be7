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
_ANTIALIASED = 0.43  # the notch from which bicubic is assumed
_STEEPEST_LENS = [1, 1.5, 2, 3, 5], [10, 6.1, 4.55, 3.75, 3.4]  # scales, and the steepness that is no sign of blur
_STEEPEST_BLUR = 1.25  # beyond that; no usual reduction makes a spectrum steeper


class Kernel(NamedTuple):
    resample: Resample
    blur: float  # Gaussian sigma in input pixels
    trust: float


_HARMLESS = Kernel("point", 0, 0.38)
_SMOOTH_SCENE = Kernel("bicubic", 0, 0.38)  # deblurring it would only raise its contrast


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
    softness = _own_softness(sample, strong, lens)
    notch = 0.81 * depth - 0.18 * lens - 1.05
    notch += erased * (_notch_at_the_rim(typical, lens) - notch)
    excess = _steepness(typical, strong) - np.interp(scale, *_STEEPEST_LENS)
    if notch >= _ANTIALIASED and excess > _STEEPEST_BLUR:
        return _SMOOTH_SCENE
    if notch >= _ANTIALIASED and excess > 0:
        blur, trust = np.interp(excess, [0, 0.5, 1], [0.4, 0.5, 0.53]), np.interp(excess, [0, 0.5], [0.75, 0.92])
        return Kernel("point", float(blur), float(trust))

    softness *= 1 - erased
    notch -= softness
    if notch >= _ANTIALIASED:
        return Kernel("bicubic", 0, float(np.interp(notch - _ANTIALIASED, [0, 0.25], [0.8, 0.95])))
    blur = np.interp(notch, [-0.25, -0.1, _ANTIALIASED], [0.12, 0.16, 0.23]) * (notch > -0.25)
    # Noise and artefacts are errors of Lanczos too, so there is more to gain by the method and less to lose.
    trust = np.interp(notch, [-0.45, 0, _ANTIALIASED], [_HARMLESS.trust, 0.66, 0.83]) - 0.27 * softness + 0.12 * erased
    return Kernel("point", float(blur), max(float(trust), _HARMLESS.trust))


def _steepness(typical: Spectrum, strong: Spectrum) -> float:
    """The fall towards the corner, less the last drop at the rim, which is a filter's and not a blur's."""
    fall = 1.05 * strong.fall(_DIAGONAL & (_HIGHER < 5), _CORNER) + 0.45 * typical.fall(_DIAGONAL, _TIP)
    return fall - 0.5 * typical.fall(_HIGHER == 5, _HIGHER == 7) - strong.doubt(_CORNER, 0.5)


def _notch_at_the_rim(typical: Spectrum, lens: float) -> float:
    """A less certain measure, for when noise or a codec has erased the corner. Without evidence it says bicubic."""
    stripes = typical.fall(_AXES, _DIAGONAL)  # level stripes and grids notch the rim even when they alias
    notch = 1.9 * typical.fall(_HIGHER == 5, _HIGHER == 7) - 0.32 * stripes - 1.05 * lens - 0.67
    return notch + typical.doubt(_HIGHER == 5, 0.2) * (1.07 - notch)


def _own_softness(sample: Sample, strong: Spectrum, lens: float) -> float:
    """How much of the notch may be the original's own: a picture full of detail, and not one crisp edge in it."""
    bands = np.array([_HIGHER == 1, (_HIGHER == 2) | (_HIGHER == 3)], np.float32)
    coarse, finer = bands / bands.sum(axis=1, keepdims=True) @ sample.power.T
    detail = np.log(_quantile((finer + 0.02) / (coarse + 50), 0.5))
    blocks = np.ascontiguousarray(sample.luma.T).reshape(SIDE, SIDE, -1)
    jumps = np.maximum(*(np.abs(np.diff(blocks, axis=axis)).max(axis=(0, 1)) for axis in (0, 1)))
    crispest = np.log(_quantile(jumps / (np.ptp(blocks, axis=(0, 1)) + 10), 0.995) + 1e-3)
    return max(float(0.24 * detail - 1.63 * crispest + 0.28 * strong.fall(_DIAGONAL, _TIP) + 0.71 * lens - 1.08), 0)


def _quantile(values: Floats, share: float) -> float:
    return float(np.sort(values)[int(share * len(values))])  # NumPy's own would import its masked arrays
