from pathlib import Path

import numpy as np
import pytest
from batch.folders import draw, pixels
from hypothesis import given
from hypothesis import strategies as st
from images.pictures import opened, saved, smooth
from PIL import Image, ImageOps, JpegImagePlugin

from selfsr_cli.pipeline.sizes import Sizing

SIDES = st.integers(1, 5000)


@pytest.mark.parametrize(
    ("flags", "size"),
    [
        ("-s 1.5", (15, 23)),
        ("-s 1.15", (12, 17)),  # 11.5 rounds up, though 10 * 1.15 is below it in floating point
        ("--width 45", (30, 45)),
        ("--height 25", (25, 38)),
        ("--fit 300x20", (20, 30)),
        ("--width 30 --height 100", (20, 30)),
        ("--short-side 30", (30, 45)),
        ("--print 2x4in --dpi 20", (40, 60)),
        ("--print 25.4x100mm", (300, 450)),
    ],
)
def test_sizes(upscale, flags, size):
    draw("a.png", size=(10, 15))
    upscale("a.png", "-o", "b.png", *flags.split())
    assert pixels("b.png").shape[:2] == size


@given(SIDES, SIDES, st.floats(1, 16), st.floats(1, 40))
def test_a_fit_touches_the_box_and_keeps_the_aspect(height, width, across, down):
    box = int(height * down), int(width * across)
    result = Sizing(width=box[1], height=box[0]).of((height, width))
    assert result[0] <= box[0] and result[1] <= box[1] and (result[0] == box[0] or result[1] == box[1])
    assert abs(result[0] * width - result[1] * height) <= max(height, width) / 2


def test_an_image_that_is_large_enough_arrives_as_it_is(upscale):
    draw("a.png")
    upscale("a.png", "-o", "b.png", "--width", 8, "-m", "linear-mapping")
    assert (pixels("b.png") == pixels("a.png")).all()


def test_past_the_limit_the_file_fails(invoke):
    draw("a.png")
    assert "--max-megapixels" in invoke("a.png", "--max-megapixels", 0.0001, status=1).stderr


@pytest.mark.parametrize("size", [(1, 1), (12, 16)])
def test_a_target_beyond_sixteen_times_is_reached(upscale, size):
    draw("a.png", size=size)
    upscale("a.png", "--width", 800, "-c", "fast", "-m", "linear-mapping")
    with Image.open("a_w800.png") as result:
        assert result.width == 800
        assert np.abs(np.array(result.resize(size[::-1], Image.Resampling.BOX), int) - pixels("a.png")).mean() < 6


@pytest.mark.parametrize(("size", "dpi"), [((12, 16), 100), ((16, 12), 100), ((400, 900), 300)])
@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_a_print_states_the_dpi_at_which_it_fits_the_paper_either_way_up(upscale, size, dpi, suffix):
    draw(f"a.{suffix}", size=size)
    upscale(f"a.{suffix}", "--print", "3x2in", "--dpi", 100)
    with Image.open(f"a_3x2in.{suffix}") as result:
        assert result.info["dpi"] == pytest.approx((dpi, dpi), abs=0.02)
        assert max(max(result.size) / 3, min(result.size) / 2) == dpi


def test_a_fax_is_fitted_to_the_paper_by_its_true_shape(upscale):
    Image.new("L", (40, 30)).save("a.tif", dpi=(200, 100))
    upscale("a.tif", "-o", "b.tif", "--print", "3x2in", "--dpi", 100)
    with Image.open("b.tif") as result:
        assert (result.size, result.info["dpi"]) == ((200, 150), (100, 50))


@pytest.mark.parametrize(
    "flags", ["--print 15x10", "--print 0x1cm", "--print 6x4in --dpi scale", "--short-side 9 -s 2"]
)
def test_sizes_that_make_no_sense_are_bad_usage(invoke, flags):
    assert "Error" in invoke("a.png", *flags.split(), status=2).stderr


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"keep_rgb": True}, {"restart_marker_blocks": 1}])
@pytest.mark.parametrize("orientation", [1, 6])
def test_a_jpeg_that_is_large_enough_keeps_its_coded_pixels_and_loses_what_is_stripped(upscale, options, orientation):
    exif = Image.Exif()
    exif.update({274: orientation, 315: "Artist"})
    data = saved(smooth(), "JPEG", exif=exif, quality=60, **options)
    Path("a.jpg").write_bytes(data + b"a trailer")
    upscale("a.jpg", "-o", "b.jpg", "--width", 10, "--strip", "--dpi", 150)
    result = Path("b.jpg").read_bytes()
    assert result.endswith(data[data.index(b"\xff\xda") :]) and b"Artist" not in result
    assert np.array_equal(*(ImageOps.exif_transpose(opened(each)) for each in (data, result)))
    assert opened(result).info["dpi"] == (150, 150)
    upscale("a.jpg", "-o", "b.jpg", "--width", 10, "--quality", 30)
    assert opened(Path("b.jpg").read_bytes()).quantization != opened(data).quantization


@pytest.mark.parametrize(("quality", "sampling"), [(89, 2), (90, 0)])
def test_jpeg_for_the_web_is_as_small_as_pillows(upscale, quality, sampling):
    draw("a.png", size=(100, 100))
    upscale("a.png", "-o", "b.jpg", "--quality", quality, "-s", 4)
    upscale("a.png", "-o", "b.png", "-s", 4)
    assert JpegImagePlugin.get_sampling(Image.open("b.jpg")) == sampling
    peer = saved(pixels("b.png"), "JPEG", quality=quality, subsampling=sampling, optimize=bool(sampling))
    assert Path("b.jpg").stat().st_size < 1.03 * len(peer)
