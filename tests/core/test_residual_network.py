from concurrent.futures import CancelledError

import numpy as np
import pytest
from core.running import psnr, settings_of, upscale
from core.test_upscaler import PHOTOS, gain_over_lanczos, reduced
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data

from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.refine.features import describe_cells
from selfsr_cli.core.refine.perceptron import Perceptron
from selfsr_cli.core.refine.training import train_residual_network
from selfsr_cli.core.workers import Workers

ON = "balanced", "correction.lessons=8", "correction.pixels=1"
OFF = "balanced", "correction.lessons=0"
PLANE = data.camera()[100:160, 200:280] + np.random.default_rng(0).random((60, 80), np.float32)


@pytest.mark.parametrize("turn", [np.fliplr, np.flipud, np.transpose, np.rot90])
def test_a_cell_is_described_alike_however_the_image_is_turned(turn):
    upright = describe_cells(PLANE).features.reshape(30, 40, -1)
    turned = describe_cells(np.ascontiguousarray(turn(PLANE))).features
    numbers = turn(np.arange(30 * 40).reshape(30, 40))
    errors = np.abs(upright.reshape(30 * 40, -1)[numbers.ravel()] - turned).max(1).reshape(numbers.shape)
    assert np.mean(errors[3:-3, 3:-3] < 0.01) > 0.995


def test_painting_reverses_taking():
    cells, other = describe_cells(PLANE), np.random.default_rng(0).standard_normal(PLANE.shape, np.float32)
    np.testing.assert_allclose(cells.paint(cells.take(other), PLANE)[1:-1, 1:-1], other[1:-1, 1:-1], atol=1e-5)


@pytest.mark.parametrize(("scale", "floor"), [(1.5, 0.1), (2, 0.08), (3, 0.02)])
def test_correction_gains_on_photos(scale, floor):
    gains = [gain_over_lanczos(photo, scale, *ON) - gain_over_lanczos(photo, scale, *OFF) for photo in PHOTOS]
    assert np.mean(gains) > floor and min(gains) > -0.05, gains


def test_an_image_with_too_few_pixels_for_its_training_pairs_is_not_corrected():
    assert np.array_equal(upscale(PHOTOS[0], 2, *ON, "correction.pixels=32000"), upscale(PHOTOS[0], 2, *OFF))


def test_best_beats_balanced_on_noisy_input():
    noisy = {"degradation": Degradation(noise=8)}
    best = gain_over_lanczos(PHOTOS[0], 2, "best", "correction.lessons=24", **noisy)
    assert best > gain_over_lanczos(PHOTOS[0], 2, **noisy) + 0.15


@pytest.mark.parametrize("period", [4.8, 5, 5.6])
def test_stripes_that_alias_in_the_training_pairs_are_not_taken_for_aliases(period):
    y, x = np.mgrid[:200, :200]
    truth = (128 + 70 * np.sin(2 * np.pi * (y + 0.1 * x) / period) * np.exp(-(((x - 100) / 30) ** 2))).astype(np.uint8)
    result = upscale(reduced(truth, 2), 2, *ON, "correction.lessons=24")
    assert psnr(result[10:-10, 10:-10], truth[10:-10, 10:-10]) > 32  # Lanczos: 27 to 32; learning from moiré: 21 to 30


def test_threads_change_no_pixel():
    pixels, chosen = PHOTOS[0][:140, :140], (*ON, "correction.thorough=true", "tile=64")
    assert np.array_equal(upscale(pixels, 2.6, *chosen), upscale(pixels, 2.6, *chosen, jobs=3))


@settings(max_examples=12)
@given(st.integers(12, 50), st.integers(12, 50), st.floats(1.2, 6), st.integers(1, 5), st.sampled_from("BHf"))
def test_any_image_changes_only_a_little(height, width, scale, channels, kind):
    unit = {"B": 1, "H": 257, "f": 1e20}[kind]
    pixels = (np.tile(PHOTOS[0], 2)[100 : 100 + height, 60 : 60 + width, :channels] * float(unit)).astype(kind)
    if alpha := channels in (2, 5):
        pixels[..., -1] = 1 if kind == "f" else 255 * unit
    corrected = upscale(pixels, scale, *ON, "correction.thorough=true", alpha=alpha)
    assert psnr(corrected, upscale(pixels, scale, *OFF, alpha=alpha), 255 * unit) > 36


def test_flat_parts_stay_flat():
    pixels = np.full((100, 200), 200, np.uint8)
    pixels[:, :100] = PHOTOS[1][:100, :100]
    assert (upscale(pixels, 2, *ON, "correction.thorough=true")[:, 240:] == 200).all()


def test_a_run_that_is_stopped_in_the_middle_of_training_goes_no_further(monkeypatch):
    rounds = []
    monkeypatch.setattr(Perceptron, "fit", lambda *_: (rounds.append(True), workers.stopping.set()))
    settings = settings_of(*ON, "correction.steps=2000")
    with Workers(1) as workers, pytest.raises(CancelledError):
        train_residual_network(PLANE.shape, lambda *_: PLANE, 2, Degradation(), settings, workers)
    assert rounds == [True]
