"""The forward model (eq. 1 of both papers) as a linear operator D, with its adjoint and its regularised inverse.

    low = D high = resample(gaussian(high))

It is separable, so D and its adjoint are one banded matrix for each axis.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from selfsr_cli.core.degradation.inverse import Terms, filtered, regularised_inverse
from selfsr_cli.core.degradation.kernels import Banded, Kernel, banded
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.degradation.resample import apply
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.grid import Axis, Grid
from selfsr_cli.core.simd.lanes import Array

_LONGEST_STEP = 1.3  # times the residual; at 2, back-projection no longer converges
_ERROR_WIDTH = 0.3  # sigma in pixels of the coarse grid over which the method's errors are alike
_PHASES = 100  # a ratio with two decimals meets every phase within this many pixels


@dataclass(frozen=True)
class ForwardOperator:
    high: Grid
    low: Grid
    kernel: Kernel  # its blur is in pixels of `high`
    penalty: float = Degradation().penalty

    @classmethod
    def of(cls, degradation: Degradation, scale: float, high: Grid, low: Grid, ratio: float) -> "ForwardOperator":
        """The part of a degradation by `scale` that lies between two grids `ratio` apart.

        Variances add, and every level is as sharp in its own pixels as the result is. Hence the share of the blur.
        """
        kernel = Kernel(degradation.resample, degradation.blur, degradation.aliasing)
        if ratio != scale:
            share = math.sqrt((ratio**2 - 1) / (scale**2 - 1))
            kernel = _without_box(kernel._replace(blur=share * kernel.blur), (ratio**2 - 1) / 12)
        return cls(high, low, kernel, degradation.penalty)

    def forward(self, high: Plane) -> Plane:
        """D high"""
        return apply(high, *(banded(*axes, self.kernel) for axes in zip(self.high, self.low, strict=True)))

    def adjoint(self, low: Plane) -> Plane:
        """D.T low, times the ratio of the pixels' areas so that a constant keeps its level."""
        return apply(low, *(_adjoint(*axes, self.kernel) for axes in zip(self.high, self.low, strict=True)))

    def gradient_step(self, low: Plane) -> Plane:
        """A step of gradient descent: `adjoint`, shortened where a very narrow kernel would make it diverge."""
        gain = 1.0
        for fine, coarse in zip(self.high, self.low, strict=True):
            weights = banded(fine, coarse, self.kernel).weights
            gain *= coarse.pitch / fine.pitch * float(np.square(weights).sum(1).mean())
        return self.adjoint(low) * np.float32(min(1, _LONGEST_STEP / gain))

    def inverse(self, low: Plane, width: float = _ERROR_WIDTH) -> Plane:
        """The likeliest plane that reduces to `low`: C D.T (D C D.T + penalty)^-1 low, a Wiener filter.

        Its covariance C is a Gaussian of `width` pixels of `low`. One call does the work of many back-projections.
        """
        down, across = (round(small.pitch / large.pitch, 2) for large, small in zip(self.high, self.low, strict=True))
        smooth = _without_box(self.kernel._replace(blur=math.hypot(self.kernel.blur, width * down)), down**2 / 12)
        sharpened = filtered(low, _inverse_filter(down, across, self.kernel, smooth, self.penalty))
        return apply(sharpened, *(_interpolation(*axes, smooth) for axes in zip(self.high, self.low, strict=True)))


def _without_box(kernel: Kernel, variance: float) -> Kernel:
    """A box that straddles pixels blurs twice, and its adjoint paints blocks. A Gaussian of its variance stands in."""
    if kernel.resample != "area":
        return kernel
    return Kernel("point", math.sqrt(kernel.blur**2 + (1 - kernel.aliasing) * variance))


@lru_cache(512)
def _adjoint(high: Axis, low: Axis, kernel: Kernel) -> Banded:
    starts, weights = banded(high, low, kernel).transposed(high.count)
    return Banded(starts, weights * np.float32(low.pitch / high.pitch))


@lru_cache(512)
def _interpolation(high: Axis, low: Axis, kernel: Kernel) -> Banded:
    """The adjoint with rows that sum to 1, or a narrow kernel would print the coarse grid on flat areas."""
    starts, weights = banded(high, low, kernel).transposed(high.count)
    return Banded(starts, weights / weights.sum(1, keepdims=True))


@lru_cache(512)
def _inverse_filter(down: float, across: float, kernel: Kernel, smooth: Kernel, penalty: float) -> Terms:
    reach = 10 + math.ceil(10 * kernel.blur / min(down, across))
    rows, columns = (_round_trip(ratio, kernel, smooth, reach) for ratio in (down, across))
    return regularised_inverse(rows, columns, penalty)


@lru_cache(512)
def _round_trip(ratio: float, kernel: Kernel, smooth: Kernel, reach: int) -> Array:
    """The gains of interpolating by `smooth` and reducing by `kernel`, taken as the same at every pixel.

    Between grids of nearly the same pitch they are far from the same: the finest detail is kept where their pixels
    coincide, and lost between. The inverse must not amplify much where it is kept.
    """
    low = Axis(_PHASES + 2 * reach)
    high, middle = Axis(round(low.count * ratio), 1 / ratio), Axis(_PHASES, 1, reach)
    trips = banded(high, middle, kernel).dense(high.count) @ _interpolation(high, low, smooth).dense(low.count)
    rows = np.arange(_PHASES)[:, None]
    spectra = np.fft.rfft(trips[rows, rows + np.arange(2 * reach + 1)])
    return np.asarray(np.maximum(np.abs(spectra.mean(0)), np.abs(spectra).max(0) / math.sqrt(_LONGEST_STEP)))
