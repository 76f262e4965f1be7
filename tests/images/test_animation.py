"""Animations keep their frames and timing, and what is still stays still."""

from io import BytesIO
from itertools import pairwise

import cv2
import numpy as np
import pytest
from images.pictures import convert, doubled, error, raw_png, read, saved, smooth
from PIL import Image, ImageSequence

from selfsr_cli.config.loading import load_settings
from selfsr_cli.core.animation import upscale_animation
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.frame import Frame
from selfsr_cli.core.refine import training
from selfsr_cli.core.upscaler import upscale_strips
from selfsr_cli.core.workers import Workers
from selfsr_cli.images.reading import open_picture

ANIMATED = ["gif", "png", "webp", "avif"]


def scene(channels=3, count=4):
    """A square of changing colour that moves in the top left of a still texture."""
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 60, (64, 120, 3)), (0, 0), 1.2)
    still = np.clip(smooth(size=(64, 120)) + noise, 0, 255).astype(np.uint8)
    if channels == 4:
        still = np.dstack([still, np.full((64, 120), 255, np.uint8)])
        still[:, -10:] = 0
    frames = [still.copy() for _ in range(count)]
    for number, frame in enumerate(frames):
        frame[4:16, 4 + 3 * number : 16 + 3 * number, :3] = smooth(size=(12, 12), seed=number + 1)
    return frames


def shown(data):
    frames = [
        (np.array(frame.convert("RGBA")), frame.info["duration"])
        for frame in ImageSequence.Iterator(Image.open(BytesIO(data)))
    ]
    return [pixels * (pixels[..., 3:] > 0) for pixels, _ in frames], [duration for _, duration in frames]


def upscaled(frames, size, jobs=1, **settings):
    counted = []
    with Workers(jobs) as workers:
        chosen = load_settings({"extends": "fast", **settings}).settings
        strips = upscale_animation(
            ((Frame(each), Degradation()) for each in frames), size, chosen, workers, counted.append
        )
        results = [np.concatenate(list(each)) for each in strips]
        alone = [
            np.concatenate(list(upscale_strips(Frame(each), size, chosen, Degradation(), workers))) for each in frames
        ]
    assert sum(counted) == len(frames) * size[0] * size[1]
    return results, alone


@pytest.mark.parametrize("format", ANIMATED)
@pytest.mark.parametrize("source_format", ANIMATED)
def test_frames_and_timing_are_kept(source_format, format):
    source = saved([smooth(seed=seed) for seed in range(3)], source_format, duration=[40, 250, 1000], loop=0)
    frames, durations = shown(convert(source, format))
    assert durations == [40, 250, 1000]
    for result, original in zip(frames, shown(source)[0], strict=True):
        assert error(result, doubled(original)) < 3


@pytest.mark.parametrize("format", ["gif", "png", "webp"])
@pytest.mark.parametrize("plays", [0, 1, 3])
def test_the_number_of_plays_is_kept(format, plays):
    output = convert(saved(scene(), "PNG", loop=plays, duration=50), format)
    # A GIF counts repeats, and has no count if it plays once.
    expected = {0: 0, 1: None, 3: 2}[plays] if format == "gif" else plays
    assert Image.open(BytesIO(output)).info.get("loop") == expected
    assert open_picture(BytesIO(output)).animation.plays == plays


@pytest.mark.parametrize("format", ["gif", "png"])
def test_repeated_frames_are_kept(format):
    assert len(shown(convert(raw_png([smooth()] * 3), format))[0]) == 3


def test_a_gif_of_few_colours_keeps_them_exactly():
    random = np.random.default_rng(0)
    frames = list(random.integers(0, 256, (200, 3), np.uint8)[random.integers(0, 200, (2, 30, 30))])
    results, _ = shown(convert(raw_png(frames), "gif"))
    assert np.array_equal(results[0][..., :3], doubled(frames[0]))


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_apng_keeps_16_bits(channels):
    frames = [smooth(channels, np.uint16, seed=seed) for seed in range(2)]
    output = convert(raw_png(frames), "png")
    assert all(np.array_equal(a.pixels, doubled(b)) for a, b in zip(read(output), frames, strict=True))
    assert open_picture(BytesIO(output)).animation.delays() == [1000 / 30] * 2


def test_a_half_transparent_frame_over_an_opaque_one_is_opaque():
    frames = [np.full((4, 4, 4), colour, np.uint8) for colour in [(255, 0, 0, 255), (0, 0, 255, 128)]]
    assert read(raw_png(frames, blend=1))[1].pixels[0, 0].tolist() == [127, 0, 128, 255]


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        *((mode, {}) for mode in ("L", "LA", "P", "RGB", "RGBA")),
        *(("RGBA", options) for options in ({"default_image": True}, {"disposal": 1}, {"disposal": 2})),
        ("P", {"transparency": 0}),
    ],
)
def test_apng_is_read_however_it_is_stored(mode, options):
    frames = [Image.fromarray(each[..., : 4 if "A" in mode else 3]).convert(mode) for each in scene(4)]
    source = saved(frames, "PNG", duration=50, **options)
    image = Image.open(BytesIO(source))
    results = shown(convert(source, "png"))[0]
    assert len(results) == 4 - image.default_image
    for number, result in enumerate(results, image.default_image):
        image.seek(number)
        expected = np.array(image.convert("RGBA"))
        assert np.array_equal(result, doubled(expected * (expected[..., 3:] > 0)))


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize(("format", "quality"), [("gif", None), ("png", None), ("webp", 80), ("avif", 80)])
def test_encoders_leave_still_parts_still(format, quality, channels):
    source = scene(channels, count=12)
    frames, _ = shown(convert(saved(source, "PNG", duration=50), format, quality=quality))
    for before, after in pairwise(frames):
        assert np.array_equal(before[48:], after[48:]) and np.array_equal(before[:, 128:], after[:, 128:])
    assert error(frames[-1][..., :channels], doubled(source[-1])) < 6
    assert error(frames[-1][8:32, 74:98, :3], doubled(source[-1])[8:32, 74:98, :3]) < 12


@pytest.mark.parametrize("size", [(128, 240), (96, 180), (107, 201)])
def test_upscaling_changes_only_what_is_near_a_change(size):
    results, alone = upscaled(scene(), size)
    below, beside = round(21 * size[0] / 64), round(30 * size[1] / 120)
    for before, after in pairwise([*results, results[0]]):
        assert np.array_equal(before[below:], after[below:]) and np.array_equal(before[:, beside:], after[:, beside:])
    for result, expected in zip(results, alone, strict=True):
        # Other examples give slightly other detail; a stale or shifted square would be off by ten or more.
        assert error(result[:below, :beside], expected[:below, :beside]) < 1.5


def test_frames_that_are_made_side_by_side_come_out_the_same():
    frames = scene(count=12)
    assert np.array_equal(upscaled(frames, (96, 180), jobs=3)[0], upscaled(frames, (96, 180))[0])


def test_a_scene_that_returns_to_its_start_closes_the_loop():
    frames = scene()
    results, _ = upscaled([*frames, frames[0]], (128, 240))
    assert np.array_equal(results[0], results[-1])


def test_a_change_at_a_wrapped_edge_reaches_the_other_side():
    frames = [np.full((40, 100, 3), 128, np.uint8) for _ in range(2)]
    frames[1][:, 0] = 255
    results, alone = upscaled(frames, (80, 200), edges="wrap")
    assert np.array_equal(results[1][:, -4:], alone[1][:, -4:])


@pytest.mark.parametrize("jobs", [1, 3])
def test_an_animation_trains_once_on_its_first_frame_with_detail(monkeypatch, jobs):
    fits, fitted = [], training._fitted
    monkeypatch.setattr(training, "_fitted", lambda *given: (fits.append(True), fitted(*given))[1])
    frames = [np.zeros((64, 120, 3), np.uint8), *(np.roll(scene()[0], 9 * shift, 1) for shift in range(4))]
    settings = load_settings({"extends": "fast", "correction": {"lessons": 8, "pixels": 32, "steps": 10}}).settings
    with Workers(jobs) as workers:
        pairs = ((Frame(each), Degradation()) for each in frames)
        results = [next(strips) for strips in upscale_animation(pairs, (128, 240), settings, workers)]
        assert len(fits) == 1
        alone = np.concatenate(list(upscale_strips(Frame(frames[1]), (128, 240), settings, Degradation(), workers)))
    assert np.array_equal(results[1], alone)
