"""The degradation model as a linear operator D, with its adjoint and its approximate inverse.

    low = D high = resample(gaussian(high))

It is separable, so everything here is one banded matrix or one short filter for each axis.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from selfsr_cli.config.degradation import Resample
from selfsr_cli.core.bands import Band, band
from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.grid import Axis, Grid
from selfsr_cli.core.lanes import Array
from selfsr_cli.core.resample import apply, blend, resample

_LONGEST_STEP = 1.3  # times the residual; at 2, back-projection no longer converges
_BLOCK_BLUR = 0.25  # in pixels of the coarse grid
_LEAST_BLOCK = 1.5  # scale; smaller blocks differ so much from pixel to pixel that repeated corrections diverge
_SLACK = 0.004  # keeps the rounding of an 8-bit input from being amplified where a blur left nothing


@dataclass(frozen=True)
class Reduction:
    high: Grid
    low: Grid
    kind: Resample
    blur: float  # in pixels of `high`
    spreads_blocks: bool = False

    @classmethod
    def of(cls, degradation: Degradation, scale: float, high: Grid, low: Grid, ratio: float) -> "Reduction":
        """The part of a degradation by `scale` that lies between two grids `ratio` apart.

        Variances add, and every level is as sharp in its own pixels as the result is. Hence the share of the blur.
        """
        kind, variance = degradation.resample, degradation.blur**2
        if ratio != scale:
            variance *= (ratio**2 - 1) / (scale**2 - 1)
            if kind == "area":  # a box that straddles pixels blurs twice, so a Gaussian of its variance stands in
                kind, variance = "point", variance + (ratio**2 - 1) / 12
        return cls(high, low, kind, math.sqrt(variance), degradation.aliases(scale) and scale >= _LEAST_BLOCK)

    def reduce(self, high: Plane) -> Plane:
        """D high"""
        return apply(high, *(band(*axes, self.kind, self.blur) for axes in zip(self.high, self.low, strict=True)))

    def spread(self, low: Plane) -> Plane:
        """D.T low, times the ratio of the pixels' areas so that a constant keeps its level."""
        return apply(low, *(_spreading(*axes, self.kind, self.blur) for axes in zip(self.high, self.low, strict=True)))

    def descend(self, low: Plane) -> Plane:
        """A step of gradient descent: `spread`, shortened where a very narrow kernel would make it diverge."""
        gain = 1.0
        for fine, coarse in zip(self.high, self.low, strict=True):
            weights = band(fine, coarse, self.kind, self.blur).weights
            gain *= coarse.pitch / fine.pitch * float(np.square(weights).sum(1).mean())
        return self.spread(low) * np.float32(min(1, _LONGEST_STEP / gain))

    def invert(self, low: Plane) -> Plane:
        """The least that reduces to `low`: D.T (D D.T + slack)^-1 low. It does the work of many back-projections.

        The adjoints of point and area sampling are spikes and blocks, so the cubic's stands in for them. A residual
        that is mostly aliases comes from fine detail, which a softened block gives back better.
        """
        smooth = replace(self, kind="bicubic") if self.kind in ("point", "area") else self
        if self.spreads_blocks:
            smooth = replace(self, kind="area", blur=round(_BLOCK_BLUR * self.low[0].pitch / self.high[0].pitch, 2))
        return smooth.spread(self._sharpen(low, smooth.kind, smooth.blur))

    def interpolate(self, low: Plane, share: float) -> Plane:
        """Lanczos interpolation, with a `share` of the sharpening that makes it reduce to `low`."""
        return resample(blend(low, self._sharpen(low, "lanczos", 0), share), self.low, self.high, "lanczos")

    def _sharpen(self, low: Plane, next_kind: Resample, next_blur: float) -> Plane:
        ratios = (round(small.pitch / large.pitch, 2) for large, small in zip(self.high, self.low, strict=True))
        down, across = (_inverse_filter(r, self.kind, self.blur, next_kind, next_blur) for r in ratios)
        return cv2.sepFilter2D(low, -1, across, down, borderType=cv2.BORDER_REFLECT)  # type: ignore[return-value]


@lru_cache(512)
def _spreading(high: Axis, low: Axis, kind: Resample, blur: float) -> Band:
    starts, weights = band(high, low, kind, blur).adjoint(high.count)
    return Band(starts, weights * np.float32(low.pitch / high.pitch))


@lru_cache(512)
def _inverse_filter(ratio: float, kind: Resample, blur: float, up_kind: Resample, up_blur: float) -> Array:
    """The filter that undoes spreading by one kernel and reducing by another, taken as the same at every pixel.

    Between grids of nearly the same pitch the round trip is far from the same: it keeps the finest detail where
    their pixels coincide, and loses it between. The filter must not amplify much where it is kept.
    """
    reach, count = 12, 148  # a ratio with two decimals meets every phase within 100 pixels
    low, high = Axis(count), Axis(round(count * ratio), 1 / ratio)
    round_trip = band(high, low, kind, blur).dense(high.count) @ band(high, low, up_kind, up_blur).dense(high.count).T
    middle = np.arange(2 * reach, count - 2 * reach)[:, None]
    responses = round_trip[middle, middle + np.arange(-reach, reach + 1)]
    spectra = np.fft.rfft(responses / responses.sum(1).mean())
    gains = np.maximum(np.abs(spectra.mean(0)), np.abs(spectra).max(0) / math.sqrt(_LONGEST_STEP))  # on each axis
    taps = np.fft.fftshift(np.fft.irfft((1 + _SLACK) / (gains + _SLACK), 2 * reach + 1))
    trim = int(np.argmax(np.abs(taps) > 5e-4))
    taps = taps[trim : len(taps) - trim]
    return np.asarray(taps / taps.sum(), np.float32)
