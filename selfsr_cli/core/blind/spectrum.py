"""The shape of an image's spectrum, as a few numbers. All are logs of power, or of ratios of it."""

import numpy as np
from numpy.typing import NDArray

from selfsr_cli.core.blind.dct import ACROSS, BAND, DOWN, SIDE, Floats
from selfsr_cli.core.blind.quantisation import Quantisation
from selfsr_cli.core.blind.sample import Sample

Band = NDArray[np.bool_]  # marks some of a block's 64 coefficients

_HIGHER, _LOWER = np.maximum(DOWN, ACROSS), np.minimum(DOWN, ACROSS)
_RINGS = np.equal.outer(np.arange(SIDE), _HIGHER)  # by the higher of the two frequency numbers
_DETAIL = ((DOWN**2 + ACROSS**2) / (DOWN**2 + ACROSS**2).sum()).astype(np.float32)
_ROUNDING = 0.04  # variance that 8 bits add to luma
_FEWEST_BLOCKS = 40  # with detail; fewer give no steady spectrum


def _square(first: int, last: int) -> Band:
    """The coefficients whose two frequency numbers both lie in this range."""
    return (first <= _LOWER) & (last >= _HIGHER)


_DIAGONAL, _TIP, _AXES = _square(3, 5), BAND >= 13, (_HIGHER > 5) & (_LOWER < 2)


class Spectrum:
    """Blocks count by `weights`. Noise is taken out, and a little is put back for what `steps` rounded away.

    The falls run from coarser frequencies to finer ones. The rim and the tip are the finest that the pixels can hold:
    along either axis, and along both at once.
    """

    def __init__(self, sample: Sample, weights: Floats, noise: float, steps: Floats) -> None:
        power = (weights @ sample.power / (weights.sum() + 1e-30)).reshape(SIDE, SIDE)
        floor = noise**2 + _ROUNDING
        levels = np.log(np.maximum((power + power.T).ravel() / 2 - floor, floor / 4) + np.square(steps) / 200)

        def level(band: Band) -> float:
            return float(levels[band].mean())

        rings = [level(ring) for ring in _RINGS]
        self.diagonal, self.rim, self.tip = level(_DIAGONAL), rings[7], level(_TIP)
        self.middle_fall = rings[2] - rings[4]
        self.steepest_fall = max(rings[ring] - rings[ring + 3] for ring in range(1, 5))
        self.diagonal_fall = level(_square(2, 3)) - level(_square(4, 5))
        self.corner_fall = level(_square(3, 4)) - level(_square(5, 7))
        self.rim_fall, self.tip_fall = rings[6] - self.rim, level(_square(5, 6)) - self.tip
        self.stripes = level(_AXES) - self.diagonal  # level or upright ones

        disturbance = 3 * (noise**2 + float(np.square(steps[_DIAGONAL]).mean()) / 12)
        self.intact = float(1 / (1 + disturbance / np.exp(self.diagonal)))  # 0 if lost in noise and quantisation


def spectra_of(sample: Sample, noise: float, quantisation: Quantisation | None) -> tuple[Spectrum, Spectrum] | None:
    """That of faint texture, which by itself is nearly level, and that of the edges in focus; if there is detail."""
    steps = quantisation.luma.ravel() if quantisation else np.zeros(SIDE * SIDE, np.float32)
    detail = sample.power @ _DETAIL
    if np.count_nonzero(detail > 2 * _ROUNDING) < _FEWEST_BLOCKS:
        return None
    lost = np.float32(2 + noise**2 + np.square(steps[_HIGHER >= 5]).mean() / 7)
    faint = Spectrum(sample, np.sqrt(detail) / np.square(detail + lost), noise, steps)
    return faint, Spectrum(sample, np.ones_like(detail), noise, steps)
