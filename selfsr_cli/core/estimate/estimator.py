"""Decide each `auto` of the degradation settings, for one image or for the frames of an animation."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import sqrt
from typing import Any

import numpy as np

from selfsr_cli.core.colour import noise_gain
from selfsr_cli.core.degradation.kernels import Kernel
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.degradation.psf import Psf
from selfsr_cli.core.degradation.quantisation import Quantisation, quantisation_of
from selfsr_cli.core.estimate.compression import quantisation_in
from selfsr_cli.core.estimate.features import features_of
from selfsr_cli.core.estimate.model import Choice, choose, kernel_at
from selfsr_cli.core.estimate.sample import Sample
from selfsr_cli.core.frame import Frame
from selfsr_cli.core.settings import DegradationSettings, Resample

# The Gaussian sigma, in input pixels, that softens about as much as each kind of resampling.
_WIDTHS: dict[Resample, float] = {"point": 0, "area": 0.26, "lanczos": 0.3, "bicubic": 0.33}
_USUAL: tuple[Resample, ...] = ("point", "area", "bicubic")
_LEAST_NOISE = 1  # less is not worth the time to clean
_AS_DRAWN = Choice(softness=1, sharpening=0, noise=0, hardness=1)  # each pixel is a square
_LEAST_FOLLOWING = 0.2  # of the way to a new frame's own choice
_CUT = 32  # mean difference between two frames, on 0..255, at which the earlier one no longer counts


def estimate(frame: Frame, scale: float, stated: DegradationSettings) -> Degradation:
    """Stated values are used as given. The others are rounded as they are shown, so stating them changes nothing."""
    return next(estimates([frame], scale, stated))[1]


def estimates(
    frames: Iterable[Frame], scale: float, stated: DegradationSettings
) -> Iterator[tuple[Frame, Degradation]]:
    """Each frame of an animation with its estimate, which drifts within a scene and starts afresh at a cut."""
    psf = stated.kernel and Psf(stated.kernel, 1 if stated.blur_unit == "input" else 1 / scale)
    if psf:  # it is the whole of the blur, unless the user says that a reduction added more
        stated = replace(stated, blur=psf.sigma, blur_unit="input").with_autos({"resample": "point"})
    earlier: Frame | None = None
    choice = _AS_DRAWN
    is_stated = "auto" not in (stated.blur, stated.resample, stated.noise)
    for whole in frames:
        frame = next(whole.parts())
        found = None if is_stated and stated.compression == 0 else quantisation_in(frame)
        if not is_stated:
            own = choose(features) if (features := features_of(frame, scale, found)) else _AS_DRAWN
            share = min(_LEAST_FOLLOWING + _difference(frame, earlier) / _CUT, 1) if earlier else 1
            choice = Choice(*((1 - share) * old + share * new for old, new in zip(choice, own, strict=True)))
        earlier = frame
        yield whole, replace(_decided(frame, scale, stated, choice, found), psf=psf)


def _difference(frame: Frame, other: Frame) -> float:
    ours, theirs = (Sample(each).scaled(each.pixels[::4, ::4]) for each in (frame, other))
    return float(np.nan_to_num(np.abs(ours - theirs)).mean())


def _decided(
    frame: Frame, scale: float, stated: DegradationSettings, choice: Choice, found: Quantisation | None
) -> Degradation:
    knows_kernel = "auto" not in (stated.blur, stated.resample)
    hard_edges = stated.hard_edges
    if hard_edges == "auto":
        hard_edges = not knows_kernel and frame.compression is None and choice.hardness > 0.5
    if hard_edges:
        choice = _AS_DRAWN

    if stated.compression == "auto":
        quantisation = None if hard_edges else found
    else:
        shape = found or quantisation_of(frame.compression)
        quantisation = shape.with_step(stated.compression) if stated.compression else None

    kernel = _kernel(kernel_at(round(8 * choice.softness) / 8), stated, scale)  # in steps, so that filters are shared
    noise = choice.noise * noise_gain(3) / noise_gain(frame.colours)  # the model answers as for RGB
    values: dict[str, Any] = {
        "aliasing": round(kernel.aliasing, 2),
        "sharpening": 0 if knows_kernel else round(choice.sharpening, 2) + 0,
        "noise": round(noise, 1) if noise >= _LEAST_NOISE else 0,
        "trust": 1,
    }
    values |= {key: value for key, value in vars(stated).items() if key in values and value != "auto"}
    return Degradation(kernel.blur, kernel.resample, quantisation=quantisation, hard_edges=hard_edges, **values)


def _kernel(seen: Kernel, stated: DegradationSettings, scale: float) -> Kernel:
    """In output pixels. If only `blur` or `resample` is stated, the other accounts for the rest of what was seen."""
    if stated.blur == "auto" and stated.resample == "auto":
        return seen._replace(blur=round(seen.blur * scale, 2))
    variance = (1 - seen.aliasing) * _WIDTHS[seen.resample] ** 2 + seen.blur**2
    resample = seen.resample if stated.resample == "auto" else stated.resample
    if stated.blur == "auto":
        return Kernel(resample, round(scale * sqrt(max(variance - _WIDTHS[resample] ** 2, 0)), 2))
    blur = stated.blur * (scale if stated.blur_unit == "input" else 1)
    left = sqrt(max(variance - (blur / scale) ** 2, 0))
    return Kernel(
        min(_USUAL, key=lambda kind: abs(_WIDTHS[kind] - left)) if stated.resample == "auto" else resample, blur
    )
