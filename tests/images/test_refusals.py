"""Damaged and oversized files are refused with their cause."""

import struct
import subprocess
import sys
import zlib
from io import BytesIO

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from images.pictures import convert, raw_png, read, saved, smooth

from selfsr_cli.errors import ImageError
from selfsr_cli.images.formats import Encoding
from selfsr_cli.images.limits import check_limits
from selfsr_cli.images.reading import open_picture

FRAMES = [smooth(seed=seed) for seed in range(3)]
FILES = {
    **{format: saved(FRAMES[0], format) for format in ("PNG", "JPEG", "TIFF", "WEBP", "GIF", "AVIF", "BMP")},
    **{f"{format} frames": saved(FRAMES, format) for format in ("PNG", "TIFF", "WEBP", "GIF", "AVIF")},
    **{format: saved(FRAMES[0], format) for format in ("DDS", "PPM", "JPEG2000")},
    "TGA": saved(FRAMES[0], "TGA")[:-26],  # without its footer
    "JXL": bytes(imagecodecs.jpegxl_encode(FRAMES[0])),
    "restarts": saved(FRAMES[0], "JPEG", restart_marker_blocks=1),
    "progressive": saved(FRAMES[0], "JPEG", progressive=True),
    "deflated": saved(FRAMES, "TIFF", compression="tiff_adobe_deflate"),
}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("name", FILES)
def test_a_file_cut_anywhere_is_refused(name, capfd):
    data = FILES[name]
    for length in np.linspace(0, len(data) - 24, 23, dtype=int):
        with pytest.raises(ImageError):
            convert(data[:length], "tiff")
    assert capfd.readouterr().err == ""


@settings(max_examples=300)
@given(st.sampled_from(sorted(FILES)), st.integers(0, 400), st.binary(min_size=1, max_size=2))
def test_changed_bytes_give_a_picture_or_a_plain_refusal(name, place, junk):
    data = FILES[name][:place] + junk + FILES[name][place + len(junk) :]
    try:
        picture = open_picture(BytesIO(data))
        check_limits(picture, [layout.size for layout in picture.layouts], Encoding("tiff"), max_megapixels=1)
        assert read(convert(data, "tiff"))
    except ImageError as error:
        assert str(error).isprintable()


@pytest.mark.parametrize("name", ["PNG", "PNG frames"])
def test_a_bad_checksum_in_the_pixels_is_refused(name):
    data = bytearray(FILES[name])
    data[-40] ^= 1
    with pytest.raises(ImageError, match="damaged"):
        read(bytes(data))


def test_channels_that_are_not_alpha_are_not_taken_for_it():
    file = BytesIO()
    tifffile.imwrite(file, smooth(4), photometric="rgb", extrasamples=["unspecified"])
    with pytest.raises(ImageError, match="4 bands, which PNG cannot hold"):
        convert(file.getvalue(), "png")


def claiming(width, height):
    """A picture whose header states a size that its pixels do not have."""
    data = raw_png([smooth()])
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return open_picture(BytesIO(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]))


@pytest.mark.parametrize(
    ("side", "format", "limits", "cause"),
    [
        (100_000, "png", {}, "40,000 megapixels, and the limit is 2,000"),
        (8192, "webp", {}, "WebP ends at 16,383 pixels"),
        (20_000, "png", {"memory": 2 << 30}, "2,048 MB are at hand"),
        (5000, "avif", {"memory": 2 << 30}, "or -f tiff"),
    ],
)
def test_oversized_files_are_refused_from_the_header(side, format, limits, cause):
    with pytest.raises(ImageError, match=cause):
        check_limits(claiming(side, side), [(2 * side, 2 * side)], Encoding(format), **limits)


def test_a_large_output_needs_little_memory_where_it_streams():
    assert check_limits(claiming(2000, 2000), [(32_000, 32_000)], Encoding("jpeg"), memory=1 << 30) is None


def test_frames_count_towards_the_limit():
    picture = open_picture(BytesIO(FILES["GIF frames"]))
    with pytest.raises(ImageError, match="3 megapixels in 3 frames"):
        check_limits(picture, [(1000, 1000)] * 3, Encoding("gif"), max_megapixels=2)


def test_reading_a_record_loads_no_image_library():
    code = "import sys, selfsr_cli.images.record, selfsr_cli.images.formats; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "pyvips", "PIL"} & set(loaded)
