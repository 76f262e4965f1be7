import math

import cv2
import numpy as np
import pytest
from skimage import color, data, metrics

from selfsr_cli.core.frame import Frame
from selfsr_cli.evaluation.metrics import score

TRUTH = data.astronaut()[:300, :200]  # taller than one strip
RESULT = cv2.GaussianBlur(TRUTH, (0, 0), 1.2)
CHANNELS = {
    "studio": lambda rgb: color.rgb2ycbcr(rgb)[..., :1],
    "full": lambda rgb: 255 * color.rgb2yiq(rgb)[..., :1],
    "rgb": lambda rgb: rgb.astype(float),
}


@pytest.mark.parametrize("luma", CHANNELS)
@pytest.mark.parametrize("border", [0, 3, 20])  # 20 leaves a last strip that is lower than the window
def test_scores_agree_with_scikit_image(luma, border):
    inside = np.s_[border : 300 - border, border : 200 - border]
    result, truth = (CHANNELS[luma](image[inside]) for image in (RESULT, TRUTH))
    psnr = metrics.peak_signal_noise_ratio(truth, result, data_range=255)
    ssim = metrics.structural_similarity(
        truth, result, data_range=255, channel_axis=2, gaussian_weights=True, use_sample_covariance=False
    )
    assert score(Frame(RESULT), Frame(TRUTH), luma, border) == pytest.approx(
        (psnr, ssim), abs=1e-9
    )  # float64 throughout


@pytest.mark.parametrize("convert", [lambda pixels: pixels * np.uint16(257), lambda pixels: pixels / np.float32(255)])
def test_depth_does_not_change_the_score(convert):
    assert score(Frame(convert(RESULT)), Frame(convert(TRUTH))) == pytest.approx(
        score(Frame(RESULT), Frame(TRUTH)), abs=1e-5
    )


def test_colour_hidden_under_alpha_does_not_count():
    truth = np.dstack([TRUTH, np.full(TRUTH.shape[:2], 255, np.uint8)])
    truth[:50, :, 3] = 0
    result = truth.copy()
    result[:50, :, :3] = 7
    assert score(Frame(result, alpha=True), Frame(truth, alpha=True)) == (math.inf, pytest.approx(1))


def test_an_image_smaller_than_the_window_has_only_a_psnr():
    psnr, ssim = score(Frame(np.ones((4, 20, 1), np.uint8)), Frame(np.zeros((4, 20, 1), np.uint8)), "full")
    assert psnr == pytest.approx(20 * math.log10(255))
    assert math.isnan(ssim)


@pytest.mark.parametrize("luma", CHANNELS)
def test_a_result_may_have_another_depth_and_more_channels(luma):
    truth, result = Frame(TRUTH[..., :1]), RESULT[..., :1]
    deep_colour = Frame(result.repeat(3, axis=2) * np.uint16(257))
    assert score(deep_colour, truth, luma) == pytest.approx(score(Frame(result), truth, luma), abs=1e-5)
