"""What the estimator is told about an image: measures of a sample of its patches, and a few facts.

A kernel shapes the spectrum, but so does the scene. So edges are measured too: a scene's are steps, and any width or
halo that they have is the kernel's. Noise shows in the quiet patches, and in colour.
"""

from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from selfsr_cli.core.dct import Floats
from selfsr_cli.core.degradation.quantisation import Quantisation
from selfsr_cli.core.estimate.sample import Sample
from selfsr_cli.core.frame import Frame

SIDE = 16
_MOST_PATCHES, _STRIDE = 768, 7  # an odd stride meets a codec's blocks at every phase
_FLOOR = 0.02  # of power: about what rounding to 8 bits leaves
_ENOUGH_PATCHES = 200  # with fewer, the model is told to be less sure
_SAME = 0.01  # difference in brightness that only rounding makes
_SCALES = 1.25, 4  # the range that was fitted

# The Hann-windowed Fourier transform, for each frequency down and half of those across.
_WINDOW = np.hanning(SIDE + 2)[1:-1] / np.linalg.norm(np.hanning(SIDE + 2))
_WAVES = (np.fft.fft(np.eye(SIDE)) * _WINDOW).astype(np.complex64)
_ACROSS = np.ascontiguousarray(_WAVES[: SIDE // 2 + 1].T).view(np.float32)
_V, _U = (each.ravel() for each in np.meshgrid(np.fft.fftfreq(SIDE, 1 / SIDE), np.arange(SIDE // 2 + 1)))
_HIGHER, _LOWER, _RADIUS = np.maximum(abs(_U), abs(_V)), np.minimum(abs(_U), abs(_V)), np.hypot(_U, _V)


def _means(masks: dict[str, NDArray[np.bool_]]) -> tuple[list[str], Floats]:
    """The names of the masks that are not empty, and a matrix that averages over each."""
    kept = {name: mask.ravel() / mask.sum() for name, mask in masks.items() if mask.any()}
    return list(kept), np.array(list(kept.values()), np.float32).T.copy()


_BAND_NAMES, _BANDS = _means(
    {
        f"band {higher}/{first}": (higher == _HIGHER) & (first <= _LOWER) & (last >= _LOWER)
        for higher in range(1, 9)
        for first, last in [(0, 1), (2, 3), (4, 5), (6, 6), (7, 8)]
    }
)
_RING_NAMES, _RINGS = _means({f"ring {r}": (r <= _RADIUS) & (r + 2 > _RADIUS) for r in (1.5, 3.5, 5.5, 7.5)})
_TURNS = (_RINGS * np.exp(2j * np.arctan2(_V, _U))[:, None]).astype(np.complex64).view(np.float32)
_LAGS = {
    name: _means({f"{name} lag {lag}": abs(np.subtract.outer(*[np.arange(length)] * 2)) == lag for lag in range(5)})
    for name, length in [("slope", SIDE - 1), ("bend", SIDE - 2)]
}


class Features(NamedTuple):
    patches: dict[str, Floats]  # a value for each
    facts: dict[str, float]


def features_of(frame: Frame, scale: float, quantisation: Quantisation | None) -> Features | None:
    """None if the frame has no patch that is visible as a whole."""
    sample = Sample(frame, side=SIDE, stride=_STRIDE, most=_MOST_PATCHES)
    if len(sample) == 0:
        return None
    luma, power = sample.luma, _power(sample.luma)
    rings, bands = (power @ means + np.float32(_FLOOR) for means in (_RINGS, _BANDS))
    chroma = sample.colours.reshape(-1, frame.colours) @ (sample.mix[-2:][0] - sample.mix[-1])  # 0 unless RGB
    patches = {
        "contrast": np.log(rings[:, 0]),
        **_named("luma", _BAND_NAMES, np.log(bands / rings[:, :1])),
        **_named("chroma", _RING_NAMES, np.log(_power(chroma) @ _RINGS + np.float32(_FLOOR))),
        **_orientations(power, rings),
        **_edge_profiles(luma),
        "brightness": luma.mean(axis=1),
        "levels": np.log(_levels(luma), dtype=np.float32),
        "flat": np.mean(np.abs(np.diff(luma)) < _SAME, axis=1, dtype=np.float32),
        "clipped": np.mean(np.abs(luma - 127.5) > 125, axis=1, dtype=np.float32),
    }
    steps = quantisation.luma if quantisation else np.zeros((8, 8))
    facts = {
        "scale": log(min(max(scale, _SCALES[0]), _SCALES[1])),
        "patches": log(min(len(sample), _ENOUGH_PATCHES)),
        "palette": log(_levels(luma[:: len(luma) // 32 + 1].ravel())),
        "lossy": float(bool(quantisation or frame.compression)),
        "coarse step": log(1 + steps[:4, :4].mean()),
        "fine step": log(1 + steps[4:, 4:].mean()),
        "jpeg": float(bool(quantisation and quantisation.origin)),
    }
    return Features(patches, facts)


def _named(what: str, names: list[str], columns: Floats) -> dict[str, Floats]:
    return {f"{what} {name}": column for name, column in zip(names, columns.T, strict=True)}


def _power(patches: Floats) -> Floats:
    """(n, 144) spectra, in which white noise has its variance."""
    patches = patches.reshape(-1, SIDE * SIDE)
    rows = (patches - patches.mean(1, keepdims=True)).reshape(-1, SIDE) @ _ACROSS
    columns = rows.view(np.complex64).reshape(len(patches), SIDE, -1).transpose(0, 2, 1).reshape(-1, SIDE)
    spectra = columns @ _WAVES.T
    return np.asarray(np.square(spectra.real) + np.square(spectra.imag)).reshape(len(patches), -1)


def _orientations(power: Floats, rings: Floats) -> dict[str, Floats]:
    """A clean edge points the same way at all frequencies. The aliases of a slanted one point another."""
    directions = (power @ _TURNS).view(np.complex64) / rings
    coherence = np.abs(directions[:, 0])
    agreement = (directions[:, 1:] * directions[:, :1].conj()).real / (coherence[:, None] + np.float32(0.01))
    return {
        "coherence": coherence,
        "slant": np.abs(directions[:, 0].imag),
        **_named("agreement", _RING_NAMES[1:], agreement),
    }


def _edge_profiles(luma: Floats) -> dict[str, Floats]:
    """The differences that lie 1 to 4 pixels from the steepest ones, as shares of those: fourth-order cumulants."""
    squares = luma.reshape(-1, SIDE, SIDE)
    lines = np.concatenate([squares, squares.transpose(0, 2, 1)], axis=1).reshape(-1, SIDE)
    measures: dict[str, Floats] = {}
    for order, (name, (lags, means)) in enumerate(_LAGS.items(), 1):
        changes = (lines @ np.diff(np.eye(SIDE, dtype=np.float32), order)).reshape(len(luma), 2 * SIDE, -1)
        squared = changes * changes
        moments = ((squared * changes).transpose(0, 2, 1) @ changes).reshape(len(luma), -1) @ means
        peak = moments[:, 0] + 1
        measures |= dict(zip(lags[1:], moments[:, 1:].T / peak, strict=True))
        measures[f"{name} kurtosis"] = np.log(peak / np.square(squared.sum((1, 2)) / SIDE**2 + np.float32(0.1)))
    return measures


def _levels(values: Floats) -> NDArray[np.intp]:
    """How many different ones each row holds."""
    return np.asarray(1 + np.count_nonzero(np.diff(np.sort(values)) > _SAME, axis=-1))
