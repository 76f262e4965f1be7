"""Pixels of any depth as float planes on 0..255, and back."""

from typing import cast

import cv2
import numpy as np

from selfsr_cli.core.frame import Frame, Pixels, Plane
from selfsr_cli.core.lanes import Array

# JPEG's full-range matrix, with chroma centred on 0.
_TO_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])
_FAINT = 16  # below this alpha, on 0..255, a pixel's colour is mostly rounding


class Colour:
    """Planes are [Y], [Y, Cb, Cr] or [C, M, Y, K], and then alpha if the frame has it."""

    def __init__(self, frame: Frame) -> None:
        black, white = frame.levels
        count = frame.colours
        self.alpha, self.dtype = frame.alpha, frame.pixels.dtype
        self.is_bounded = self.dtype.kind != "f"
        self._floor = np.array((black,) * count + (0,) * frame.alpha)
        self._ceiling = (white,) * count + (frame.opaque,) * frame.alpha
        self._range = np.subtract(self._ceiling, self._floor)
        # Floats are brought to 0..1 apart from this matrix: OpenCV takes one with tiny entries for a diagonal one.
        self._forward = np.diag(255 / (self._range if self.is_bounded else np.ones(len(self._range))))
        if count == 3:
            self._forward[:3, :3] = _TO_YCBCR * self._forward[0, 0]
        self._backward = np.linalg.inv(self._forward)

    def split(self, pixels: Pixels) -> list[Plane]:
        values = pixels.astype(np.float32)
        if self.alpha:
            values[pixels[..., -1] == 0] = self._floor  # hidden colour may hold anything
        if not self.is_bounded:
            values = ((values - self._floor) / self._range).astype(np.float32)
        planes = cast(list[Plane], list(cv2.split(cv2.transform(values, self._forward))))
        return [*_fill_hidden(planes[:-1], planes[-1]), planes[-1]] if self.alpha else planes

    def merge(self, planes: list[Plane]) -> Pixels:
        merged = cv2.transform(cv2.merge(planes), self._backward)
        if self.dtype == np.uint8 and len(planes) <= 4:  # OpenCV rounds and saturates in one pass
            flat = merged.reshape(len(merged), -1)
            return cv2.addWeighted(flat, 1, flat, 0, 0, dtype=cv2.CV_8U).reshape(*merged.shape[:2], -1)
        values = np.atleast_3d(merged)
        if self.is_bounded:
            return np.rint(values).clip(0, self._ceiling).astype(self.dtype)
        largest = np.finfo(np.float32).max
        values = (values * self._range + self._floor).clip(-largest, largest).astype(np.float32)
        if self.alpha:
            values[..., -1].clip(0, 1, out=values[..., -1])
        return np.asarray(values)


def _fill_hidden(planes: list[Plane], alpha: Plane) -> list[Plane]:
    """Continue the visible colour under transparent pixels, so that no edge in colour goes with the edge in alpha."""
    known = np.clip(alpha / _FAINT, 0, 1)
    if known.min() == 1:
        return planes

    def nearby(plane: Array) -> Array:
        near, far = cv2.GaussianBlur(plane, (3, 3), 0), cv2.GaussianBlur(plane, (0, 0), 2.5)
        return np.asarray(near + 1e-3 * far + 1e-9 * plane.mean())

    weights = nearby(known) + 1e-30
    return [np.asarray(known * plane + (1 - known) * nearby(known * plane) / weights, np.float32) for plane in planes]
