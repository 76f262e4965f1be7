"""Decide each `auto` of the degradation settings for one image."""

from math import sqrt

from selfsr_cli.config.degradation import MOST_NOISE, MOST_STEP, DegradationSettings, Resample
from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.blind.graphics import has_hard_edges, is_pixel_art
from selfsr_cli.core.blind.jpeg import find_jpeg
from selfsr_cli.core.blind.noise import noise_level
from selfsr_cli.core.blind.quantisation import Quantisation, quantisation_of, step_from_size
from selfsr_cli.core.blind.sample import Sample, noise_gain
from selfsr_cli.core.blind.sharpness import Kernel, likely_kernel
from selfsr_cli.core.frame import Frame

# The Gaussian sigma, in input pixels, that softens about as much as each kind of resampling.
_WIDTHS: dict[Resample, float] = {"point": 0, "area": 0.26, "lanczos": 0.3, "bicubic": 0.33}
_USUAL: tuple[Resample, ...] = ("point", "area", "bicubic")
_LEAST_STEP = 1.5  # finer quantisation does no more harm than rounding to 8 bits
_FOR_PIXEL_ART, _FOR_OTHER_HARD_EDGES = Kernel("point", 0.26, 1), Kernel("point", 0.12, 0.05)


def estimate(frame: Frame, scale: float, stated: DegradationSettings) -> Degradation:
    """Stated values are used as given. The others are rounded as they are shown, so stating them changes nothing."""
    compression = frame.compression
    sample = Sample(frame, compression.origin if compression and compression.tables else None)
    knows_kernel = "auto" not in (stated.blur, stated.resample)

    hard_edges = stated.hard_edges
    if hard_edges == "auto":
        hard_edges = not knows_kernel and compression is None and has_hard_edges(sample)
    quantisation = _quantisation(sample, stated, hard_edges)
    if quantisation and quantisation.origin not in (None, sample.origin):
        sample = Sample(frame, quantisation.origin)
    noise = stated.noise
    if noise == "auto":
        noise = 0 if hard_edges else min(noise_level(sample, quantisation), MOST_NOISE)

    if knows_kernel:
        seen = Kernel("point", 0, 1)
    elif hard_edges:
        seen = _FOR_PIXEL_ART if stated.hard_edges is True or is_pixel_art(sample) else _FOR_OTHER_HARD_EDGES
    else:
        seen = likely_kernel(sample, scale, noise * noise_gain(frame.colours), quantisation)
    resample, blur = _resample_and_blur(seen, stated, scale)
    trust = round(seen.trust, 2) if stated.trust == "auto" else stated.trust
    return Degradation(blur, resample, noise, quantisation, hard_edges, trust)


def _quantisation(sample: Sample, stated: DegradationSettings, hard_edges: bool) -> Quantisation | None:
    step, compression = stated.compression, sample.frame.compression
    if step == 0 or (step == "auto" and hard_edges):
        return None
    if compression is None or (compression.codec == "jpeg" and not compression.tables):
        compression = find_jpeg(sample)
    quantisation = quantisation_of(compression)
    if step == "auto":
        if compression is None:
            return None
        step = quantisation.step if compression.tables else step_from_size(sample, compression.bits)
        step = min(step, MOST_STEP) if step >= _LEAST_STEP else 0
    return quantisation.with_step(step) if step else None


def _resample_and_blur(seen: Kernel, stated: DegradationSettings, scale: float) -> tuple[Resample, float]:
    """If only one of the two is stated, the other accounts for what is left of the softness that was seen."""
    variance = _WIDTHS[seen.resample] ** 2 + seen.blur**2
    if stated.blur != "auto":
        blur = stated.blur * (scale if stated.blur_unit == "input" else 1)
        left = sqrt(max(variance - (blur / scale) ** 2, 0))
        nearest = min(_USUAL, key=lambda kind: abs(_WIDTHS[kind] - left))
        return nearest if stated.resample == "auto" else stated.resample, blur
    resample = seen.resample if stated.resample == "auto" else stated.resample
    return resample, round(scale * sqrt(max(variance - _WIDTHS[resample] ** 2, 0)), 2)
