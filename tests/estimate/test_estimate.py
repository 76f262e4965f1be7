from io import BytesIO

import cv2
import numpy as np
import pytest
from estimate.scenes import bicubic, coded, estimated, noisy, photo, psnr, sampled, text, to_bytes
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import selfsr_cli
from selfsr_cli.config.loading import load_settings
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.frame import Frame
from selfsr_cli.core.settings import DegradationSettings

COLOUR = ["astronaut", "coffee", "chelsea"]


def width(found, scale=2):
    """The Gaussian sigma, in input pixels, that softens middling detail about as much as all of an estimate."""
    filtered = 0.33**2 * (1 - found.aliasing) * (found.resample == "bicubic")
    return max(filtered + (found.blur / scale) ** 2 - 0.4 * found.sharpening, 0) ** 0.5


@pytest.mark.parametrize("name", [*COLOUR, "camera", "grass", "gravel"])
def test_a_clean_photo_is_left_alone_however_fine_its_texture(name):
    found = estimated(bicubic(photo(name)))
    assert (found.noise, found.quantisation, found.hard_edges) == (0, None, False)


@pytest.mark.parametrize("name", [*COLOUR, "camera"])
@pytest.mark.parametrize("sigma", [6, 12])
def test_the_noise_that_is_found_does_about_as_well_as_the_true_one(name, sigma):
    small = noisy(bicubic(photo(name)), sigma)
    found = estimated(small).noise
    by_found, by_true = (
        psnr(
            selfsr_cli.upscale(small, config={"degradation": {"resample": "bicubic", "blur": 0, "noise": each}}),
            photo(name),
        )
        for each in (found, sigma)
    )
    assert by_found > by_true - 0.3
    assert found == pytest.approx(sigma, rel=0.4)  # it is the best level to clean at, which smooth pictures raise


@pytest.mark.parametrize("period", [2.5, 2.8, 3.5])
@pytest.mark.parametrize("quality", [None, 92])
def test_a_weave_over_the_whole_picture_counts_little_as_noise_and_hides_none(period, quality):
    y, x = np.mgrid[:160, :160]
    threads = np.sin(2 * np.pi * (0.8 * x + 0.6 * y + 6 * np.sin(x / 23) * np.cos(y / 31)) / period)
    cloth = ((1 + 0.2 * threads[..., None]) * [170, 110, 70]).astype(np.uint8)
    assert estimated(coded(cloth, "jpeg", quality) if quality else cloth).noise < 6  # its own sigma is 17
    assert 5 < estimated(noisy(cloth, 10)).noise < 15


def test_grain_in_a_jpeg_counts_less_as_noise_if_the_colour_beside_it_is_clean():
    scene = bicubic(photo("coffee"))
    sand = to_bytes(scene + np.random.default_rng(0).normal(0, 14, (*scene.shape[:2], 1)))
    in_all_channels = estimated(coded(noisy(scene, 21), "jpeg", 90)).noise  # as much in brightness
    assert estimated(coded(sand, "jpeg", 90)).noise < in_all_channels == pytest.approx(21, rel=0.3)


def test_faint_grain_is_kept():
    assert estimated(noisy(bicubic(photo("coffee")), 1)).noise == 0


def test_noise_that_outlived_a_jpeg_is_found_and_its_blocks_are_not_noise():
    small = bicubic(photo("astronaut"))
    assert estimated(coded(noisy(small, 10), "jpeg", 90)).noise == pytest.approx(10, rel=0.25)
    assert estimated(coded(small, "jpeg", 60)).noise == 0


@pytest.mark.parametrize("name", [*COLOUR, "camera", "coins"])
@pytest.mark.parametrize("scale", [2, 3])
def test_sharper_reductions_get_sharper_kernels(name, scale):
    original = photo(name)
    smalls = (
        sampled(original, scale),
        bicubic(original, scale),
        sampled(original, scale, blur=0.6),
        sampled(original, scale, blur=0.85),
    )
    aliased, filtered, soft, softer = (width(estimated(each, scale), scale) for each in smalls)
    assert aliased < 0.3
    assert aliased < filtered < soft < softer
    assert (soft, softer) == pytest.approx((0.6, 0.85), abs=0.2)


@pytest.mark.parametrize("name", COLOUR)
@pytest.mark.parametrize(
    "damage", [lambda x: coded(x, "jpeg", 85), lambda x: coded(x, "webp", 85), lambda x: noisy(x, 4)]
)
def test_blur_is_found_in_noisy_and_compressed_files_too(name, damage):
    sharp, soft = (width(estimated(damage(each))) for each in (bicubic(photo(name)), sampled(photo(name), blur=0.8)))
    assert sharp < 0.45 and 0.55 < soft < 1.1  # the photos have some blur of their own


@pytest.mark.parametrize("codec", ["jpeg", "webp"])
def test_detail_that_a_codec_erased_is_no_sign_of_blur(codec):
    assert width(estimated(coded(bicubic(photo("astronaut")), codec, 30))) < 0.45


def test_an_unsharp_mask_is_found():
    small = bicubic(photo("coffee")).astype(np.float32)
    assert estimated(to_bytes(2 * small - cv2.GaussianBlur(small, (0, 0), 1))).sharpening > 0.15


@pytest.mark.parametrize("name", [*COLOUR, "camera"])
def test_a_pan_moves_the_estimate_only_a_little(name):
    small = bicubic(photo(name))
    assert np.ptp([width(estimated(small[:, shift : shift + 180])) for shift in range(8)]) < 0.06


def test_a_jpeg_that_was_saved_again_shows_whether_its_chroma_was_subsampled():
    for subsampling, expected in [(0, (1, 1)), (2, (2, 2))]:
        Image.fromarray(photo("astronaut")).save(file := BytesIO(), "jpeg", quality=80, subsampling=subsampling)
        assert estimated(np.asarray(Image.open(file))).quantisation.subsampling == expected


@pytest.mark.parametrize("quality", [25, 75, 90])
@pytest.mark.parametrize(("top", "left"), [(0, 0), (3, 5)])
def test_a_jpeg_is_recognised_from_its_pixels_even_when_cropped(quality, top, left):
    jpeg = coded(bicubic(photo("chelsea")), "jpeg", quality)
    found = estimated(jpeg.pixels[top:, left:]).quantisation
    assert found.origin == (-top % 8, -left % 8)
    np.testing.assert_allclose(found.luma[1:3, :3], jpeg.compression.tables[0][1:3, :3], atol=1)


@pytest.mark.parametrize("codec", ["webp", "avif"])
def test_the_step_of_other_codecs_follows_from_the_size_of_the_file(codec):
    steps = [
        estimated(coded(photo("chelsea"), codec, quality)).as_settings()["compression"] for quality in (20, 50, 80)
    ]
    assert steps[0] > steps[1] > steps[2] > 0


def test_only_drawings_without_antialiasing_have_hard_edges():
    rng = np.random.default_rng(0)
    sprite = rng.integers(0, 256, (5, 3), np.uint8)[rng.integers(0, 5, (24, 24))]
    dithered = (photo("camera") > rng.integers(0, 256, photo("camera").shape)).astype(np.uint8) * 255
    for drawing in (sprite, sprite.repeat(8, 0).repeat(9, 1), dithered, text(14, antialiased=False)):
        found = estimated(drawing)
        assert (found.hard_edges, found.noise, found.quantisation) == (True, 0, None)
    found = estimated(text(14))
    assert (found.hard_edges, found.noise, found.quantisation) == (False, 0, None)


@pytest.mark.parametrize("contrast", [6, 20, 80])
@pytest.mark.parametrize("shades", [3, 8, 40])
def test_a_pack_of_pixel_art_gets_one_style_however_faint_or_rich_a_texture(contrast, shades):
    rng = np.random.default_rng(shades)
    palette = to_bytes(rng.uniform(90, 160, 3) + np.linspace(-contrast, contrast, shades)[:, None])[..., 0]
    assert estimated(palette[rng.integers(0, shades, (16, 16))]) == estimated(text(14, antialiased=False))


@pytest.mark.parametrize("size", [20, 30, 48])
@pytest.mark.parametrize("scale", [2, 3, 4])
def test_a_screenshot_is_not_taken_for_blurred(size, scale):
    page = text(size).copy()
    page[:, ::40] = page[:, 1::40] = page[:, 2::40] = 90  # the rules of a table
    assert width(estimated(page, scale), scale) < 0.36  # bicubic has 0.33, and the first blur in the family 0.42


def test_stated_values_are_used_as_given():
    stated = {"blur": 1.25, "resample": "area", "noise": 4, "compression": 7, "hard_edges": True, "trust": 0.5}
    stated |= {"aliasing": 0.2, "sharpening": 0.3}
    for frame in (photo("coffee"), coded(photo("coffee"), "jpeg", 50)):
        assert estimated(frame, **stated).as_settings() == stated
    assert estimated(photo("coffee"), 3, blur=0.5, blur_unit="input").blur == 1.5


def test_a_stated_clean_reduction_is_trusted_whole():
    for pixels in (bicubic(photo("coffee")), text(14, antialiased=False)):
        assert estimated(pixels, blur=0, resample="bicubic", noise=0) == Degradation()


def test_half_a_stated_kernel_leaves_the_rest_of_the_softness_to_the_other_half():
    filtered, soft = bicubic(photo("chelsea")), sampled(photo("chelsea"), blur=0.7)
    assert estimated(sampled(photo("chelsea")), blur=0).resample == "area"
    assert estimated(filtered, blur=0).resample == "bicubic"
    assert estimated(soft, blur=1.4).resample == "point"
    assert estimated(filtered, resample="bicubic").blur < 0.5 * estimated(soft, resample="bicubic").blur
    assert 0 < estimated(soft, resample="bicubic").blur < estimated(soft, resample="point").blur


def test_depth_does_not_change_the_estimate():
    pixels = noisy(bicubic(photo("coffee")), 5)
    for deep in (pixels.astype(np.uint16) * 257, pixels.astype(np.float32) / 255):
        assert estimated(deep).as_settings() == pytest.approx(estimated(pixels).as_settings(), abs=0.1)


def test_colour_hidden_under_alpha_is_no_evidence():
    pixels = np.dstack([photo("coffee"), np.full(photo("coffee").shape[:2], 255, np.uint8)])
    pixels[:, :300, 3] = 0
    scrambled = pixels.copy()
    scrambled[:, :300, :3] = coded(noisy(pixels[:, :300, :3], 20), "jpeg", 30).pixels
    assert estimated(Frame(scrambled, alpha=True)) == estimated(Frame(pixels, alpha=True))


@pytest.mark.filterwarnings("error")
@given(
    size=st.tuples(st.integers(1, 90), st.integers(1, 90)),
    colours=st.sampled_from([1, 3, 4]),
    alpha=st.booleans(),
    dtype=st.sampled_from([np.uint8, np.uint16, np.float32]),
    levels=st.sampled_from([1, 2, 16, 256]),
    scale=st.floats(1.01, 16),
)
def test_any_frame_gives_settings_that_are_valid_and_pin_the_estimate(size, colours, alpha, dtype, levels, scale):
    values = np.random.default_rng(0).integers(0, levels, (*size, colours + alpha)) * (256 // levels)
    frame = Frame(values.astype(dtype), alpha)
    settings = estimated(frame, scale).as_settings()
    assert load_settings({"degradation": settings}).settings.degradation == DegradationSettings(**settings)
    assert estimated(frame, scale, **settings).as_settings() == settings


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_values_that_the_upscaler_refuses_do_not_trouble_the_estimate(value):
    pixels = photo("coffee").astype(np.float32)
    pixels[5, 5] = value
    assert np.isfinite(estimated(pixels).blur)
