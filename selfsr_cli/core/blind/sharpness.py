"""How an image was reduced, read from the shape of its spectrum near the pixel grid's limit.

Scenes have smoothly falling spectra. An antialiasing filter cuts a notch into that at the highest frequencies,
which plain sampling fills with aliases instead; a blur steepens the whole upper half. A soft lens looks a little
like both, and the more so the smaller the scale, so each score has an allowance for it.

Nothing tells a sharp scene that was averaged over each pixel from a softer one that was sampled at points.
Both get a kernel that lies between the two.

The weights give the best mean gain over Lanczos on tuning images, with each loss counted many times.
What faint texture shows counts only as far as it is intact, and from a photo's usual value.
"""

from math import exp
from typing import NamedTuple

import numpy as np

from selfsr_cli.config.degradation import Resample
from selfsr_cli.core.blind.graphics import has_clean_steps
from selfsr_cli.core.blind.quantisation import Quantisation
from selfsr_cli.core.blind.sample import Sample
from selfsr_cli.core.blind.spectrum import Spectrum, spectra_of

_INTACT = 0.99  # the least of the spectrum that must be so if a blur is to be undone
_LEAST_SCALE = 1.4  # below it, many an original is as soft as a blur would have made it
_STEEPEST_FALL = 5.6  # no usual reduction makes a scene with edges fall further
_BLUR = 0.52  # sigma in input pixels
_MOST_FOR_BLUR = 0.25  # trust: the scene itself may have been that soft, and nothing would show it
_POINT_TO_BOX = [0.1, 0.22, 0.75], [0.12, 0.22, 0.265]  # trusts, and the sigmas in input pixels that go with them


class Kernel(NamedTuple):
    resample: Resample
    blur: float  # Gaussian sigma in input pixels
    trust: float


_HARMLESS = Kernel("point", 0, 0.15)
_SMOOTH_SCENE = Kernel("bicubic", 0, 0.04)  # deblurring it would only raise its contrast


def likely_kernel(sample: Sample, scale: float, noise: float, quantisation: Quantisation | None) -> Kernel:
    """From softest to sharpest: a Gaussian, bicubic, or a box or plain sampling. `noise` is that of luma."""
    if not (spectra := spectra_of(sample, noise, quantisation)):
        return _HARMLESS
    faint, edges = spectra
    if edges.steepest_fall > _STEEPEST_FALL:
        return _SMOOTH_SCENE
    lens = 2 / min(max(scale, 1.5), 4) - 1  # how much more of the original's own softness is left than at x2
    is_intact = faint.intact > _INTACT and not sample.frame.compression  # even a fine codec steepens the spectrum
    is_blurred = is_intact and scale > _LEAST_SCALE and _steepness(faint, edges, lens) > 0
    if (is_blurred or _notch(faint, edges, lens) > 0) and not has_clean_steps(sample):
        if is_blurred:
            return Kernel("point", _BLUR, min(_share(_odds_of_blur(faint, edges, lens)), _MOST_FOR_BLUR))
        return Kernel("bicubic", 0, _share(_odds_of_filter(faint, edges, lens)))
    trust = _share(_odds_of_box(faint, edges, lens))
    return Kernel("point", float(np.interp(trust, *_POINT_TO_BOX)), trust)


def _steepness(faint: Spectrum, edges: Spectrum, lens: float) -> float:
    """Above 0 if the spectrum falls so far that little is left at its tip."""
    fall = 1.3 * (faint.diagonal - faint.tip) + 3.18 * edges.rim_fall - 0.7 * edges.middle_fall
    return fall - 0.56 * edges.tip - 12.91 * lens - 9.26


def _notch(faint: Spectrum, edges: Spectrum, lens: float) -> float:
    """Above 0 if the spectrum bends down at its very end. A separable filter cuts the tip twice."""
    in_texture = 0.71 * faint.rim_fall + 3.44 * faint.tip_fall - 1.74 * faint.diagonal_fall - 0.77
    in_edges = 11.92 * edges.rim_fall + 2.27 * edges.tip_fall
    return faint.intact * in_texture + in_edges + 8.67 * lens - 7.89


def _odds_of_blur(faint: Spectrum, edges: Spectrum, lens: float) -> float:
    """Log odds, as are the next two. A drop at the rim is a filter's, and then the rest is the scene's softness."""
    fall = 1.67 * (faint.diagonal - faint.tip) + edges.middle_fall + 0.55 * edges.corner_fall
    rim = 2.93 * faint.rim_fall + 2.79 * edges.rim_fall
    return fall - rim + 0.13 * edges.stripes - 0.29 * faint.stripes + 2.65 * lens - 4.07


def _odds_of_filter(faint: Spectrum, edges: Spectrum, lens: float) -> float:
    """Texture shows a filter better than edges do. The hedge keeps more of strong edges, so they need less trust."""
    return 0.7 * faint.intact * (faint.tip_fall - 0.8) - 0.28 * edges.tip_fall - 0.22 * edges.rim - 1.39 * lens - 0.55


def _odds_of_box(faint: Spectrum, edges: Spectrum, lens: float) -> float:
    """At a large scale a missing notch means strong aliases; at a small one, only that the original was sharp.

    Level stripes alias into patterns that look real.
    """
    bend = 0.94 * faint.intact * (faint.tip_fall - 0.8) + 0.44 * edges.rim_fall + 0.28 * edges.tip_fall
    strength = 0.08 * edges.rim + 0.17 * edges.tip - 0.08 * faint.diagonal
    return bend - strength + 1.41 * lens - 0.27 * edges.stripes - 0.54 * (faint.intact < 1) + 0.11


def _share(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))
