"""How much each neighbour's twin counts in a patch's prediction. Results are laid out like `Neighbours`."""

import numpy as np

from selfsr_cli.core.algebra import dot, factorise, gram_matrix, solve
from selfsr_cli.core.jit import kernel
from selfsr_cli.core.lanes import WIDTH, Array, Fixed, aligned, fixed, load, stack, store
from selfsr_cli.core.patches import Patches
from selfsr_cli.core.search import Neighbours, into_lanes


def similarity_weights(neighbours: Neighbours, decay: float) -> Array:
    """Non-local means: exp(-distance / decay^2), summing to 1 (Bevilacqua's eq. 2, Wang's w_k)."""
    weights: Array = np.exp((neighbours.distances[0] - neighbours.distances) / np.float32(decay**2))
    weights /= weights.sum(0)
    return weights


def ridge_weights(examples: Array, queries: Patches, neighbours: Neighbours, ridge: float, growth: float) -> Array:
    """Linear mapping (Bevilacqua's eq. 14 and 15), in its dual form.

    With the low neighbours as the columns of L and their twins as those of H, the prediction for a query q is
    H L.T (L L.T + ridge I)^-1 q = H w, where w = (L.T L + ridge I)^-1 L.T q: a k x k system in place of a d x d one.
    A neighbour's own ridge rises by `growth` times its squared distance.
    """
    weights = aligned(*neighbours.distances.shape)
    sizes = fixed(len(weights)), fixed(queries.detail)
    _solve_ridges(examples, queries.features, *neighbours, ridge, growth, *sizes, weights)
    return weights


@kernel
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
