"""Linear mapping of self-examples (Bevilacqua et al., eq. 14 and 15), and their baseline of neighbour embedding."""

import numpy as np

from selfsr_cli.core.selfexample.aggregate import Aggregation, add_patch, take_patch
from selfsr_cli.core.selfexample.dictionary import Dictionary
from selfsr_cli.core.selfexample.patches import Patches
from selfsr_cli.core.selfexample.search import Neighbours, into_lanes
from selfsr_cli.core.settings import PredictorSettings
from selfsr_cli.core.simd.algebra import dot, factorise, gram_matrix, solve
from selfsr_cli.core.simd.jit import compiled
from selfsr_cli.core.simd.lanes import WIDTH, Array, Fixed, aligned, fixed, load, splat, stack, store


def predict_patches(
    dictionary: Dictionary, queries: Patches, neighbours: Neighbours, confidence: Array, size: int,
    aggregation: Aggregation, settings: PredictorSettings,
) -> None:  # fmt: skip
    """Add each query's high-resolution patch to the aggregation, with its `confidence`."""
    weights = neighbour_weights(dictionary, queries, neighbours, settings)
    mixture = dictionary.places, dictionary.pixels, queries.places, neighbours.order, neighbours.examples
    _mix_high_patches(*mixture, weights, confidence, fixed(settings.neighbours), fixed(size), *aggregation)


def neighbour_weights(
    dictionary: Dictionary, queries: Patches, neighbours: Neighbours, settings: PredictorSettings
) -> Array:
    """How much each neighbour counts in a patch's prediction, laid out like `neighbours`."""
    if settings.weights == "similarity":
        return similarity_weights(neighbours, settings.decay)
    return ridge_weights(dictionary.features, queries, neighbours, settings.ridge, settings.ridge_growth)


def similarity_weights(neighbours: Neighbours, decay: float) -> Array:
    """Non-local means: exp(-distance / decay^2), summing to 1 (Bevilacqua's eq. 2, Wang's w_k)."""
    weights: Array = np.exp((neighbours.distances[0] - neighbours.distances) / np.float32(decay**2))
    weights /= weights.sum(0)
    return weights


def ridge_weights(examples: Array, queries: Patches, neighbours: Neighbours, ridge: float, growth: float) -> Array:
    """Linear mapping (Bevilacqua's eq. 14 and 15), in its dual form.

    With the neighbours' low-resolution patches as the columns of L and their high-resolution ones as those of H, the
    prediction for a query q is
    H L.T (L L.T + ridge I)^-1 q = H w, where w = (L.T L + ridge I)^-1 L.T q: a k x k system in place of a d x d one.
    A neighbour's own ridge rises by `growth` times its squared distance.
    """
    weights = aligned(*neighbours.distances.shape)
    sizes = fixed(len(weights)), fixed(queries.detail)
    _solve_ridges(examples, queries.features, *neighbours, ridge, growth, *sizes, weights)
    return weights


@compiled
def _solve_ridges(
    examples: Array, queries: Array, order: Array, nearest: Array, distances: Array,
    ridge: float, growth: float, k: Fixed, detail: Fixed, weights: Array,
) -> None:  # fmt: skip
    width, stop = (len(detail) // WIDTH + 1) * WIDTH, len(detail) + 1  # feature 0, the mean, stays out
    query, low = stack((width,)), stack((len(k), width))
    gram, mix = stack((len(k), len(k))), stack((len(k),))
    columns = weights.shape[1]
    for first in range(0, len(order), WIDTH):
        into_lanes(queries, order, first, query)
        for i in range(len(k)):
            into_lanes(examples, nearest[i], first, low[i])
            mix[i] = dot(low[i], query, 1, stop)
        gram_matrix(low, 1, stop, gram)
        for i in range(len(k)):
            # The last term stays above float32's rounding, which could make equal neighbours' system singular.
            gram[i, i] += ridge + growth * load(distances, i * columns + first) + 2e-6 * gram[i, i]
        factorise(gram)
        solve(gram, mix)
        for i in range(len(k)):
            store(weights, i * columns + first, mix[i])


@compiled
def _mix_high_patches(
    examples: Array, pixels: Array, queries: Array, order: Array, nearest: Array, weights: Array, confidence: Array,
    k: Fixed, size: Fixed, sums: Array, coverage: Array, window: Array,
) -> None:  # fmt: skip
    """Paint the weighted sum of each query's high-resolution examples, with their means exchanged for its own."""
    vectors = (len(size) + 1) // 2
    high, patch = stack((vectors,)), stack((vectors,))
    for column in range(len(order)):
        query = queries[order[column]]
        level = query.mean
        for v in range(vectors):
            patch[v] = splat(0)
        for i in range(len(k)):
            example, weight = examples[nearest[i, column]], weights[i, column]
            take_patch(pixels, example.corner, example.width, high)
            level -= weight * example.mean
            for v in range(vectors):
                patch[v] += weight * high[v]
        for v in range(vectors):
            patch[v] += level
        add_patch(patch, query.corner, query.width, confidence[column], sums, coverage, window)
