"""HEIC is read as phones write it."""

from io import BytesIO

import numpy as np
import pillow_heif
import pytest
from images.pictures import XMP, by_opencv, convert, doubled, error, opened, read, smooth
from PIL import Image

from selfsr_cli.errors import ImageError
from selfsr_cli.images.reading import open_picture


def heic(pixels, **options):
    mode = {1: "L", 3: "RGB", 4: "RGBA"}[pixels.shape[2]] + (";16" if pixels.dtype == np.uint16 else "")
    file = BytesIO()
    pillow_heif.from_bytes(mode, pixels.shape[1::-1], pixels.tobytes()).save(file, quality=90, chroma=444, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("channels", "dtype", "format"),
    [(1, np.uint8, "jpeg"), (3, np.uint8, "jpeg"), (4, np.uint8, "png"), (3, np.uint16, "png")],
)
def test_heic_becomes_jpeg_unless_it_has_alpha_or_depth(channels, dtype, format):
    pixels = smooth(channels, dtype, (21, 35))
    source = heic(pixels)
    assert open_picture(BytesIO(source)).natural_format.name == format
    result = by_opencv(convert(source, format))
    assert result.dtype == dtype
    assert error(result, doubled(pixels)) < 0.01 * np.iinfo(dtype).max


def test_orientation_is_applied_once_and_exif_is_kept():
    exif = Image.Exif()
    exif.update({271: "Maker", 274: 6})
    result = opened(convert(heic(smooth(), exif=exif.tobytes()), "jpeg"))
    assert (result.getexif()[271], result.getexif()[274]) == ("Maker", 1)
    assert error(result, doubled(np.rot90(smooth(), -1))) < 3


def test_display_p3_gets_a_profile():
    source = heic(smooth(), color_primaries=12, transfer_characteristics=13, matrix_coefficients=6)
    assert opened(convert(source, "jpeg")).info["icc_profile"]


def test_a_damaged_item_name_is_refused():
    with pytest.raises(ImageError, match="damaged"):
        read(heic(smooth(), xmp=XMP).replace(b"rdf+xml", b"rdf+\xffml"))


def test_a_cut_file_is_refused():
    with pytest.raises(ImageError, match="cut short"):
        read(heic(smooth())[:-30])
