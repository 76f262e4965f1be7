"""Remove noise and compression artefacts from a tile before it is enlarged."""

import cv2
import numpy as np

from selfsr_cli.core.blind.dct import BAND, SIDE, Floats, with_coefficients
from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.blind.sample import noise_gain
from selfsr_cli.core.blind.shrinkage import shrink
from selfsr_cli.core.frame import Plane, Size

# What is taken for damage, in sigmas of the noise or in quantisation steps. Steps that were only estimated are
# smaller for the same damage than JPEG's, which grow with frequency.
_LUMA_SIGMAS, _CHROMA_SIGMAS = 2.55, 3.1
_JPEG_STEPS, _OTHER_STEPS, _CHROMA_STEPS = 0.35, 0.75, 0.2
# What back-projection then leaves alone. Cleaning leaves nothing of weak noise that would need it.
_TOLERATED_SIGMAS, _WEAK_NOISE = 0.25, 3
_TOLERATED_JPEG_STEPS, _TOLERATED_OTHER_STEPS = 0.14, 0.25

_GUIDE_WINDOW = (5, 5)
_GUIDE_FLOOR = 10  # variance of luma below which it says nothing about colour


def margin(degradation: Degradation) -> int:
    """The pixels on each side of a tile that `clean` needs, and leaves unfit for use."""
    return SIDE if degradation.noise or degradation.quantisation else 0


def clean(planes: list[Plane], origin: Size, degradation: Degradation) -> list[Plane]:
    """Clean [Y], [Y, Cb, Cr] or [C, M, Y, K], whose first pixel lies at `origin` in the image."""
    if not margin(degradation):
        return planes
    noise = degradation.noise * noise_gain(len(planes))
    if len(planes) != 3:
        return [_clean_detail(plane, origin, noise, degradation) for plane in planes]
    luma = _clean_detail(planes[0], origin, noise, degradation)
    return [luma, *_clean_chroma(planes[1:], luma, noise, degradation)]


def _noise_thresholds(sigma: float) -> Floats:
    """Fine detail is rarer than coarse, so a fine coefficient has to stand out more to be believed."""
    return np.asarray(sigma * (1 + 0.03 * (BAND - 6)), np.float32).reshape(SIDE, SIDE)


def _clean_detail(plane: Plane, origin: Size, noise: float, degradation: Degradation) -> Plane:
    thresholds, quantisation = _noise_thresholds(_LUMA_SIGMAS * noise), degradation.quantisation
    if quantisation is None:
        return shrink(plane, thresholds)
    if quantisation.origin is None:
        return shrink(plane, np.hypot(thresholds, _OTHER_STEPS * quantisation.luma))
    # The truth lay within half a step of each of the file's own coefficients, and mostly much nearer.
    thresholds = np.hypot(thresholds, _JPEG_STEPS * quantisation.luma)
    return plane + _clipped(shrink(plane, thresholds) - plane, thresholds, origin, quantisation.origin)


def beyond_tolerance(residual: Plane, origin: Size, degradation: Degradation) -> Plane:
    """The part of back-projection's residual that noise and quantisation cannot account for.

    Leaving the rest alone lets the patches overrule the input where it is unsure, which cleans it further.
    """
    if not margin(degradation):
        return residual
    limits, grid = np.full((SIDE, SIDE), _TOLERATED_SIGMAS * max(degradation.noise - _WEAK_NOISE, 0), np.float32), None
    if quantisation := degradation.quantisation:
        grid = quantisation.origin
        limits = np.hypot(limits, (_TOLERATED_JPEG_STEPS if grid else _TOLERATED_OTHER_STEPS) * quantisation.luma)
    return residual - _clipped(residual, limits, origin, grid or (0, 0))


def _clipped(change: Plane, limits: Floats, origin: Size, grid: Size) -> Plane:
    """`change`, with each coefficient held within its (8, 8) `limits` in the blocks that start at `grid`."""
    height, width = change.shape
    top, left = ((corner - start) % SIDE for corner, start in zip(origin, grid, strict=True))
    blocks = cv2.copyMakeBorder(change, top, -(top + height) % SIDE, left, -(left + width) % SIDE, cv2.BORDER_REFLECT)
    held = with_coefficients(np.asarray(blocks), lambda each, most: np.minimum(np.maximum(each, -most), most), limits)
    return held[top : top + height, left : left + width]


def _clean_chroma(planes: list[Plane], luma: Plane, noise: float, degradation: Degradation) -> list[Plane]:
    thresholds, quantisation = _noise_thresholds(_CHROMA_SIGMAS * noise), degradation.quantisation
    if quantisation is None:
        return [shrink(plane, thresholds) for plane in planes]
    thresholds = np.hypot(thresholds, _CHROMA_STEPS * quantisation.chroma)
    if quantisation.subsampling == (1, 1):
        return [shrink(plane, thresholds) for plane in planes]
    return _guided([_shrink_as_stored(plane, thresholds, quantisation.subsampling) for plane in planes], luma)


def _shrink_as_stored(plane: Plane, thresholds: Floats, subsampling: Size) -> Plane:
    """Work at the size at which the codec cut its blocks, and carry only the change back."""
    height, width = plane.shape
    small = np.asarray(cv2.resize(plane, (width // subsampling[1], height // subsampling[0])), np.float32)
    return plane + np.asarray(cv2.resize(shrink(small, thresholds) - small, (width, height)), np.float32)


def _guided(planes: list[Plane], luma: Plane) -> list[Plane]:
    """Give subsampled colour the fine detail of a local linear fit to luma: a guided filter."""

    def mean(plane: Plane) -> Plane:
        return np.asarray(cv2.blur(plane, _GUIDE_WINDOW), np.float32)

    mean_luma = mean(luma)
    variance = mean(luma * luma) - mean_luma * mean_luma + _GUIDE_FLOOR

    def guided(plane: Plane) -> Plane:
        mean_plane = mean(plane)
        slope = (mean(luma * plane) - mean_luma * mean_plane) / variance
        fit = mean(slope) * luma + mean(mean_plane - slope * mean_luma)
        return fit + np.asarray(cv2.GaussianBlur(plane - fit, (3, 3), 0), np.float32)

    return [guided(plane) for plane in planes]
