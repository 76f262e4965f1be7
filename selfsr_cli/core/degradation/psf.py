"""A measured blur kernel, or point spread function.

The operator knows only Gaussians, which stay separable and can be shared out among the pyramid's levels. So the input
is first deconvolved until its blur is that of the widest Gaussian that the kernel contains.
"""

import math
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from selfsr_cli.core.frame import Pixels, Plane
from selfsr_cli.core.settings import KernelFile

_SPARE_REACH = 8  # input pixels, for the ringing of the deconvolution
_UNIT_POWER = 0.5  # the frequency at which the penalty is the ratio of noise to signal


class Psf(NamedTuple):
    file: KernelFile
    pitch: float  # of its taps, in input pixels

    @property
    def sigma(self) -> float:
        """Along its narrowest direction, in input pixels."""
        return _sigma(self.file) * self.pitch

    @property
    def reach(self) -> int:
        """Of `deconvolved`, in input pixels."""
        return math.ceil(max(np.shape(self.file.taps)) * self.pitch) + _SPARE_REACH

    def convolved(self, plane: Plane, scale: float) -> Plane:
        """Blur a plane that is `scale` times as fine as the input."""
        return _filtered(plane, _taps(self, scale))

    def deconvolved(self, plane: Plane, penalty: float) -> Plane:
        """An input plane, with only the blur of `sigma` left in it."""
        return _filtered(plane, _wiener_taps(self, penalty))


@lru_cache(8)
def _sigma(file: KernelFile) -> float:
    moments = cv2.moments(np.array(file.taps))
    covariance = [[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]
    return math.sqrt(max(np.linalg.eigvalsh(covariance)[0], 0))


def _response(psf: Psf, down: Pixels, across: Pixels) -> Pixels:
    """At each pair of frequencies, in cycles for each input pixel. The kernel's middle is its origin."""
    taps = np.array(psf.file.taps)
    rows, columns = (
        np.exp(-2j * np.pi * np.outer(each, np.arange(side) - (side - 1) / 2)) * (np.abs(each) <= 0.5)[:, None]
        for each, side in zip((down * psf.pitch, across * psf.pitch), taps.shape, strict=True)
    )
    return np.asarray(rows @ taps @ columns.T)


@lru_cache(8)
def _taps(psf: Psf, scale: float) -> Pixels:
    """By its spectrum, which also serves a kernel whose taps do not lie on the plane's pixels."""
    from scipy import fft

    frequencies = fft.fftfreq(2 * math.ceil(psf.reach * scale / 2) + 1) * scale
    return np.asarray(fft.fftshift(fft.ifft2(_response(psf, frequencies, frequencies)).real), np.float32)


@lru_cache(32)
def _wiener_taps(psf: Psf, penalty: float) -> Pixels:
    """For a scene whose power falls with the square of frequency, aliases included. For a Gaussian, it does nothing."""
    from scipy import fft

    frequencies = fft.fftfreq(2 * psf.reach + 1)
    shared, power = (np.full((len(frequencies),) * 2, penalty, complex) for _ in range(2))
    for down, across in product([frequencies + alias for alias in (-1, 0, 1)], repeat=2):
        squares, measured = np.add.outer(down**2, across**2), _response(psf, down, across)
        scene = _UNIT_POWER**2 / (squares + 1e-9)
        shared += scene * np.exp(-2 * (np.pi * psf.sigma) ** 2 * squares) * measured.conj()
        power += scene * np.abs(measured) ** 2
    return np.asarray(fft.fftshift(fft.ifft2(shared / power).real), np.float32)


def _filtered(plane: Plane, taps: Pixels) -> Plane:
    return np.asarray(cv2.filter2D(plane, -1, taps[::-1, ::-1].copy(), borderType=cv2.BORDER_REFLECT), np.float32)
