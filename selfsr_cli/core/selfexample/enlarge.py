"""The pipeline of both papers, on one plane of one tile."""

from collections import deque
from collections.abc import Callable

from selfsr_cli.core.degradation.back_projection import Observation
from selfsr_cli.core.degradation.resample import resample
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.grid import Grid, grid_of, scaled
from selfsr_cli.core.selfexample.dictionary import Examples, join
from selfsr_cli.core.selfexample.patches import describe, thinned
from selfsr_cli.core.selfexample.predict import predict
from selfsr_cli.core.selfexample.pyramid import examples_below, low_patches, steps
from selfsr_cli.core.settings import Settings

# From a level's prediction, its grid, its ratio to the input and whether it is the result, to the finished level.
Settle = Callable[[Plane, Grid, float, bool], Plane]


def enlarge(observation: Observation, target: Grid, settings: Settings, settle: Settle) -> Plane:
    """Grow the plane step by step until it lies on `target`.

    Each step interpolates, predicts the detail of every patch from the dictionary, has `settle` back-project the
    result, and adds that to the dictionary.
    """
    plane, scale, start = observation.low, observation.scale, grid_of(observation.low)
    count, step = steps(scale, settings.pyramid)
    pyramid = examples_below(plane, scale, step, observation.degradation, settings)
    levels = deque(reversed(list(pyramid)), settings.dictionary.levels + settings.pyramid.levels - 1)

    estimate, grid = plane, start
    for number in range(1, count + 1):
        lands = number == count and not settings.pyramid.overshoot
        finer, ratio = (target, scale) if lands else (scaled(start, step**number), step**number)
        interpolated, low = low_patches(estimate, grid, finer, settings)
        spacing, example_spacing = (
            thinned(each.spacing, ratio, settings.patches) for each in (settings.predictor, settings.dictionary)
        )
        patches = describe(low, settings.patches, spacing, number)
        predicted = predict(patches, interpolated, join(levels), settings)
        estimate, grid = settle(predicted, finer, ratio, lands), finer
        if settings.dictionary.grows and number < count:
            if example_spacing != spacing:
                patches = describe(low, settings.patches, example_spacing, number)
            levels.append(Examples(patches, estimate))
    return estimate if grid is target else settle(resample(estimate, grid, target, "bicubic"), target, scale, True)
