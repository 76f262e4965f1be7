import numpy as np
import pytest
from blind.scenes import bicubic, coded, estimated, noisy, photo, sampled, text, to_bytes
from hypothesis import given
from hypothesis import strategies as st

from selfsr_cli.config.degradation import DegradationSettings
from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.frame import Frame

COLOUR = ["astronaut", "coffee", "chelsea"]


@pytest.mark.parametrize("name", [*COLOUR, "camera", "grass", "gravel"])
def test_a_clean_photo_is_left_alone_however_fine_its_texture(name):
    found = estimated(bicubic(photo(name)))
    assert (found.noise, found.quantisation, found.hard_edges) == (0, None, False)


@pytest.mark.parametrize("name", [*COLOUR, "camera"])
@pytest.mark.parametrize("sigma", [6, 12])
def test_noise_is_measured(name, sigma):
    assert estimated(noisy(bicubic(photo(name)), sigma)).noise == pytest.approx(sigma, rel=0.15)


@pytest.mark.parametrize("period", [2.5, 2.8, 3.5])
@pytest.mark.parametrize("quality", [None, 92])
def test_a_weave_over_the_whole_picture_counts_little_as_noise_and_hides_none(period, quality):
    y, x = np.mgrid[:160, :160]
    threads = np.sin(2 * np.pi * (0.8 * x + 0.6 * y + 6 * np.sin(x / 23) * np.cos(y / 31)) / period)
    cloth = ((1 + 0.2 * threads[..., None]) * [170, 110, 70]).astype(np.uint8)
    assert estimated(coded(cloth, "jpeg", quality) if quality else cloth).noise < 6  # its own sigma is 17
    assert 8 < estimated(noisy(cloth, 10)).noise < 15


def test_grain_in_a_jpeg_counts_less_as_noise_if_the_colour_beside_it_is_clean():
    scene = bicubic(photo("coffee"))
    sand = to_bytes(scene + np.random.default_rng(0).normal(0, 14, (*scene.shape[:2], 1)))
    assert estimated(coded(noisy(scene, 21), "jpeg", 90)).noise > 17  # as much in brightness
    assert estimated(coded(sand, "jpeg", 90)).noise < 15


def test_weak_noise_counts_in_part_because_it_may_be_grain():
    small = bicubic(photo("coffee"))
    assert estimated(noisy(small, 1)).noise == 0
    assert 1.5 < estimated(noisy(small, 3)).noise < 2.5


def test_noise_that_outlived_a_jpeg_is_found_and_its_blocks_are_not_noise():
    small = bicubic(photo("astronaut"))
    assert estimated(coded(noisy(small, 10), "jpeg", 90)).noise == pytest.approx(10, rel=0.25)
    assert estimated(coded(small, "jpeg", 60)).noise == 0


@pytest.mark.parametrize("name", [*COLOUR, "camera", "coins"])
@pytest.mark.parametrize("scale", [2, 3])
def test_sharper_reductions_get_sharper_kernels(name, scale):
    aliased, filtered = (estimated(reduce(photo(name), scale), scale) for reduce in (sampled, bicubic))
    soft = estimated(sampled(photo(name), scale, blur=0.7), scale)
    assert aliased.aliases(scale)
    # A crisp photo can fill the notch. Its reduction is then still sharpened more than an aliased one.
    assert filtered.resample == "bicubic" or (filtered.blur >= aliased.blur and filtered.trust > aliased.trust)
    # At x2 a photo's own softness could be this much, so the blur is not always believed.
    assert soft.blur == pytest.approx(0.52 * scale) or (scale, soft.resample) == (2, "bicubic")


@pytest.mark.parametrize("name", [*COLOUR, "camera"])
def test_input_so_soft_that_it_may_be_the_scene_is_not_deblurred(name):
    found = estimated(sampled(photo(name), 3, blur=1.5), 3)
    assert (found.blur, found.trust < 0.1) == (0, True)


def test_blur_is_not_undone_at_a_small_scale_where_it_may_be_the_originals():
    soft = sampled(photo("chelsea"), blur=0.8)
    assert (estimated(soft, 2).blur > 0.8, estimated(soft, 1.25).blur) == (True, 0)


@pytest.mark.parametrize("codec", ["jpeg", "webp"])
def test_detail_that_a_codec_erased_is_no_sign_of_blur(codec):
    assert estimated(coded(sampled(photo("astronaut"), 3, blur=0.4), codec, 60), 3).blur < 0.7


@pytest.mark.parametrize("codec", ["jpeg", "webp"])
@pytest.mark.parametrize("quality", [60, 100])
def test_a_lossy_file_is_not_deblurred_however_fine_its_quality(codec, quality):
    assert estimated(coded(sampled(photo("astronaut"), 3, blur=0.5), codec, quality), 3).blur < 0.9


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


def test_hard_edges_are_kept_crisp_only_if_drawn_on_the_grid_or_stated():
    rng = np.random.default_rng(0)
    sprite = rng.integers(0, 256, (5, 3), np.uint8)[rng.integers(0, 5, (24, 24))]
    code = (255 * rng.integers(0, 2, (21, 21, 1), np.uint8)).repeat(3, 0).repeat(3, 1)
    assert [estimated(drawing).trust for drawing in (sprite, code, text(14, antialiased=False))] == [1, 1, 1]
    scan = to_bytes(255 * (text(22)[..., 1] > 128))
    assert (estimated(scan).hard_edges, estimated(scan).trust < 0.1) == (True, True)
    assert estimated(scan, hard_edges=True).trust == 1


@pytest.mark.parametrize("size", [20, 30, 48])
@pytest.mark.parametrize("scale", [2, 3, 4])
def test_a_screenshot_gets_no_kernel_wider_than_a_pixel(size, scale):
    page = text(size).copy()
    page[:, ::40] = page[:, 1::40] = page[:, 2::40] = 90  # the rules of a table
    assert estimated(page, scale).aliases(scale)


def test_stated_values_are_used_as_given():
    stated = {"blur": 1.25, "resample": "area", "noise": 4, "compression": 7, "hard_edges": True, "trust": 0.5}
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
    assert estimated(filtered, resample="bicubic").blur == 0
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


def test_weak_evidence_gets_the_harmless_kernel():
    ramp = np.tile(np.arange(200, dtype=np.uint8), (100, 1))[..., None]
    for pixels in (np.full((64, 64, 3), 90, np.uint8), photo("coffee")[100:116, 100:116], ramp):
        found = estimated(pixels)
        assert (found.blur, found.trust <= 0.15) == (0, True)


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
    assert DegradationSettings(**settings).model_dump(exclude={"blur_unit"}) == settings
    assert estimated(frame, scale, **settings).as_settings() == settings


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_values_that_the_upscaler_refuses_do_not_trouble_the_estimate(value):
    pixels = photo("coffee").astype(np.float32)
    pixels[5, 5] = value
    assert np.isfinite(estimated(pixels).blur)
