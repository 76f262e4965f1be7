"""The compiled loops of one step against plain NumPy statements of the papers' equations."""

import numba
import numpy as np
import pytest
from core.running import BICUBIC, settings_of
from scipy.spatial.distance import cdist
from skimage import data

from selfsr_cli.core.degradation.kernels import Kernel
from selfsr_cli.core.degradation.operator import ForwardOperator
from selfsr_cli.core.grid import grid_of, scaled
from selfsr_cli.core.selfexample.dictionary import join
from selfsr_cli.core.selfexample.lrmr import recover_low_rank
from selfsr_cli.core.selfexample.patches import describe
from selfsr_cli.core.selfexample.predict import predict
from selfsr_cli.core.selfexample.pyramid import examples_below, low_patches
from selfsr_cli.core.simd.lanes import fixed, load, stack, store

PHOTO = data.camera()[150:174, 230:254].astype(np.float32)


def squares(plane):
    return np.lib.stride_tricks.sliding_window_view(plane.astype(float), (5, 5)).reshape(-1, 25)


def one_step(settings, equation):
    """The product's prediction, and that of `equation(low, high, query)` for the exact neighbours' patches."""
    grid, below = grid_of(PHOTO), scaled(grid_of(PHOTO), 0.8)
    interpolated, low = low_patches(PHOTO, grid, scaled(grid, 1.25), settings)
    examples = next(examples_below(PHOTO, 3, 1.25, BICUBIC, settings))
    ours = predict(describe(low, settings.patches, 1, 0), interpolated, join([examples]), settings)

    lows = squares(
        low_patches(ForwardOperator(grid, below, Kernel("bicubic")).forward(PHOTO), below, grid, settings)[0]
    )
    means = lows.mean(1, keepdims=True)
    lows, highs = lows - means, squares(PHOTO) - means
    sums, counts = np.zeros(interpolated.shape), np.zeros(interpolated.shape)
    for index, query in enumerate(squares(interpolated)):
        centred = query - query.mean()
        nearest = np.argsort(cdist([centred], lows)[0])[: settings.predictor.neighbours]
        y, x = divmod(index, interpolated.shape[1] - 4)
        patch = equation(lows[nearest].T, highs[nearest].T, centred) + query.mean()
        sums[y : y + 5, x : x + 5] += patch.reshape(5, 5)
        counts[y : y + 5, x : x + 5] += 1
    return ours, sums / counts


def assert_alike(ours, expected):
    # Neighbours whose distances agree to four digits may swap; nothing else differs by more than rounding.
    assert np.median(np.abs(ours - expected)) < 0.005 and np.abs(ours - expected).max() < 0.5


def similarity(low, query, decay):
    distances = ((low - query[:, None]) ** 2).sum(0)
    weights = np.exp((distances.min() - distances) / decay**2)
    return weights / weights.sum()


def robust_pca(matrix, sparsity, by_rows, iterations, growth):
    """Lin's inexact ALM with a full SVD."""
    norm = np.linalg.norm(matrix)
    multiplier, mu = matrix / max(norm, np.abs(matrix).max() / sparsity), 1.25 / norm
    low_rank = np.zeros_like(matrix)
    for _ in range(iterations):
        rest = matrix - low_rank + multiplier / mu
        size = np.linalg.norm(rest, axis=1, keepdims=True) if by_rows else np.abs(rest)
        sparse = rest * np.maximum(1 - sparsity / mu / np.maximum(size, 1e-12), 0)
        left, values, right = np.linalg.svd(matrix - sparse + multiplier / mu, full_matrices=False)
        low_rank = left * np.maximum(values - 1 / mu, 0) @ right
        multiplier, mu = multiplier + mu * (matrix - low_rank - sparse), mu * growth
    return low_rank


def test_linear_mapping_is_eq_14():
    settings = settings_of("paper-linear-mapping")
    ridge = settings.linear_mapping.ridge * np.eye(25)

    def equation(low, high, query):
        return high @ low.T @ np.linalg.inv(low @ low.T + ridge) @ query

    assert_alike(*one_step(settings, equation))


def test_neighbour_embedding_is_eq_2_and_6():
    settings = settings_of("paper-linear-mapping", "linear_mapping.weights=similarity")
    assert_alike(*one_step(settings, lambda low, high, query: high @ similarity(low, query, settings.predictor.decay)))


@pytest.mark.parametrize("agreement", [0, 30, 1000])
def test_lrmr_averages_the_low_rank_columns_or_the_examples_themselves_if_they_agree(agreement):
    settings = settings_of("paper-lrmr", "pyramid.kind=double", f"lrmr.agreement={agreement}")
    lrmr = settings.lrmr

    def equation(low, high, query):
        agree = np.linalg.norm(low - query[:, None], axis=0).max() < agreement
        low_rank = high if agree else robust_pca(high, lrmr.sparsity, False, lrmr.iterations, lrmr.penalty_growth)
        return low_rank @ similarity(low, query, lrmr.decay)

    ours, expected = one_step(settings, equation)
    assert np.median(np.abs(ours - expected)) < 0.02 and np.abs(ours - expected).max() < 1  # one sweep for each SVD


@numba.njit(_nrt=False, error_model="numpy")
def _recover(matrices, sparsity, by_rows, iterations, growth, k, area):
    data, low_rank = stack((len(k), len(area))), stack((len(k), len(area)))
    scratch, basis = stack((2, len(k), len(area))), stack((len(k) + 1, len(k)))
    for j in range(len(k)):
        for i in range(len(area)):
            data[j, i] = load(matrices, (j * len(area) + i) * 16)
    recover_low_rank(data, sparsity, by_rows, iterations, growth, low_rank, scratch, basis)
    for j in range(len(k)):
        for i in range(len(area)):
            store(matrices, (j * len(area) + i) * 16, low_rank[j, i])


def recover(matrices, *parameters):
    """The solver, on 16 matrices of 25 x 16."""
    in_lanes = np.ascontiguousarray(matrices.T, np.float32)
    _recover(in_lanes, *parameters, fixed(16), fixed(25))
    return in_lanes.T


def planted(by_rows):
    rng = np.random.default_rng(0)
    low_rank = rng.choice([-1, 1], (16, 25, 1)) * rng.uniform(20, 30, (16, 25, 1)) * rng.uniform(0.7, 1.3, (16, 1, 16))
    spoiled = (np.arange(25) == 3)[:, None] if by_rows else rng.random(low_rank.shape) < 0.04
    return low_rank, low_rank + spoiled * rng.normal(0, 60, low_rank.shape)


def test_a_planted_low_rank_matrix_is_recovered_from_under_outliers():
    low_rank, spoiled = planted(by_rows=False)
    assert np.abs(spoiled - low_rank).max() > 100
    assert np.abs(recover(spoiled, 0.2, False, 30, 1.5) - low_rank).max() < 0.5


@pytest.mark.parametrize(("by_rows", "sparsity"), [(False, 0.2), (True, 0.5)])
def test_the_solver_agrees_with_numpys_svd(by_rows, sparsity):
    spoiled = planted(by_rows)[1] + np.random.default_rng(1).normal(0, 2, (16, 25, 16))
    expected = np.array([robust_pca(matrix, sparsity, by_rows, 20, 1.5) for matrix in spoiled])
    assert np.linalg.norm(recover(spoiled, sparsity, by_rows, 20, 1.5) - expected) < 0.005 * np.linalg.norm(expected)


def test_the_low_rank_part_is_not_zero_at_the_defaults_but_is_as_printed():
    highs = squares(PHOTO)[:256].reshape(16, 16, 25).transpose(0, 2, 1)
    highs = highs - highs.mean(1, keepdims=True)
    for preset in ("paper-lrmr", "balanced"):
        lrmr = settings_of(preset).lrmr
        kept = recover(highs, lrmr.sparsity, lrmr.norm == "l2,1", lrmr.iterations, lrmr.penalty_growth)
        assert np.linalg.norm(kept) > 0.5 * np.linalg.norm(highs)
    assert np.linalg.norm(recover(highs, 0.2, True, 30, 1.5)) < 0.01 * np.linalg.norm(highs)
