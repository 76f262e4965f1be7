import numpy as np
import pytest
from core.running import BICUBIC, psnr, settings_of, upscale
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from skimage import data

from selfsr_cli.core.degradation.degrade import degrade
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.frame import Frame
from selfsr_cli.core.selfexample.pyramid import examples_below
from selfsr_cli.core.tiles import cut, spans

PHOTOS = [data.astronaut()[20:260, 120:360], data.camera()[60:300, 140:380], data.coffee()[40:280, 180:420]]
SIDES = st.integers(1, 40)
SCALES = st.floats(1.03, 5)


def reduced(pixels, scale, degradation=BICUBIC):
    size = round(pixels.shape[0] / scale), round(pixels.shape[1] / scale)
    return degrade(Frame(np.atleast_3d(pixels)), size, degradation).reshape(*size, *pixels.shape[2:])


def gain_over_lanczos(truth, scale, *settings, degradation=BICUBIC):
    small = reduced(truth, scale, degradation)
    lanczos = np.array(Image.fromarray(small).resize(truth.shape[1::-1], Image.LANCZOS))
    return psnr(upscale(small, scale, *settings, degradation=degradation), truth) - psnr(lanczos, truth)


@pytest.mark.parametrize(
    ("settings", "floor"),
    [
        (["fast"], 1.5),
        (["balanced"], 1.9),
        (["best", "correction.lessons=24"], 2.3),
        (["balanced", "method=lrmr"], 1.7),
        (["paper-linear-mapping"], 1.5),
        (["paper-single-pyramid"], 1.5),
        (["paper-neighbour-embedding"], 1.4),
        (["paper-lrmr"], 1.0),
    ],
)
def test_photos_gain_over_lanczos(settings, floor):
    gains = [gain_over_lanczos(photo, 2, *settings) for photo in PHOTOS]
    assert np.mean(gains) > floor and min(gains) > 0.5, gains


@pytest.mark.parametrize("scale", [1.2, 1.5, 2.4, 4, 8])
def test_every_scale_gains_over_lanczos(scale):
    assert gain_over_lanczos(PHOTOS[1], scale) > 0.5


@pytest.mark.parametrize("resample", ["bicubic", "lanczos", "area", "point"])
def test_the_result_degrades_to_the_input(resample):
    degradation = Degradation(blur=0.8, resample=resample)
    small = reduced(PHOTOS[0], 3, degradation)
    assert psnr(reduced(upscale(small, 3, degradation=degradation), 3, degradation), small) > 47  # Lanczos: under 38


@pytest.mark.parametrize(("scale", "blur"), [(3, 0), (8, 1)])
def test_plain_back_projection_converges_for_narrow_kernels(scale, blur):
    degradation = Degradation(blur=blur, resample="point")
    small = reduced(PHOTOS[1][:96, :96], scale, degradation)
    result = upscale(small, scale, "paper-linear-mapping", degradation=degradation)
    assert psnr(reduced(result, scale, degradation), small) > 40


@given(SIDES, SIDES, SCALES, st.integers(0, 255), st.sampled_from([1, 2, 3, 4, 5]))
def test_flat_stays_flat(height, width, scale, level, channels):
    colour = (level + 40 * np.arange(channels)) % 255 + 1
    result = upscale(np.full((height, width, channels), colour, np.uint8), scale, alpha=channels in (2, 5))
    assert result.shape == (round(height * scale), round(width * scale), channels) and (result == colour).all()


@given(SIDES, SIDES, SCALES, st.sampled_from(["fast", "balanced"]), st.sampled_from(["mirror", "wrap"]))
def test_any_size_keeps_its_mean(height, width, scale, preset, edges):
    pixels = PHOTOS[0][100 : 100 + height, 60 : 60 + width]
    result = upscale(pixels, scale, preset, f"edges={edges}", "tile=16")
    np.testing.assert_allclose(result.mean((0, 1)), pixels.mean((0, 1)), atol=1.5)


@pytest.mark.parametrize("preset", ["best", "paper-lrmr", "paper-linear-mapping"])
@pytest.mark.parametrize("shape", [(1, 2), (2, 1), (3, 3), (1, 30)])
def test_every_preset_takes_tiny_images(preset, shape):
    pixels = np.random.default_rng(0).integers(90, 160, shape, np.uint8)
    assert upscale(pixels, 3, preset).mean() == pytest.approx(pixels.mean(), abs=1)


def test_a_pyramid_ends_where_no_patch_fits():
    settings = settings_of("balanced", "pyramid.levels=16")
    levels = examples_below(np.zeros((40, 24), np.float32), 2, 2, Degradation(blur=2), settings)
    assert [level.high.shape for level in levels] == [(40, 24), (20, 12), (10, 6)]


@given(st.integers(1, 3000), SCALES, st.integers(16, 200))
def test_tiles_make_each_output_pixel_once_and_in_its_place(before, scale, longest):
    after = round(before * scale)
    centres = [
        (window.start + output.start + (np.arange(output.count) + 0.5) * output.pitch)[keep]
        for window, output, keep in spans(before, after, longest, 5)
    ]
    np.testing.assert_allclose(np.concatenate(centres), (np.arange(after) + 0.5) * before / after)


@given(SIDES, st.integers(-30, 0), st.integers(1, 70), st.integers(0, 39), st.booleans())
def test_a_window_is_cut_from_the_padded_image(side, overhang, length, start, wrap):
    pixels = np.arange(side * side, dtype=np.uint16).reshape(side, side, 1)
    rows, columns = range(overhang, length), range(start % side, start % side + length)
    whole = np.pad(pixels, ((99, 99), (99, 99), (0, 0)), "wrap" if wrap else "symmetric")
    assert np.array_equal(cut(pixels, rows, columns, wrap), whole[np.ix_(np.add(rows, 99), np.add(columns, 99))])


@pytest.mark.parametrize("scale", [2, 2.5])
def test_tiles_leave_no_seam(scale):
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(1200, 400)), 3)
    truth = (128 + 80 * np.tanh(3 * field / field.std())).astype(np.uint8)
    error = upscale(reduced(truth, scale), scale, "balanced", "tile=40").astype(float) - truth
    jumps, period = np.diff(error, axis=0), round(40 * scale)
    for measure in (error, jumps):
        assert measure[period - 1 : -1 : period].std() < 1.15 * measure.std()


def test_threads_change_no_pixel():
    one, many = (upscale(PHOTOS[0], 1.7, "balanced", "tile=50", jobs=jobs) for jobs in (1, 4))
    assert np.array_equal(one, many)


def test_a_wrapped_texture_still_tiles():
    wave = 128 + 100 * np.sin(np.arange(96) * 2 * np.pi / 32)
    truth = np.tile(wave, (96, 1)).astype(np.uint8)
    small = degrade(Frame(truth[..., None]), (32, 32), BICUBIC, "wrap")[..., 0]
    wrapped, mirrored = (upscale(small, 3, "balanced", f"edges={edges}") for edges in ("wrap", "mirror"))
    assert np.abs(wrapped - truth.astype(int)).max() <= 3 < np.abs(mirrored - truth.astype(int)).max()


@pytest.mark.parametrize(
    ("dtype", "black", "white"),
    [(np.uint16, 0, 65535), (np.uint16, 0, 4095), (np.float32, 0, 1), (np.float32, -3e6, 5e6)],
)
def test_every_range_is_upscaled_as_well_as_bytes(dtype, black, white):
    small = reduced(PHOTOS[1], 2)
    result = upscale((black + small / 255 * (white - black)).astype(dtype), 2)
    assert result.dtype == dtype
    assert psnr((result - black) / (white - black) * 255, PHOTOS[1]) > psnr(upscale(small, 2), PHOTOS[1]) - 0.25


def disc(side):
    y, x = np.ogrid[:side, :side]
    return np.clip(side / 3 - np.hypot(y - side / 2, x - side / 2), 0, 1)


def test_hidden_colour_never_shows_and_edges_get_no_fringe():
    alpha = (255 * disc(48)).astype(np.uint8)
    pixels = np.dstack([np.where(alpha[..., None] > 0, (200, 30, 60), (0, 255, 0)), alpha]).astype(np.uint8)
    result = upscale(pixels, 3, alpha=True)
    assert np.abs(result[result[..., 3] > 0][:, :3].astype(int) - (200, 30, 60)).max() <= 1


def test_an_edge_without_contrast_in_luma_is_sharpened_too():
    share = disc(192)[..., None]
    truth = np.rint(share * (220, 80, 100) + (1 - share) * (40, 172, 100)).astype(np.uint8)
    assert gain_over_lanczos(truth, 3) > 3


def test_hard_edges_get_no_halo():
    pixels = np.where(disc(40)[..., None] > 0.5, (200, 60, 90), (50, 120, 180)).astype(np.uint8)
    result = upscale(pixels, 4, degradation=Degradation(hard_edges=True))
    assert (result >= (50, 60, 90)).all() and (result <= (200, 120, 180)).all()


def test_nearest_repeats_pixels():
    result = upscale(PHOTOS[0], 3, "balanced", "method=nearest")
    assert np.array_equal(result, PHOTOS[0].repeat(3, 0).repeat(3, 1))


def test_every_level_of_the_pyramid_gives_examples():
    results = {
        upscale(PHOTOS[1][:96, :96], 2, "balanced", f"pyramid.levels={levels}").tobytes() for levels in (1, 2, 3, 8)
    }
    assert len(results) == 4
