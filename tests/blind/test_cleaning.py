import numpy as np
import pytest
from blind.scenes import bicubic, coded, estimated, noisy, photo, psnr
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dctn, idctn

from selfsr_cli.core.blind.cleaning import beyond_tolerance, clean, margin
from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.blind.shrinkage import shrink
from selfsr_cli.core.colour import Colour
from selfsr_cli.core.frame import Frame


def planes_of(frame):
    return Colour(frame).split(frame.pixels)


@given(height=st.integers(1, 30), width=st.integers(1, 50))
def test_shrinking_by_nothing_gives_the_plane_back(height, width):
    plane = np.random.default_rng(0).uniform(0, 255, (height, width)).astype(np.float32)
    np.testing.assert_allclose(shrink(plane, np.zeros((8, 8), np.float32)), plane, atol=0.01)


def test_shrinking_matches_a_plain_loop_over_blocks():
    rng = np.random.default_rng(0)
    plane, thresholds = rng.uniform(0, 60, (30, 41)).astype(np.float32), rng.uniform(5, 40, (8, 8)).astype(np.float32)
    sums, weights = np.zeros((2, *plane.shape))
    for top in range(0, 23, 2):
        for left in range(34):
            block = np.s_[top : top + 8, left : left + 8]
            coefficients = dctn(plane[block].astype(float), norm="ortho")
            gains = coefficients**4 / (coefficients**4 + thresholds**4)
            gains[0, 0] = 1
            kept = np.sum(gains**2)
            weight = kept**-2
            gains += (1 - gains) * kept**2 / (kept**2 + 14**2)
            sums[block] += weight * idctn(gains * coefficients, norm="ortho")
            weights[block] += weight
    inner = np.s_[:-7, :-7]  # beyond it, blocks reach into the padding
    np.testing.assert_allclose(shrink(plane, thresholds)[inner], (sums / weights)[inner], atol=0.01)


def test_clean_input_costs_nothing():
    planes = planes_of(Frame(photo("coffee")))
    assert margin(Degradation()) == 0
    assert clean(planes, (0, 0), Degradation()) is planes
    assert beyond_tolerance(planes[0], (0, 0), Degradation()) is planes[0]


@pytest.mark.parametrize(
    ("damage", "least_gain"),
    [
        (lambda pixels: Frame(noisy(pixels, 10)), 3),
        (lambda pixels: coded(pixels, "jpeg", 30), 0.5),
        (lambda pixels: coded(pixels, "jpeg", 80), 0.3),
        (lambda pixels: coded(pixels, "webp", 50), 0.1),
    ],
)
def test_cleaning_brings_every_plane_nearer_to_the_truth(damage, least_gain):
    truth = bicubic(photo("astronaut"))
    frame = damage(truth)
    before, true = planes_of(frame), planes_of(Frame(truth))
    after = clean(before, (0, 0), estimated(frame))
    gains = [psnr(after[plane], true[plane]) - psnr(before[plane], true[plane]) for plane in range(3)]
    assert gains[0] > least_gain
    assert min(gains) > 0.1


def test_a_tile_is_cleaned_like_the_same_place_in_the_whole_image():
    frame = coded(bicubic(photo("camera")), "jpeg", 40)
    degradation, planes = estimated(frame), planes_of(frame)
    whole = clean(planes, (0, 0), degradation)[0]
    tile = clean([np.ascontiguousarray(planes[0][38:160, 51:170])], (38, 51), degradation)[0]
    np.testing.assert_allclose(tile[16:-16, 16:-16], whole[54:144, 67:154], atol=0.01)


def test_back_projection_ignores_what_quantisation_explains_and_no_more():
    degradation = estimated(coded(bicubic(photo("camera")), "jpeg", 40))
    residual = np.random.default_rng(0).normal(0, 1, (37, 45)).astype(np.float32)
    assert np.abs(beyond_tolerance(0.2 * residual, (-5, 3), degradation)).max() < 1e-3
    kept = beyond_tolerance(500 * residual, (-5, 3), degradation)
    assert np.linalg.norm(kept - 500 * residual) < 0.05 * np.linalg.norm(500 * residual)
