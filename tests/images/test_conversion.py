"""A format that cannot hold something gives the natural result or a refusal."""

from io import BytesIO

import numpy as np
import pytest
import pyvips
import tifffile
from images.pictures import by_opencv, convert, doubled, error, opened, raw_png, saved, smooth

from selfsr_cli.errors import ImageError


def float_tiff(pixels):
    file = BytesIO()
    tifffile.imwrite(file, pixels, photometric="rgb")
    return file.getvalue()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [2, 4])
def test_jpeg_has_white_behind_alpha(channels, dtype):
    pixels = smooth(channels, dtype)
    colour, alpha = np.split(pixels / np.iinfo(dtype).max, [channels - 1], axis=2)
    assert error(by_opencv(convert(raw_png([pixels]), "jpeg")), doubled(255 * (colour * alpha + 1 - alpha))) < 1.5


def test_float_in_the_unit_range_becomes_16_bits():
    pixels = smooth(3, np.float32)
    assert error(by_opencv(convert(float_tiff(pixels), "png")), doubled(pixels) * 65535) < 0.3


def test_float_beyond_the_unit_range_is_not_clipped():
    with pytest.raises(ImageError, match="Use -f tiff"):
        convert(float_tiff(smooth(3, np.float32) * 40), "png")


@pytest.mark.parametrize("format", ["png", "webp", "gif", "avif"])
def test_cmyk_becomes_rgb_by_its_profile(format):
    pixels = smooth() // 3 + 90  # within a press's gamut
    cmyk = pyvips.Image.new_from_array(pixels, interpretation="srgb").icc_transform(
        "cmyk", black_point_compensation=True
    )
    result = opened(convert(cmyk.tiffsave_buffer(), format))
    assert error(result.convert("RGB"), doubled(pixels)) < 4
    assert not result.info.get("icc_profile")


def test_gif_has_no_profile_so_its_colours_become_srgb():
    pixels = np.full((8, 8, 3), (200, 60, 40), np.uint8)
    wide = pyvips.Image.new_from_array(pixels, interpretation="srgb").icc_transform("p3")
    assert error(wide.numpy(), pixels) > 5
    assert error(opened(convert(wide.pngsave_buffer(), "gif")).convert("RGB"), doubled(pixels)) <= 1


def test_a_gamma_that_the_format_cannot_state_is_applied():
    linear = raw_png([np.full((8, 8, 3), 56, np.uint8)], [(b"gAMA", (100_000).to_bytes(4))])
    assert (by_opencv(convert(linear, "tiff")) == 128).all()  # 255 x (56 / 255) ^ (1 / 2.2)


def test_hdr_is_named_where_it_can_be_and_refused_elsewhere():
    hdr = b"\x09\x10\0\1"
    source = raw_png([smooth(3, np.uint16)], [(b"cICP", hdr)])
    assert b"cICP" + hdr in convert(convert(source, "avif", quality=90), "png")
    with pytest.raises(ImageError, match="HDR"):
        convert(source, "jpeg")


def test_display_p3_by_code_points_becomes_a_profile():
    source = raw_png([smooth()], [(b"cICP", b"\x0c\x0d\0\1")])
    assert opened(convert(source, "jpeg")).info["icc_profile"] == pyvips.Image.profile_load("p3")


def test_frames_and_pages_are_never_dropped():
    frames = [smooth(seed=seed) for seed in range(3)]
    with pytest.raises(ImageError, match="3 frames, and JPEG holds only one"):
        convert(saved(frames, "GIF"), "jpeg")
    with pytest.raises(ImageError, match="3 pages, and PNG holds only one"):
        convert(saved(frames, "TIFF"), "png")
    assert opened(convert(saved(frames, "GIF"), "tiff")).n_frames == 3
