"""How well each choice of the estimator would do on an example, found by enlarging it."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from scipy.fft import dctn

from fitting.damage import LUMA, Array
from fitting.examples import Example, Recipe
from fitting.surrogate import Truth
from selfsr_cli.config.loading import load_settings
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.degradation.sharpening import mask_gain
from selfsr_cli.core.estimate.compression import quantisation_in
from selfsr_cli.core.estimate.model import SOFTEST, kernel_at
from selfsr_cli.core.frame import Frame
from selfsr_cli.core.interpolate import interpolate
from selfsr_cli.core.workers import Workers
from selfsr_cli.pipeline.stills import upscaled

_BORDER = 4  # input pixels of the window that are not scored
STEPS = 2  # of softness from one knot to the next


class Trial(NamedTuple):
    clues: Array
    scores: Array  # of luma's error, in dB against Lanczos: [softness, sharpening] in rows, and then by noise
    slopes: Array  # [softness, sharpening] in dB


def tried(example: Example, recipe: Recipe, workers: Workers, random: Generator) -> Trial:
    """On one window. Between two knots of softness, and along sharpening, the result is taken to change linearly.

    Kernels are tried at the noise that was added, and noise levels under the best kernel.
    """
    frame, scale, settings = example.frame(), example.scale, load_settings(recipe["settings"]).settings
    window = _window(frame, scale, random)
    low = Frame(np.ascontiguousarray(frame.pixels[window]))
    truth = example.truth[tuple(slice(round(each.start * scale), round(each.stop * scale)) for each in window)]
    inner = (slice(round(_BORDER * scale), -round(_BORDER * scale)),) * 2
    wanted, codec = dctn((truth @ LUMA)[inner], norm="ortho").ravel(), quantisation_in(frame)

    def error_spectrum(pixels: Array) -> Array:
        return dctn((pixels @ LUMA)[inner], norm="ortho").ravel() - wanted

    def error_under(degradation: Degradation) -> Array:
        return error_spectrum(upscaled(low, truth.shape[:2], settings, workers, degradation)[0])

    def at(softness: float) -> Degradation:
        resample, blur, aliasing = kernel_at(softness)
        return Degradation(blur * scale, resample, example.damage.noise, codec, aliasing=aliasing)

    knots = np.array([error_under(at(softness)) for softness in range(SOFTEST + 1)])
    results = wanted + np.insert(knots, range(1, len(knots)), (knots[1:] + knots[:-1]) / 2, axis=0)
    frequencies = np.hypot.outer(*(np.arange(side) / (2 * side) * scale for side in truth[inner].shape[:2])).ravel()
    gains = np.array([1 / mask_gain(frequencies, amount) for amount in recipe["sharpenings"]]).T
    results, exact = results.astype(float), wanted.astype(float)
    by_kernel = (np.square(results) @ np.square(gains) - 2 * (results * exact) @ gains + exact @ exact) / len(exact)

    softness, sharpening = np.unravel_index(by_kernel[::STEPS].argmin(), by_kernel[::STEPS].shape)
    best = replace(at(softness), sharpening=recipe["sharpenings"][sharpening])
    by_noise = [np.square(error_under(replace(best, noise=noise))).mean() for noise in recipe["noises"]]
    lanczos = np.square(error_spectrum(interpolate(low, truth.shape[:2], "lanczos"))).mean()
    scores = 10 * np.log10((np.r_[by_kernel.ravel(), by_noise] + recipe["floor"]) / (lanczos + recipe["floor"]))
    slopes = 10 * np.log10(np.square(results * frequencies) @ np.square(gains) + 1)
    clues = Truth(truth[inner], scale).clues(
        low.pixels[_BORDER:-_BORDER, _BORDER:-_BORDER], example.damage.noise, codec
    )
    return Trial(clues, scores.astype(np.float32), slopes)


def _window(frame: Frame, scale: float, random: Generator) -> tuple[slice, ...]:
    """Drawn by its detail, as most of a picture's error is. It starts on the codec's grid."""
    sides = [min(each // 4 * 4, 72 if scale <= 2 else 56) for each in frame.size]
    detail = np.abs(cv2.Laplacian(frame.pixels @ LUMA, -1)) + 1e-3
    means = cv2.blur(detail, sides[::-1], anchor=(0, 0))[
        : frame.size[0] - sides[0] + 1 : 8, : frame.size[1] - sides[1] + 1 : 8
    ]
    weights = np.square(means, dtype=float).ravel()
    corner = np.unravel_index(random.choice(weights.size, p=weights / weights.sum()), means.shape)
    return tuple(slice(8 * int(start), 8 * int(start) + side) for start, side in zip(corner, sides, strict=True))
