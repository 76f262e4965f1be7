"""Low-rank matrix recovery (Wang et al., eq. 4): robust PCA of each patch's high-resolution examples.

It solves for 16 patches at a time. A matrix is stored by columns: `matrix[j]` is example j.
"""

import numpy as np

from selfsr_cli.core.selfexample import linear_mapping
from selfsr_cli.core.selfexample.aggregate import Aggregation, add_patch, patches_into_lanes, take_patch
from selfsr_cli.core.selfexample.dictionary import Dictionary
from selfsr_cli.core.selfexample.patches import Patches
from selfsr_cli.core.selfexample.search import Neighbours
from selfsr_cli.core.settings import LrmrSettings
from selfsr_cli.core.simd.algebra import dot
from selfsr_cli.core.simd.jit import compiled, inlined
from selfsr_cli.core.simd.lanes import (
    HALF,
    WIDTH,
    Array,
    Fixed,
    Lanes,
    absolute,
    copysign,
    fixed,
    load,
    maximum,
    minimum,
    padded,
    splat,
    sqrt,
    stack,
    transpose,
)

_TINY = 1e-12


def predict_patches(
    dictionary: Dictionary, queries: Patches, neighbours: Neighbours, confidence: Array, size: int,
    aggregation: Aggregation, settings: LrmrSettings,
) -> None:  # fmt: skip
    """Add each query's high-resolution patch to the aggregation, with its `confidence`."""
    agree = neighbours.distances[-1, : len(neighbours.order)] < settings.agreement**2
    if agree.any():  # such examples hold no outliers, and are their own low-rank part
        linear_mapping.predict_patches(
            dictionary, queries, *_among(neighbours, confidence, agree), size, aggregation, settings
        )
        neighbours, confidence = _among(neighbours, confidence, ~agree)
    weights = linear_mapping.neighbour_weights(dictionary, queries, neighbours, settings)
    mixture = dictionary.places, dictionary.pixels, queries.places, neighbours.order, neighbours.examples
    sums, coverage, window = aggregation
    solver = settings.sparsity, settings.norm == "l2,1", settings.iterations, settings.penalty_growth
    _mix_low_rank_parts(
        *mixture, weights, confidence, fixed(settings.neighbours), fixed(size), sums, coverage, window, *solver
    )


def _among(neighbours: Neighbours, confidence: Array, chosen: Array) -> tuple[Neighbours, Array]:
    kept = np.flatnonzero(chosen)
    columns = np.resize(kept, padded(len(kept)))
    examples, distances = (each.take(columns, axis=1) for each in (neighbours.examples, neighbours.distances))
    return Neighbours(neighbours.order[kept], examples, distances), confidence[columns]


@inlined
def _rotate(left: Lanes, right: Lanes, cosine: Lanes, sine: Lanes) -> None:
    for i in range(len(left)):
        left[i], right[i] = cosine * left[i] - sine * right[i], sine * left[i] + cosine * right[i]


@inlined
def _jacobi_sweep(columns: Lanes, basis: Lanes, energies: Lanes) -> None:
    """Make each pair of `columns` orthogonal in turn, rotating `basis` alike and keeping their squared lengths."""
    k, area = columns.shape
    for gap in range(1, k):  # by gaps, so that successive rotations seldom wait for each other
        for p in range(k - gap):
            q = p + gap
            product = dot(columns[p], columns[q], 0, area)
            spread = 0.5 * (energies[q] - energies[p])
            tangent = product / (spread + copysign(sqrt(spread * spread + product * product + _TINY), spread))
            cosine = 1 / sqrt(1 + tangent * tangent)
            _rotate(columns[p], columns[q], cosine, cosine * tangent)
            _rotate(basis[p], basis[q], cosine, cosine * tangent)
            energies[p] -= tangent * product
            energies[q] += tangent * product


@inlined
def _shrink_singular_values(
    matrix: Lanes, threshold: Lanes, sweeps: int, basis: Lanes, columns: Lanes, energies: Lanes
) -> None:
    """The nuclear norm's proximal step, in place, by one-sided Jacobi from the last call's right singular vectors."""
    k, area = matrix.shape
    for j in range(k):
        for i in range(area):
            value = splat(0)
            for c in range(k):
                value += basis[j, c] * matrix[c, i]
            columns[j, i] = value
        energies[j] = dot(columns[j], columns[j], 0, area)
    for _ in range(sweeps):
        _jacobi_sweep(columns, basis, energies)
    for j in range(k):
        energies[j] = maximum(1 - threshold / sqrt(maximum(energies[j], _TINY)), 0)
    for c in range(k):
        for i in range(area):
            value = splat(0)
            for j in range(k):
                value += (energies[j] * basis[j, c]) * columns[j, i]
            matrix[c, i] = value


@inlined
def _keep_inliers(matrix: Lanes, limit: Lanes, by_rows: bool) -> None:
    """Take the sparse part away, in place: what exceeds `limit` in each entry (l1) or each row's length (l2,1)."""
    k, area = matrix.shape
    for i in range(area):
        if by_rows:
            squares = splat(_TINY)
            for j in range(k):
                squares += matrix[j, i] * matrix[j, i]
            share = minimum(limit / sqrt(squares), 1)
            for j in range(k):
                matrix[j, i] *= share
        else:
            for j in range(k):
                matrix[j, i] = maximum(minimum(matrix[j, i], limit), 0 - limit)


@inlined
def recover_low_rank(
    data: Lanes, sparsity: float, by_rows: bool, iterations: int, growth: float,
    low_rank: Lanes, scratch: Lanes, basis: Lanes,
) -> None:  # fmt: skip
    """Minimise |A|_* + sparsity |E| subject to data = A + E, by Lin's inexact augmented Lagrange multipliers.

    With penalty mu and the multiplier Y held as Y / mu, an iteration is
        E = shrink(data - A + Y, sparsity / mu),  A = shrink_singular_values(data - E + Y, 1 / mu),
        Y = (Y + data - A - E) / growth,  mu = mu x growth.
    Lin starts from the spectral norm; the Frobenius norm, which is close for similar patches, stands in for it.

    data, low_rank : (k, area); `low_rank` receives A
    scratch        : (2, k, area)
    basis          : (k + 1, k)
    """
    k, area = data.shape
    multiplier, columns, energies = scratch[0], scratch[1], basis[k]
    squares, peak = splat(_TINY), splat(0)
    for j in range(k):
        for i in range(area):
            squares += data[j, i] * data[j, i]
            peak = maximum(peak, absolute(data[j, i]))
        for c in range(k):
            basis[j, c] = splat(j == c)
    threshold = 0.8 * sqrt(squares)  # 1 / mu
    start = threshold / maximum(sqrt(squares), peak / sparsity)
    for j in range(k):
        for i in range(area):
            low_rank[j, i], multiplier[j, i] = splat(0), start * data[j, i]

    for iteration in range(iterations):
        for j in range(k):
            for i in range(area):
                multiplier[j, i] += data[j, i] - low_rank[j, i]
        _keep_inliers(multiplier, sparsity * threshold, by_rows)
        for j in range(k):
            for i in range(area):
                low_rank[j, i] = multiplier[j, i] = multiplier[j, i] + low_rank[j, i]  # data - E + Y
        _shrink_singular_values(low_rank, threshold, 1 if iteration else 2, basis, columns, energies)
        for j in range(k):
            for i in range(area):
                multiplier[j, i] = (multiplier[j, i] - low_rank[j, i]) * (1 / growth)
        threshold *= 1 / growth


@compiled
def _mix_low_rank_parts(
    examples: Array, pixels: Array, queries: Array, order: Array, nearest: Array, weights: Array, confidence: Array,
    k: Fixed, size: Fixed, sums: Array, coverage: Array, window: Array,
    sparsity: float, by_rows: bool, iterations: int, growth: float,
) -> None:  # fmt: skip
    """Paint the weighted sum of the low-rank parts of each query's examples, with means exchanged for its own."""
    side, vectors, area = len(size), (len(size) + 1) // 2, len(size) ** 2
    patch, square = stack((vectors,)), stack((vectors * WIDTH,))
    data, low_rank = stack((len(k), area)), stack((len(k), area))
    scratch, basis = stack((2, len(k), area)), stack((len(k) + 1, len(k)))
    for first in range(0, len(order), WIDTH):
        for j in range(len(k)):
            for lane in range(WIDTH):
                example = examples[nearest[j, first + lane]]
                take_patch(pixels, example.corner, example.width, patch)
                for v in range(vectors):
                    square[v * WIDTH + lane] = patch[v] - example.mean
            patches_into_lanes(square, side, data[j])

        recover_low_rank(data, sparsity, by_rows, iterations, growth, low_rank, scratch, basis)

        for i in range(area):
            value = splat(0)
            for j in range(len(k)):
                value += load(weights, j * weights.shape[1] + first) * low_rank[j, i]
            square[i // side * HALF + i % side] = value
        for v in range(vectors):
            transpose(square, v * WIDTH)
        for lane in range(min(WIDTH, len(order) - first)):
            query = queries[order[first + lane]]
            for v in range(vectors):
                patch[v] = square[v * WIDTH + lane] + query.mean
            add_patch(patch, query.corner, query.width, confidence[first + lane], sums, coverage, window)
