"""The mean power at each frequency of a sample's blocks."""

import numpy as np
from numpy.typing import NDArray

from selfsr_cli.core.blind.dct import SIDE, Floats
from selfsr_cli.core.blind.sample import Sample

Band = NDArray[np.bool_]  # marks some of a block's 64 coefficients

ROUNDING = 0.04  # variance that 8 bits add to luma


class Spectrum:
    """Blocks count by `weights`. Noise is taken out, and a little is put back for what `steps` rounded away."""

    def __init__(self, sample: Sample, weights: Floats, noise: float, steps: Floats) -> None:
        self.noise, self.steps = noise, steps
        power = (weights @ sample.power / (weights.sum() + 1e-30)).reshape(SIDE, SIDE)
        floor = noise**2 + ROUNDING
        self.levels = np.log(np.maximum((power + power.T).ravel() / 2 - floor, floor / 4) + np.square(steps) / 200)

    def fall(self, coarse: Band, fine: Band) -> float:
        """The log of the ratio of two bands' power."""
        return float(self.levels[coarse].mean() - self.levels[fine].mean())

    def doubt(self, band: Band) -> float:
        """From 0 where the band stands well above noise and quantisation, to 1 where it is lost in them."""
        disturbance = 3 * (self.noise**2 + np.square(self.steps[band]).mean() / 12)
        return float(disturbance / (disturbance + np.exp(self.levels[band].mean())))
