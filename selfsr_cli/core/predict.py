"""One step's detail: each patch of a level is predicted from the twins of its nearest examples."""

import numpy as np

from selfsr_cli.config.schema import Settings
from selfsr_cli.core.canvas import add_patch, average, blank_canvas, take_patch
from selfsr_cli.core.dictionary import Dictionary
from selfsr_cli.core.frame import Plane
from selfsr_cli.core.jit import kernel
from selfsr_cli.core.lanes import Array, Fixed, fixed, splat, stack
from selfsr_cli.core.low_rank import mix_low_rank_parts
from selfsr_cli.core.patches import Patches
from selfsr_cli.core.resample import blend
from selfsr_cli.core.search import find_neighbours
from selfsr_cli.core.weights import ridge_weights, similarity_weights


def predict(queries: Patches, interpolated: Plane, dictionary: Dictionary, settings: Settings) -> Plane:
    """The average of the predicted patches. Where there are none, the level stays as it was `interpolated`."""
    predictor, size, taper = settings.predictor, settings.patches.size, settings.patches.taper
    k = predictor.neighbours
    if len(dictionary.places) < k or not len(queries.places):
        return interpolated
    neighbours = find_neighbours(dictionary.features, queries.features, 1 + queries.detail, k, settings.dictionary.leaf)
    if predictor.weights == "ridge":
        weights = ridge_weights(dictionary.features, queries, neighbours, predictor.ridge, predictor.ridge_growth)
    else:
        weights = similarity_weights(neighbours, predictor.decay)
    confidence = 1 / (1 + np.float32(settings.patches.doubt) * neighbours.distances[k // 2])

    canvas = blank_canvas(interpolated, size, taper)
    mixture = (*dictionary[1:], queries.places, *neighbours[:2], weights, confidence, fixed(k), fixed(size), *canvas)
    if settings.method == "lrmr":
        lrmr = settings.lrmr
        mix_low_rank_parts(*mixture, lrmr.sparsity, lrmr.norm == "l2,1", lrmr.iterations, lrmr.penalty_growth)
    else:
        _mix_twins(*mixture)
    return blend(interpolated, average(canvas, interpolated, size, taper), 1 + settings.patches.boost)


@kernel
def _mix_twins(
    examples: Array, pixels: Array, queries: Array, order: Array, nearest: Array, weights: Array, confidence: Array,
    k: Fixed, size: Fixed, sums: Array, coverage: Array, window: Array,
) -> None:  # fmt: skip
    """Paint the weighted sum of each query's twins, with their low patches' means exchanged for its own."""
    vectors = (len(size) + 1) // 2
    twin, patch = stack((vectors,)), stack((vectors,))
    for column in range(len(order)):
        query = queries[order[column]]
        level = query.mean
        for v in range(vectors):
            patch[v] = splat(0)
        for i in range(len(k)):
            example, weight = examples[nearest[i, column]], weights[i, column]
            take_patch(pixels, example.corner, example.width, twin)
            level -= weight * example.mean
            for v in range(vectors):
                patch[v] += weight * twin[v]
        for v in range(vectors):
            patch[v] += level
        add_patch(patch, query.corner, query.width, confidence[column], sums, coverage, window)
