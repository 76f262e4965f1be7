"""HEIC is read as phones write it."""

import struct
from io import BytesIO

import numpy as np
import pillow_heif
import pytest
import pyvips
from images.pictures import XMP, by_opencv, convert, doubled, error, opened, read, smooth
from PIL import Image

from selfsr_cli.errors import ImageError
from selfsr_cli.images.boxes import box, read_boxes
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


def test_a_damaged_item_name_does_not_cost_the_picture():
    source = heic(smooth(), xmp=XMP)
    assert np.array_equal(read(source.replace(b"rdf+xml", b"rdf+\xffml"))[0].pixels, read(source)[0].pixels)


@pytest.mark.parametrize("states_matrix", [False, True])
def test_lossless_heic_with_a_profile_becomes_png(states_matrix):
    file, profile = BytesIO(), pyvips.Image.profile_load("p3")
    options = {"matrix_coefficients": 0, "icc_profile": profile, "save_nclx_profile": states_matrix}
    pillow_heif.from_bytes("RGB", (36, 20), smooth().tobytes()).save(file, quality=-1, chroma=444, **options)
    assert open_picture(file).natural_format.name == "png"
    assert opened(convert(file.getvalue(), "png")).info["icc_profile"] == profile


def three_images():
    images, file = pillow_heif.HeifFile(), BytesIO()
    for seed in range(3):
        images.add_frombytes("RGB", (36, 20), smooth(seed=seed).tobytes())
    images.save(file, quality=90, chroma=444, primary_index=2)
    return file.getvalue()


def test_a_burst_becomes_pages_with_the_primary_image_first():
    assert open_picture(BytesIO(three_images())).natural_format.name == "tiff"
    assert [error(frame.pixels, smooth(seed=2)) < 3 for frame in read(three_images())] == [True, False, False]


def test_a_spatial_photo_is_its_primary_image():
    # The group goes into a second `meta` at the end, so that no offset moves.
    data = three_images()
    meta = dict(read_boxes(data))[b"meta"]
    spatial = meta + box(b"grpl", box(b"ster", struct.pack(">5I", 0, 100, 2, 1, 2)))
    (frame,) = read(data.replace(b"meta", b"free", 1) + box(b"meta", spatial))
    assert error(frame.pixels, smooth(seed=2)) < 3


def test_a_cut_file_is_refused():
    with pytest.raises(ImageError, match="cut short"):
        read(heic(smooth())[:-30])
