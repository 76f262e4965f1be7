"""Filters that undo another filter, as sums of a few separable ones."""

import cv2
import numpy as np

from selfsr_cli.core.frame import Plane
from selfsr_cli.core.simd.lanes import Array

Terms = tuple[tuple[Array, Array], ...]  # the taps down and across of each separable filter

_NEGLIGIBLE_TERM, _NEGLIGIBLE_TAP = 0.02, 5e-4


def regularised_inverse(down: Array, across: Array, penalty: float) -> Terms:
    """The filter whose response is (1 + penalty) / (down x across + penalty), so that it keeps a constant's level.

    The gains run from frequency 0 up, as `rfft` gives them for an odd length. The penalty is added to their product:
    added to each, it would let the diagonal gain reach its square, which shows as a checker.
    """
    return separable((1 + penalty) / (np.outer(down, across) + penalty), down + penalty, across + penalty)


def separable(response: Array, down: Array, across: Array) -> Terms:
    """The leading terms of the SVD of `response`, whose errors count by the weights `down` and `across`."""
    left, values, right = np.linalg.svd(response * np.outer(down, across))
    sizes = values * np.abs(left).max(0) * np.abs(right).max(1)
    count = 1 + int(np.flatnonzero(sizes > _NEGLIGIBLE_TERM).max(initial=0))
    terms = [(_taps(left[:, i] * values[i] / down), _taps(right[i] / across)) for i in range(count)]
    level = sum(float(rows.sum() * columns.sum()) for rows, columns in terms)
    return tuple((rows / np.float32(level), columns) for rows, columns in terms)


def filtered(plane: Plane, terms: Terms) -> Plane:
    first, *rest = (cv2.sepFilter2D(plane, -1, across, down, borderType=cv2.BORDER_REFLECT) for down, across in terms)
    return np.asarray(sum(rest, first), np.float32)


def _taps(gains: Array) -> Array:
    taps = np.fft.fftshift(np.fft.irfft(gains, 2 * len(gains) - 1))
    trim = int(np.argmax(np.abs(taps) > _NEGLIGIBLE_TAP * abs(gains[0])))
    return np.asarray(taps[trim : len(taps) - trim], np.float32)
