import numpy as np
import pytest
from core.running import settings_of
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from skimage import data

from selfsr_cli.core.grid import grid_of, scaled
from selfsr_cli.core.refine.block_matching import find_groups
from selfsr_cli.core.selfexample.patches import describe
from selfsr_cli.core.selfexample.pyramid import low_patches
from selfsr_cli.core.selfexample.search import LARGEST_LEAF, find_neighbours

K = 4
PHOTO = data.camera()[100:180, 180:260].astype(np.float32)


def found_distances(examples, queries, leaf):
    """Each query's true squared distances to what was found for it."""
    order, nearest, _ = find_neighbours(examples, queries, 16, K, leaf)
    assert sorted(order) == list(range(len(queries)))
    nearest = nearest[:, : len(queries)].T[np.argsort(order)]
    assert all(len(set(row)) == K for row in nearest)
    return np.take_along_axis(cdist(queries, examples, "sqeuclidean"), nearest.astype(int), 1)


@given(st.integers(K, 300), st.integers(1, 70), st.integers(0, 99))
def test_one_leaf_is_exact_search(example_count, query_count, seed):
    rng = np.random.default_rng(seed)
    examples, queries = (rng.normal(0, 20, (count, 16)).astype(np.float32) for count in (example_count, query_count))
    exact = np.sort(cdist(queries, examples, "sqeuclidean"))[:, :K]
    # The index in a key's low 9 bits can swap distances that agree to 14 bits.
    np.testing.assert_allclose(found_distances(examples, queries, LARGEST_LEAF), exact, rtol=2e-4)


def test_the_tree_finds_nearly_the_nearest_on_real_patches():
    settings = settings_of()
    lows = (low_patches(PHOTO, grid_of(PHOTO), scaled(grid_of(PHOTO), ratio), settings)[1] for ratio in (1, 1.2))
    examples, queries = (describe(low, settings.patches, 1, 0).features for low in lows)
    exact = cdist(queries, examples, "sqeuclidean").min(1)
    excess = found_distances(examples, queries, 64)[:, 0] / exact
    assert np.mean(excess < 1.001) > 0.5 and np.percentile(excess, 80) < 2


def test_identical_examples_are_still_split():
    examples, queries = np.ones((3 * LARGEST_LEAF, 16), np.float32), np.ones((100, 16), np.float32)
    assert not found_distances(examples, queries, 8).any()


def test_all_features_keep_the_distances_of_the_pixels():
    settings = settings_of("paper-linear-mapping")
    interpolated, low = low_patches(PHOTO, grid_of(PHOTO), grid_of(PHOTO), settings)
    features, places, _ = describe(low, settings.patches, 7, 0)
    pixels = interpolated.ravel()[
        places["corner"][:, None] + np.add.outer(np.arange(5) * interpolated.shape[1], np.arange(5)).ravel()
    ]
    centred = pixels - pixels.mean(1, keepdims=True)
    np.testing.assert_allclose(places["mean"], pixels.mean(1), atol=1e-3)
    np.testing.assert_allclose(cdist(features, features[:20]), cdist(centred, centred[:20]), atol=1e-2)


def test_a_single_pyramid_patch_covers_its_twins_footprint():
    ramp = np.tile(np.arange(40, dtype=np.float32), (40, 1))
    settings = settings_of("paper-single-pyramid")
    interpolated, low = low_patches(ramp, grid_of(ramp), scaled(grid_of(ramp), 1.25), settings)
    patch = low.samples[:, 20, 21].reshape(4, 4)
    np.testing.assert_allclose(np.diff(patch), 1, atol=1e-4)  # four input pixels wide
    assert patch.mean() == pytest.approx(interpolated[20:25, 21:26].mean(), abs=1e-4)


@pytest.mark.parametrize("phase", [0, 1, 2])
def test_groups_are_the_nearest_patches_within_the_radius(phase):
    settings = settings_of().refinement
    size, radius, width = settings.size, settings.radius, PHOTO.shape[1]
    windows = np.lib.stride_tricks.sliding_window_view(PHOTO, (size, size))
    for group in find_groups(PHOTO, radius + size, size, phase, settings).T[::7]:
        rows, columns = np.divmod(group.astype(int), width)
        top, left = rows[0] - radius, columns[0] - radius
        around = windows[top : top + 2 * radius + 1, left : left + 2 * radius + 1]
        distances = ((around - around[radius, radius]) ** 2).sum((2, 3))
        exact = np.sort(distances, None)[: settings.members]
        np.testing.assert_allclose(distances[rows - top, columns - left], exact, rtol=1e-3)
