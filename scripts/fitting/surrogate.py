"""The scores that a trial would give, told from an example and its truth in a hundredth of the time."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import autograd.numpy as anp
import cv2
import numpy as np
from scipy.fft import dctn

from fitting.damage import LUMA, Array
from fitting.descent import Layers, descend, random_layers
from selfsr_cli.core.degradation.quantisation import Quantisation
from selfsr_cli.core.estimate.model import dense, positive

_EDGES = 0.04, 0.09, 0.15, 0.21, 0.27, 0.33, 0.39, 0.45, 0.52, 0.6, 0.75, 1  # of rings, in cycles for each input pixel
_SHARED_RINGS = 10  # those that the input has too


class Truth:
    """An original, and how each of its reductions differs from it."""

    def __init__(self, pixels: Array, scale: float) -> None:
        luma = pixels @ LUMA
        self._scale, self._spectrum = scale, dctn(luma, norm="ortho") / np.float32(scale)
        slopes = np.square(cv2.Laplacian(cv2.GaussianBlur(luma, (0, 0), scale / 2), -1)) + 0.01
        self._own = [
            *np.log(_ring_means(self._spectrum**2, scale) + 0.01),
            np.log(slopes.mean() / np.sqrt(slopes).mean() ** 2),
        ]

    def clues(self, low: Array, noise: float, codec: Quantisation | None) -> Array:
        """For each ring of frequencies: the truth's power, how much of it came through, and what else is there."""
        theirs = dctn(low @ LUMA, norm="ortho")
        ours = self._spectrum[: len(theirs), : theirs.shape[1]]
        true, shared, power = (
            _ring_means(each, 1)[:_SHARED_RINGS] + 0.01 for each in (ours**2, ours * theirs, theirs**2)
        )
        gains = np.clip(shared / true, 0, 3)
        rest = np.log(np.maximum(power - gains * shared, 0) + 0.02)
        facts = np.log([self._scale, 1 + noise, 1 + (codec.step if codec else 0)])
        return np.float32([*self._own, *gains, *np.log(gains + 0.03), *rest, *facts, bool(codec and codec.origin)])


def _ring_means(values: Array, scale: float) -> Array:
    """Without the coarsest ring, which holds the mean."""
    rings = _rings(values.shape, scale)
    return (
        np.bincount(rings, values.ravel(), len(_EDGES) + 1) / np.maximum(np.bincount(rings, None, len(_EDGES) + 1), 1)
    )[1:]


@lru_cache(8)
def _rings(shape: tuple[int, int], scale: float) -> Array:
    return np.searchsorted(_EDGES, np.hypot.outer(*(np.arange(side) / (2 * side) * scale for side in shape)).ravel())


def fit_surrogate(clues: Array, scores: Array, recipe: dict[str, Any], seed: int) -> Callable[[Array], Array]:
    """A perceptron from rows of clues to rows of scores in dB. Scores far above a row's best need only be rough."""
    random, width = np.random.default_rng(seed), recipe["width"]
    mean, spread = clues.mean(0), clues.std(0) + 1e-3
    shapes = {
        "1": (clues.shape[1], width),
        "2": (width, width),
        "3": (width, width),
        "scores": (width, scores.shape[1]),
    }
    layers, wanted = random_layers(shapes, random), np.arcsinh(scores / 4)
    weights = 1 / (1 + np.maximum(scores - np.quantile(scores, 0.02, axis=1, keepdims=True), 0)).astype(np.float32)

    def told(layers: Layers, rows: Array) -> Array:
        values = (rows - mean) / spread
        for name in "123":
            values = positive(dense(layers[name], values, anp))
        return dense(layers["scores"], values, anp)

    def loss(layers: Layers, rows: Array, progress: float) -> float:
        errors = told(layers, clues[rows]) - wanted[rows]
        # An error that a whole row shares changes no choice.
        errors = errors - 0.7 * anp.sum(weights[rows] * errors, 1, keepdims=True) / weights[rows].sum(1, keepdims=True)
        return 10 * anp.mean(weights[rows] * anp.sqrt(errors**2 + 0.005))

    descend(layers, loss, len(clues), recipe, random)
    return lambda rows: 4 * np.sinh(told(layers, rows))
