"""How an image was reduced, read from the shape of its spectrum near the pixel grid's limit.

Scenes have smoothly falling spectra. An antialiasing filter cuts a notch into that at the highest frequencies,
which plain sampling fills with aliases instead; a blur steepens the whole upper half. A soft lens looks a little
like both, and the more so the smaller the scale, so each measure has an allowance for it.

Nothing tells a sharp scene that was averaged over each pixel from a softer one that was sampled at points.
Both get one kernel, which lies between the two.

The weights give the best mean gain over Lanczos on tuning images, with each loss counted many times.
"""

from math import exp
from typing import NamedTuple

import numpy as np

from selfsr_cli.config.degradation import Resample
from selfsr_cli.core.blind.dct import ACROSS, BAND, DOWN, SIDE
from selfsr_cli.core.blind.graphics import has_clean_steps
from selfsr_cli.core.blind.quantisation import Quantisation
from selfsr_cli.core.blind.sample import Sample
from selfsr_cli.core.blind.spectrum import ROUNDING, Band, Spectrum

_HIGHER, _LOWER = np.maximum(DOWN, ACROSS), np.minimum(DOWN, ACROSS)
_RINGS = np.equal.outer(np.arange(SIDE), _HIGHER)  # by the higher of the two frequency numbers


def _square(first: int, last: int) -> Band:
    """The coefficients whose two frequency numbers both lie in this range."""
    return (first <= _LOWER) & (last >= _HIGHER)


_DIAGONAL, _TIP, _AXES = _square(3, 5), BAND >= 13, (_HIGHER > 5) & (_LOWER < 2)
_DETAIL = ((DOWN**2 + ACROSS**2) / (DOWN**2 + ACROSS**2).sum()).astype(np.float32)
_FEWEST_BLOCKS = 40  # with detail; fewer give no steady spectrum
_INTACT = 0.01  # the most of the spectrum that may be erased if a blur is to be undone: codecs steepen it too
_LEAST_SCALE = 1.4  # below it, many an original is as soft as a blur would have made it
_BLURS = [1.2, 1.7], [0.42, 0.52]  # steepnesses, and the sigmas in input pixels that they stand for
_STEEPEST_FALL = 5.6  # over three rings; no usual reduction makes a scene with edges fall further


class Kernel(NamedTuple):
    resample: Resample
    blur: float  # Gaussian sigma in input pixels
    trust: float


_HARMLESS = Kernel("point", 0, 0.15)
_SMOOTH_SCENE = Kernel("bicubic", 0, 0.06)  # deblurring it would only raise its contrast
_BOX_OR_POINT = 0.22  # sigma in input pixels


def likely_kernel(sample: Sample, scale: float, noise: float, quantisation: Quantisation | None) -> Kernel:
    """From sharpest to softest: a box or plain sampling, bicubic, or a Gaussian. `noise` is that of luma."""
    steps = quantisation.luma.ravel() if quantisation else np.zeros(SIDE * SIDE, np.float32)
    detail = sample.power @ _DETAIL
    if np.count_nonzero(detail > 2 * ROUNDING) < _FEWEST_BLOCKS:
        return _HARMLESS
    # In `quiet` faint texture prevails, whose own spectrum is nearly level. In `strong` the edges in focus do.
    lost = np.float32(2 + noise**2 + np.square(steps[_HIGHER >= 5]).mean() / 7)
    quiet = Spectrum(sample, np.sqrt(detail) / np.square(detail + lost), noise, steps)
    strong = Spectrum(sample, np.ones_like(detail), noise, steps)
    if max(strong.fall(_RINGS[ring], _RINGS[ring + 3]) for ring in range(1, 5)) > _STEEPEST_FALL:
        return _SMOOTH_SCENE
    erased = quiet.doubt(_DIAGONAL)
    lens = 2 / min(max(scale, 1.5), 3) - 1  # how much more of the original's own softness is left than at x2
    notch, steepness = _notch(quiet, strong, erased, lens), _steepness(quiet, strong, erased, lens)

    # The softer the input, the more it is that Lanczos leaves undone, and the less there is to fear from aliases.
    log_odds = 0.27 * steepness - 0.6
    is_blurred = steepness > 0 and erased < _INTACT and scale > _LEAST_SCALE
    if (is_blurred or notch > 0) and has_clean_steps(sample):
        return Kernel("area", 0, _share(log_odds))
    if is_blurred:
        return Kernel("point", float(np.interp(steepness, *_BLURS)), _share(0.98 * steepness - 1.55))
    if notch > 0:
        return Kernel("bicubic", 0, _share(log_odds))
    # At a large scale a missing notch means strong aliases; at a small one, only that the original was sharp.
    log_odds += 1.1 - 0.7 * notch * lens
    stripes = max(quiet.fall(_AXES, _DIAGONAL) + 0.33, 0)  # level ones alias into patterns that look real
    return Kernel("point", _BOX_OR_POINT, _share(log_odds - 0.5 * stripes))


def _notch(quiet: Spectrum, strong: Spectrum, erased: float, lens: float) -> float:
    """Above 0 if the spectrum bends down at its very end. A separable filter cuts the corner twice."""
    bend = 2.45 * quiet.fall(_square(5, 6), _TIP) - 0.86 * quiet.fall(_square(2, 3), _square(4, 5)) - 0.63
    return (1 - erased) * bend + 2.15 * _rim(strong) + 1.61 * _corner(strong) + 2.9 * lens - 4.24


def _steepness(quiet: Spectrum, strong: Spectrum, erased: float, lens: float) -> float:
    """Above 0 if it falls all the way, and not just at the rim, where the drop is a filter's and not a blur's."""
    tip = (1 - erased) * (quiet.fall(_DIAGONAL, _TIP) - 2.37)
    fall = 1.69 * strong.fall(_RINGS[2], _RINGS[4]) + 0.47 * _corner(strong) + 1.85 * tip
    return fall - 3.3 * _rim(strong) - 2.65 * lens - 3.9


def _rim(spectrum: Spectrum) -> float:
    return spectrum.fall(_RINGS[6], _RINGS[7])


def _corner(spectrum: Spectrum) -> float:
    return spectrum.fall(_square(3, 4), _square(5, 7))


def _share(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))
