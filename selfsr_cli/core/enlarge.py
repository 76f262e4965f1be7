"""The pipeline of both papers, on one plane of one tile."""

from collections import deque
from functools import partial

import numpy as np

from selfsr_cli.config.schema import BackProjectionSettings, Settings
from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.dictionary import Examples, join
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.patches import describe
from selfsr_cli.core.predict import predict
from selfsr_cli.core.pyramid import examples_below, low_patches, steps, turned_copies
from selfsr_cli.core.reduction import Reduction
from selfsr_cli.core.refine import refine
from selfsr_cli.core.resample import Grid, grid_of, resample, scaled


def enlarge(
    plane: Plane, target: Grid, scale: float, degradation: Degradation, settings: Settings, clip: bool
) -> Plane:
    """Grow `plane` step by step until it lies on `target`, `scale` times as fine. `clip` keeps it within 0..255.

    Each step interpolates, predicts the detail of every patch from the dictionary, back-projects, and adds what it
    made to the dictionary.
    """
    count, step = steps(scale, settings.pyramid)
    start = grid_of(plane)
    pyramid_of = partial(examples_below, scale=scale, step=step, degradation=degradation, settings=settings)
    levels = deque(reversed(list(pyramid_of(plane))), settings.dictionary.levels)
    turned = [next(pyramid_of(copy)) for copy in turned_copies(plane, settings.dictionary.turns)]

    def project(estimate: Plane, grid: Grid, ratio: float) -> Plane:
        reduction = Reduction.of(degradation, scale, grid, start, ratio)
        return back_project(estimate, plane, reduction, settings.back_projection, clip)

    estimate, grid = plane, start
    for number in range(1, count + 1):
        lands = number == count and not settings.pyramid.overshoot
        finer, ratio = (target, scale) if lands else (scaled(start, step**number), step**number)
        interpolated, low = low_patches(estimate, grid, finer, settings)
        queries = describe(low, settings.patches, settings.predictor.spacing, number)
        predicted = predict(queries, interpolated, join([*levels, *turned]), settings)
        estimate, grid = project(predicted, finer, ratio), finer
        if number == count:
            break
        estimate = refine(estimate, partial(project, grid=grid, ratio=ratio), settings.refinement, final=False)
        if settings.dictionary.grows:
            spacing = settings.dictionary.spacing
            patches = (
                queries if spacing == settings.predictor.spacing else describe(low, settings.patches, spacing, number)
            )
            levels.append(Examples(patches, estimate))
    if grid != target:
        estimate = project(resample(estimate, grid, target, "bicubic"), target, scale)
    return refine(estimate, partial(project, grid=target, ratio=scale), settings.refinement, final=True)


def back_project(
    estimate: Plane, low: Plane, reduction: Reduction, settings: BackProjectionSettings, clip: bool
) -> Plane:
    """Correct `estimate` so that it reduces to `low` (Bevilacqua's eq. 17; with an anchor, Wang's eq. 6)."""
    correct = reduction.invert if settings.spread == "inverse" else reduction.spread
    result = estimate
    for _ in range(settings.iterations):
        correction = correct(low - reduction.reduce(result))
        if settings.anchor:
            correction += np.float32(settings.anchor) * (estimate - result)
        correction += result
        result = np.clip(correction, 0, 255, out=correction) if clip else correction
    return result
