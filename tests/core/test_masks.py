"""Outliers, highlights and colour under clear alpha stay where they are."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import data

from selfsr_cli import upscale

PHOTO = data.astronaut()[60:156, 160:288]


def psnr(one, other, peak=255):
    return 10 * np.log10(peak**2 / np.mean(np.square(one.astype(float) - other)))


@pytest.mark.parametrize("blur", [0, 2])
def test_a_highlight_affects_only_its_surroundings(blur):
    plain, light = (PHOTO / 255).astype("f4"), np.zeros(PHOTO.shape, "f4")
    light[10:14, 10:14] = 5000
    lit = upscale(plain + (cv2.GaussianBlur(light, (0, 0), blur) if blur else light))
    assert psnr(lit[60:, 60:], upscale(plain)[60:, 60:], 1) > 40  # Lanczos is 33 dB from it
    assert lit.min() > -0.2 and lit.max() > 2000


def test_a_hot_pixel_does_not_set_the_range_of_12_bits():
    plain = PHOTO[..., 1].astype("u2") * 16
    hot = plain.copy()
    hot[3, 3] = 65535
    result = upscale(hot)
    assert (result[6:8, 6:8] == 65535).all()
    assert psnr(result[8:], upscale(plain)[8:], 4095) > 48


@given(st.sampled_from([np.nan, np.inf, -np.inf, -3e38, 1e9]), st.integers(0, 2**32 - 1), st.sampled_from([1.5, 2, 3]))
def test_scattered_holes_stay_and_leak_nowhere(hole, seed, scale):
    plane = (PHOTO[:24, :32, 1] / 255).astype("f4")
    plane[np.random.default_rng(seed).random(plane.shape) < 0.2] = hole
    result = upscale(plane, scale, "fast")
    copied = upscale(plane, scale, method="nearest")
    is_hole = ~(np.abs(copied) <= 1)
    assert np.array_equal(result[is_hole], copied[is_hole], equal_nan=True)
    assert np.abs(result[~is_hole] - copied[~is_hole]).max() < 0.4


def packed(gloss):
    alpha = np.zeros(PHOTO.shape[:2], np.uint8)
    alpha[30:60, 70:110] = gloss
    return np.dstack([PHOTO, alpha])


@pytest.mark.parametrize("gloss", [200, 5])
def test_colour_under_clear_and_faint_alpha_is_upscaled_and_kept(gloss):
    result, plain = upscale(packed(gloss))[..., :3], upscale(PHOTO)
    assert psnr(result[:50], plain[:50]) > 38  # repeating pixels gives 30
    assert psnr(result[70:110, 150:210], plain[70:110, 150:210]) > 38


def test_separate_alpha_leaves_colour_as_if_there_were_none():
    result = upscale(packed(200), config={"alpha": "separate"})
    assert np.array_equal(result[..., :3], upscale(PHOTO))
    assert (
        np.abs(
            cv2.resize(result[..., 3], (128, 96), interpolation=cv2.INTER_AREA) - packed(200)[..., 3].astype(int)
        ).mean()
        < 1
    )


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_hidden_colour_never_reaches_a_visible_pixel(dtype):
    one = (packed(255) * ((1 if dtype == "float32" else np.iinfo(dtype).max) / 255)).astype(dtype)
    other = np.where(one[..., 3:] > 0, one, 0).astype(dtype)
    one, other = upscale(one), upscale(other)
    visible = one[..., 3] > 0
    assert np.abs(one[visible] - other[visible].astype(float)).max() <= 0.004 * one.max()


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_a_cut_out_gets_no_specks_or_pinholes(scale):
    mask = cv2.circle(np.zeros(PHOTO.shape[:2], np.uint8), (60, 45), 35, 255, -1)
    alpha = upscale(np.dstack([cv2.GaussianBlur(PHOTO, (0, 0), 0.6), mask]), scale)[..., 3]
    blocks, square = mask.repeat(scale, 0).repeat(scale, 1), np.ones(((scale + 1) // 2 * 2 + 1,) * 2, np.uint8)
    assert alpha[cv2.dilate(blocks, square) == 0].max() == 0
    assert alpha[cv2.erode(blocks, square) == 255].min() == 255
