"""The pipeline of both papers, on one plane of one tile."""

from collections import deque
from functools import partial

from selfsr_cli.config.schema import Settings
from selfsr_cli.core.correction import Corrector
from selfsr_cli.core.dictionary import Examples, join
from selfsr_cli.core.evidence import Evidence
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.grid import Grid, grid_of, scaled
from selfsr_cli.core.patches import describe
from selfsr_cli.core.predict import predict
from selfsr_cli.core.pyramid import examples_below, low_patches, steps
from selfsr_cli.core.refine import refine
from selfsr_cli.core.resample import resample


def enlarge(evidence: Evidence, target: Grid, settings: Settings, corrector: Corrector | None = None) -> Plane:
    """Grow the plane step by step until it lies on `target`.

    Each step interpolates, predicts the detail of every patch from the dictionary, back-projects, and adds what it
    made to the dictionary. A `corrector` then takes away the errors that it expects.
    """
    plane, scale, start = evidence.low, evidence.scale, grid_of(evidence.low)
    count, step = steps(scale, settings.pyramid)
    pyramid = examples_below(plane, scale, step, evidence.degradation, settings)
    levels = deque(reversed(list(pyramid)), settings.dictionary.levels)

    def settle(estimate: Plane, grid: Grid, ratio: float) -> Plane:
        project = partial(evidence.back_project, grid=grid, ratio=ratio, settings=settings.back_projection)
        estimate = refine(project(estimate), project, settings.refinement, ratio, final=grid is target)
        if corrector:
            for fineness, share in corrector.passes(ratio, step, final=grid is target):
                estimate = project(corrector.apply(estimate, grid, evidence, fineness, share))
        return estimate

    estimate, grid = plane, start
    for number in range(1, count + 1):
        lands = number == count and not settings.pyramid.overshoot
        finer, ratio = (target, scale) if lands else (scaled(start, step**number), step**number)
        interpolated, low = low_patches(estimate, grid, finer, settings)
        patches = describe(low, settings.patches, settings.predictor.spacing, number)
        predicted = predict(patches, interpolated, join(levels), settings)
        estimate, grid = settle(predicted, finer, ratio), finer
        if settings.dictionary.grows and number < count:
            if settings.dictionary.spacing != settings.predictor.spacing:
                patches = describe(low, settings.patches, settings.dictionary.spacing, number)
            levels.append(Examples(patches, estimate))
    return estimate if grid is target else settle(resample(estimate, grid, target, "bicubic"), target, scale)
