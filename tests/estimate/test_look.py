"""What the eye sees and a mean PSNR hides."""

import cv2
import numpy as np
import pytest
from estimate.scenes import bicubic, lanczos, noisy, photo, psnr, sampled, text, to_bytes
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import selfsr_cli
from selfsr_cli.config.loading import load_settings
from selfsr_cli.core.estimate.estimator import estimate, estimates
from selfsr_cli.core.frame import Frame
from selfsr_cli.core.settings import DegradationSettings
from selfsr_cli.evaluation.degrading import degraded, trimmed

FACE = photo("astronaut")[:288, 96:384]
BICUBIC = {"degradation": {"resample": "bicubic", "blur": 0, "noise": 0}}


def slope(pixels):
    plane = np.atleast_3d(pixels).mean(axis=2)
    return np.linalg.norm([cv2.Sobel(plane, -1, 1, 0), cv2.Sobel(plane, -1, 0, 1)])


@pytest.mark.parametrize("name", ["astronaut", "coffee", "chelsea", "camera", "rocket"])
def test_a_jpeg_at_its_own_size_comes_out_crisper_than_by_lanczos(tmp_path, name):
    Image.fromarray(photo(name).squeeze()).save(tmp_path / "a.jpg", quality=85)
    selfsr_cli.upscale_file(tmp_path / "a.jpg", tmp_path / "b.png")
    plain = lanczos(np.asarray(Image.open(tmp_path / "a.jpg")))
    assert slope(np.asarray(Image.open(tmp_path / "b.png"))) > 1.05 * slope(plain)


@pytest.mark.parametrize("small", [sampled(FACE), bicubic(FACE), sampled(FACE, blur=0.9), bicubic(text(26))])
def test_every_image_responds_to_sharpen_and_0_is_about_as_soft_as_lanczos(small):
    slopes = [slope(selfsr_cli.upscale(small, sharpen=amount)) / slope(lanczos(small)) for amount in (0, 1, 2)]
    assert 0.85 < slopes[0] < 1.1
    assert slopes[0] + 0.03 < slopes[1] < slopes[2] - 0.02


@pytest.mark.parametrize("blur", [0, 2])
def test_bold_sharpening_adds_no_overshoot_to_an_edge(blur):
    y, x = np.mgrid[:128, :128]
    small = bicubic(sampled(to_bytes(70 + y / 8 + 100 * (np.hypot(y - 64, x - 64) < 40)), 1, blur))
    stated = {"degradation": BICUBIC["degradation"] | {"blur": blur}}
    faithful, bold = (selfsr_cli.upscale(small, config=stated, sharpen=amount).astype(int) for amount in (1, 2))
    assert bold.max() <= faithful.max() and bold.min() >= faithful.min()


def test_denoise_runs_from_all_of_the_grain_to_next_to_none(selfsr, tmp_path):
    scene = bicubic(FACE).copy()
    scene[:60] = 128
    Image.fromarray(grainy := noisy(scene, 7)).save(tmp_path / "a.png")
    left = []
    for amount in (0, 0.5, 1, 2):
        selfsr("upscale", "a.png", "--denoise", amount, "-o", f"{amount}.png")
        left.append(np.std(Image.open(tmp_path / f"{amount}.png").crop((0, 0, 288, 100))) / lanczos(grainy)[:100].std())
    assert left == sorted(left, reverse=True)
    assert 0.9 < left[0] < 1.5 and left[2] < 0.45


@pytest.mark.parametrize("option", ["--sharpen", "--denoise"])
def test_a_look_is_checked_and_a_change_of_it_redoes_the_output(selfsr, tmp_path, option):
    Image.fromarray(FACE[:32, :32]).save(tmp_path / "a.png")
    assert "is 2.5, but it must be a number from 0 to 2" in selfsr("upscale", "a.png", option, 2.5, status=2).stderr
    runs = [selfsr("upscale", "a.png", "--json", option, amount).stdout for amount in (0.5, 0.5, 1.5)]
    assert ['"done"' in each for each in runs] == [True, False, True]


def test_a_noisy_inset_leaves_the_captions_beside_it_alone():
    truth = np.concatenate([text(24), FACE[:, :240].repeat(2, axis=1)])
    clean = bicubic(truth)
    with_inset = np.concatenate([clean[:144], noisy(clean[144:], 14)])
    alone, beside = (selfsr_cli.upscale(each) for each in (clean, with_inset))
    assert psnr(beside[:270], truth[:270]) > psnr(alone[:270], truth[:270]) - 0.7
    assert psnr(beside[300:], truth[300:]) > psnr(lanczos(with_inset)[300:], truth[300:]) + 1.5


def test_an_animation_starts_afresh_at_a_cut_and_drifts_within_a_scene():
    static = np.random.default_rng(0).integers(0, 256, (144, 144, 3), np.uint8)
    frames = [Frame(each) for each in (static, bicubic(FACE), noisy(bicubic(FACE), 6), *[noisy(bicubic(FACE), 6)] * 12)]
    _, after_cut, *later = (found for _, found in estimates(frames, 2, DegradationSettings()))
    own = estimate(frames[-1], 2, DegradationSettings()).noise
    assert after_cut == estimate(frames[1], 2, DegradationSettings())
    assert 0 < later[0].noise < 0.6 * own
    assert later[-1].noise == pytest.approx(own, rel=0.1)


def test_each_frame_of_a_file_is_enlarged_by_its_own_estimate(tmp_path):
    static = Image.fromarray(noisy(np.full((144, 144, 3), 128), 40))
    static.save(tmp_path / "a.png", save_all=True, append_images=[Image.fromarray(bicubic(FACE))])
    selfsr_cli.upscale_file(tmp_path / "a.png", tmp_path / "b.png")
    with Image.open(tmp_path / "b.png") as film:
        film.seek(1)
        assert np.array_equal(film.convert("RGB"), selfsr_cli.upscale(bicubic(FACE)))


@pytest.mark.parametrize(("blur", "noise", "least"), [(2, 0, 2.5), (3, 0, 2), (6, 0, 1), (2, 6, 1.5)])
@pytest.mark.parametrize("preset", ["fast", "balanced"])
def test_a_stated_blur_is_undone_in_colour(preset, blur, noise, least):
    small = noisy(bicubic(sampled(FACE, 1, blur)), noise)
    stated = {"extends": preset, "degradation": {"resample": "bicubic", "blur": blur, "noise": noise}}
    assert psnr(selfsr_cli.upscale(small, config=stated), FACE) > psnr(lanczos(small), FACE) + least


@given(
    scale=st.floats(1.1, 4),
    blur=st.floats(0, 32),
    resample=st.sampled_from(["bicubic", "lanczos", "area", "point"]),
    sharpening=st.floats(-0.5, 2),
    noise=st.sampled_from([0, 5]),
)
def test_no_true_statement_of_the_damage_gives_garbage(scale, blur, resample, sharpening, noise):
    stated = {"degradation": {"blur": blur, "resample": resample, "sharpening": sharpening, "noise": noise}}
    original = Frame(FACE[40:168, 60:188].copy())
    low, truth = degraded(original, scale, load_settings(stated).settings)[0].pixels, trimmed(original, scale).pixels
    plain = np.asarray(Image.fromarray(low).resize(truth.shape[1::-1], Image.Resampling.LANCZOS))
    assert psnr(selfsr_cli.upscale(low, scale, stated), truth) > psnr(plain, truth) - 0.5


@pytest.mark.parametrize("quality", [None, 90])
def test_colour_follows_the_edges_of_brightness(tmp_path, quality):
    ink = text(30)[..., 1:2] / 255
    truth = to_bytes(ink * [250, 240, 200] + (1 - ink) * [150, 0, 30])
    Image.fromarray(bicubic(truth)).save(source := tmp_path / ("a.jpg" if quality else "a.png"), quality=quality)
    selfsr_cli.upscale_file(source, tmp_path / "b.png", config=BICUBIC)
    results = truth, np.asarray(Image.open(tmp_path / "b.png")), lanczos(np.asarray(Image.open(source)))
    true, ours, plain = (cv2.cvtColor(each, cv2.COLOR_RGB2YCrCb)[..., 1:] for each in results)
    assert psnr(ours, true) > psnr(plain, true) + 2


@pytest.mark.parametrize("pitch", [4, 6])
def test_screentone_stays_black(pitch):
    y, x = np.mgrid[:160, :160]
    tone = to_bytes(
        255 * (np.cos(2 * np.pi * (x + y) / pitch / 1.41) + np.cos(2 * np.pi * (x - y) / pitch / 1.41) < x / 100)
    )
    ours, plain = selfsr_cli.upscale(tone), lanczos(tone)
    greys = [np.mean((each > 50) & (each < 205)) for each in (ours, plain)]
    assert greys[0] < 0.7 * greys[1]
    assert ours.mean() == pytest.approx(tone.mean(), abs=2)


def test_the_flat_fill_of_a_screenshot_gets_no_rim():
    page = np.full((96, 96, 3), 200, np.uint8)
    page[40:70, 20:80] = 60
    page[:28] = bicubic(text(26))[:28, :96]
    box = selfsr_cli.upscale(page, config=BICUBIC)[70:150]
    assert box.min() >= 59 and box.max() <= 201  # Lanczos: 30 and 216
