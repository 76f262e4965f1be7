"""Chroma, enlarged with luma as its guide."""

import cv2
import numpy as np

from selfsr_cli.core.degradation.operator import ForwardOperator
from selfsr_cli.core.frame import Plane, Size

_SMOOTHNESS = 0.6  # sigma in input pixels over which chroma is expected to be alike
# These are sigmas in chroma samples, which a codec may have made larger than pixels.
_DETAIL, _WINDOW = 1.0, 1.4  # of what the slope is fitted to, and of its neighbourhood
_SUBSAMPLING, _BLOCKINESS = 0.5, 0.28  # the blur that subsampling leaves, and more that hides its steps
_FLOOR = 2  # power of luma's detail below which it says nothing about colour


class Guide:
    """Luma shows what interpolation misses. Chroma misses the same, times the local slope of its detail on luma's."""

    def __init__(self, low: Plane, high: Plane, operator: ForwardOperator, subsampling: Size) -> None:
        self._operator, self._subsampling = operator, subsampling
        like_chroma = self._blurred(low, _SUBSAMPLING) if subsampling != (1, 1) else low
        self._missed = high - self._interpolated(like_chroma)
        self._detail = like_chroma - self._blurred(like_chroma, _DETAIL)
        self._power = self._blurred(self._detail * self._detail, _WINDOW) + np.float32(_FLOOR)

    def enlarge(self, chroma: Plane) -> Plane:
        slope = self._blurred((chroma - self._blurred(chroma, _DETAIL)) * self._detail, _WINDOW) / self._power
        slopes = cv2.resize(slope, self._missed.shape[::-1])
        return np.asarray(cv2.accumulateProduct(slopes, self._missed, self._interpolated(chroma)), np.float32)

    def _interpolated(self, plane: Plane) -> Plane:
        smooth = self._blurred(plane, _BLOCKINESS) if self._subsampling != (1, 1) else plane
        return self._operator.inverse(smooth, _SMOOTHNESS)

    def _blurred(self, plane: Plane, sigma: float) -> Plane:
        down, across = (sigma * side for side in self._subsampling)
        size = 2 * round(2.2 * across) + 1, 2 * round(2.2 * down) + 1
        return np.asarray(cv2.GaussianBlur(plane, size, across, None, down, cv2.BORDER_REFLECT), np.float32)
