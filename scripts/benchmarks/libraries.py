"""Time each hand-written loop beside the nearest library call, on one tile: python scripts/benchmarks/libraries.py"""

import timeit

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, sparse, spatial
from skimage import data
from threadpoolctl import threadpool_limits

from selfsr_cli.config.loading import load_settings
from selfsr_cli.core.degradation.kernels import Kernel, banded
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.degradation.resample import apply
from selfsr_cli.core.denoise.shrinkage import shrink
from selfsr_cli.core.grid import grid_of, scaled
from selfsr_cli.core.selfexample import lrmr
from selfsr_cli.core.selfexample.aggregate import empty_aggregation
from selfsr_cli.core.selfexample.dictionary import join
from selfsr_cli.core.selfexample.linear_mapping import ridge_weights
from selfsr_cli.core.selfexample.patches import describe
from selfsr_cli.core.selfexample.pyramid import examples_below, low_patches
from selfsr_cli.core.selfexample.search import find_neighbours


def contests():
    """Each loop's name, its call, the library's name and its call. A library is let off any part that it lacks."""
    plane, settings = data.camera()[100:316, 150:366].astype(np.float32), load_settings().settings
    grid, finer = grid_of(plane), scaled(grid_of(plane), 1.19)
    matrix = banded(grid[0], finer[0], Kernel("lanczos"))
    csr = sparse.csr_array(matrix.dense(len(plane)).astype(np.float32))
    yield "resample", lambda: apply(plane, matrix, matrix), "scipy.sparse", lambda: (csr @ (csr @ plane).T).T

    table, blocks = np.ones((8, 8), np.float32), sliding_window_view(plane, (8, 8))[::2]
    transforms = lambda: fft.idctn(fft.dctn(blocks, axes=(2, 3)), axes=(2, 3))  # noqa: E731
    yield "shrinkage", lambda: shrink(plane, plane * 0 + 5, table, table), "scipy.fft's transforms alone", transforms

    interpolated, low = low_patches(plane, grid, finer, settings)
    queries, k = describe(low, settings.patches, 5, 0), settings.lrmr.neighbours
    dictionary = join(list(examples_below(plane, 2, 1.19, Degradation(), settings)))
    search = lambda: find_neighbours(dictionary.features, queries.features, 16, k, 96)  # noqa: E731
    tree = lambda: spatial.KDTree(dictionary.features, 96).query(queries.features, k, eps=10)  # noqa: E731
    yield "search", search, "scipy.spatial.KDTree, approximate", tree

    neighbours = search()
    lows = dictionary.features[neighbours.examples.T[: len(queries.features)]]
    solve = lambda: np.linalg.solve(lows @ lows.mT + 10 * np.eye(k), lows @ queries.features[..., None])  # noqa: E731
    yield "ridge", lambda: ridge_weights(dictionary.features, queries, neighbours, 10, 0), "numpy.linalg.solve", solve

    highs = np.random.default_rng(0).standard_normal((len(lows), k, 25), np.float32)
    mixture = dictionary, queries, neighbours, neighbours.distances[0], 5, empty_aggregation(interpolated, 5, 0)
    svds = lambda: [np.linalg.svd(highs, full_matrices=False) for _ in range(settings.lrmr.iterations)]  # noqa: E731
    yield "lrmr", lambda: lrmr.predict_patches(*mixture, settings.lrmr), "numpy.linalg.svd alone", svds


if __name__ == "__main__":
    cv2.setNumThreads(0)
    with threadpool_limits(1):
        for name, ours, library, theirs in contests():
            seconds = [min(timeit.repeat(call, number=1, repeat=5)) for call in (ours, theirs)]
            print(f"{name}: {1000 * seconds[0]:.2f} ms, {seconds[1] / seconds[0]:.1f} times as fast as {library}")
