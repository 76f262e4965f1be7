import numpy as np
import pytest
from estimate.scenes import bicubic, coded, estimated, noisy, photo, psnr, text
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dctn, idctn

from selfsr_cli.core.colour import Colour
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.denoise.denoiser import Denoiser, is_due
from selfsr_cli.core.denoise.shrinkage import shrink
from selfsr_cli.core.frame import Frame


def planes_of(frame):
    return Colour(frame).split(frame.pixels)


def clean(planes, origin, degradation):
    return Denoiser.of(planes, origin, degradation).denoised(planes)


@given(height=st.integers(1, 30), width=st.integers(1, 50))
def test_shrinking_by_nothing_gives_the_plane_back(height, width):
    plane = np.random.default_rng(0).uniform(0, 255, (height, width)).astype(np.float32)
    np.testing.assert_allclose(shrink(plane, 0 * plane, *np.zeros((2, 8, 8), np.float32)), plane, atol=0.01)


def test_shrinking_matches_a_plain_loop_over_blocks():
    rng = np.random.default_rng(0)
    plane, noise = (rng.uniform(0, most, (30, 41)).astype(np.float32) for most in (60, 10))
    sigmas, steps = (rng.uniform(1, most, (8, 8)).astype(np.float32) for most in (3, 30))
    sums, weights = np.zeros((2, *plane.shape))
    for top in range(0, 23, 2):
        for left in range(34):
            block = np.s_[top : top + 8, left : left + 8]
            coefficients = dctn(plane[block].astype(float), norm="ortho")
            thresholds = np.hypot(sigmas * noise[top + 4, left + 4], steps)
            gains = coefficients**4 / (coefficients**4 + thresholds**4)
            gains[0, 0] = 1
            kept = np.sum(gains**2)
            weight = kept**-2
            gains += (1 - gains) * kept**2 / (kept**2 + 14**2)
            sums[block] += weight * idctn(gains * coefficients, norm="ortho")
            weights[block] += weight
    inner = np.s_[:-7, :-7]  # beyond it, blocks reach into the padding
    np.testing.assert_allclose(shrink(plane, noise, sigmas, steps)[inner], (sums / weights)[inner], atol=0.01)


def test_clean_input_costs_nothing():
    assert not is_due(estimated(bicubic(photo("coffee"))), 1)
    assert is_due(Degradation(noise=5), 1) and not is_due(Degradation(noise=5), 0)


def test_noise_is_removed_up_to_its_border_and_not_from_print_beside_it():
    page = bicubic(text(26))[..., :1].copy()
    page[70:] = noisy(np.full_like(page[70:], 128), 12)
    noise = Denoiser.of(planes_of(Frame(page)), (0, 0), Degradation(noise=12)).noise
    assert np.median(noise[:64]) == 0 and noise[:64].mean() < 0.5
    assert noise[72:].mean() > 11.8


@pytest.mark.parametrize(
    ("damage", "least_gain"),
    [
        (lambda pixels: Frame(noisy(pixels, 10)), 3),
        (lambda pixels: coded(pixels, "jpeg", 30), 0.5),
        (lambda pixels: coded(pixels, "jpeg", 80), 0.3),
        (lambda pixels: coded(pixels, "webp", 50), 0.1),
    ],
)
def test_denoising_brings_every_plane_nearer_to_the_truth(damage, least_gain):
    truth = bicubic(photo("astronaut"))
    frame = damage(truth)
    before, true = planes_of(frame), planes_of(Frame(truth))
    after = clean(before, (0, 0), estimated(frame))
    gains = [psnr(after[plane], true[plane]) - psnr(before[plane], true[plane]) for plane in range(3)]
    assert gains[0] > least_gain
    assert min(gains) > 0  # subsampled chroma gains most as it is enlarged: see test_look.py


def test_a_tile_is_denoised_like_the_same_place_in_the_whole_image():
    frame = coded(bicubic(photo("camera")), "jpeg", 40)
    degradation, planes = estimated(frame), planes_of(frame)
    whole = clean(planes, (0, 0), degradation)[0]
    tile = clean([np.ascontiguousarray(planes[0][38:160, 51:170])], (38, 51), degradation)[0]
    np.testing.assert_allclose(tile[16:-16, 16:-16], whole[54:144, 67:154], atol=0.01)


def test_back_projection_ignores_what_quantisation_explains_and_no_more():
    degradation = estimated(coded(bicubic(photo("camera")), "jpeg", 40))
    residual = np.random.default_rng(0).normal(0, 1, (37, 45)).astype(np.float32)
    beyond = Denoiser.of([residual], (-5, 3), degradation).tolerance(0 * residual)
    assert np.abs(beyond(0.2 * residual)).max() < 1e-3
    kept = beyond(500 * residual)
    assert np.linalg.norm(kept - 500 * residual) < 0.05 * np.linalg.norm(500 * residual)
