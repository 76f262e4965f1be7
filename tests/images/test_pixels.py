"""Depth, channels and orientation survive, as other decoders see them."""

from io import BytesIO

import cv2
import numpy as np
import pytest
import pyvips
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from images.pictures import by_opencv, convert, doubled, error, opened, raw_png, read, saved, smooth
from PIL import Image, ImageOps

from selfsr_cli.images.reading import open_picture


def tiff(pixels, **options):
    file = BytesIO()
    tifffile.imwrite(file, pixels, **options)
    return file.getvalue()


def by_libtiff(data, page=0):
    return pyvips.Image.new_from_buffer(data, "", page=page).numpy()


@given(st.integers(1, 9), st.integers(1, 9), st.integers(1, 4), st.sampled_from([np.uint8, np.uint16]))
def test_png_is_exact_at_any_depth_and_size(height, width, channels, dtype):
    pixels = smooth(channels, dtype, (height, width))
    expected = doubled(pixels)[..., [0, 0, 0, 1]] if channels == 2 else doubled(pixels)
    output = convert(raw_png([pixels]), "png")
    assert np.array_equal(by_opencv(output), expected)
    assert read(output)[0].pixels.shape[2] == channels


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int8", "int16", "float16", "float32"])
@pytest.mark.parametrize(("channels", "model"), [(1, "minisblack"), (2, "minisblack"), (3, "rgb"), (5, "separated")])
def test_tiff_keeps_its_sample_type(dtype, channels, model):
    pixels = smooth(channels, dtype)
    if np.dtype(dtype).kind != "u":
        pixels = (pixels - pixels.max() / 2).astype(dtype) * 2
    extra = {"extrasamples": ["unassalpha"]} if channels in (2, 5) else {}
    output = convert(tiff(pixels.squeeze(), photometric=model, **extra), "tiff")
    assert tifffile.imread(BytesIO(output)).dtype == dtype
    assert np.array_equal(by_libtiff(output), doubled(pixels).squeeze())


@pytest.mark.parametrize("channels", [1, 3])
def test_float64_tiff_keeps_its_precision(channels):
    pixels = smooth(channels, np.float64) * 1e6
    result = by_opencv(convert(tiff(pixels.squeeze(), photometric="rgb" if channels == 3 else None), "tiff"))
    assert result.dtype == np.float64
    assert np.array_equal(result, doubled(pixels))


@pytest.mark.parametrize(
    "options",
    [
        {"tile": (16, 16)},
        {"byteorder": ">"},
        {"bigtiff": True, "byteorder": ">"},
        {"compression": "zlib", "predictor": True},
        *({"compression": name} for name in ("zstd", "lzma", "lzw", "packbits", "lerc", "png")),
    ],
)
def test_tiff_is_read_however_it_is_stored(options):
    pixels = smooth(3, np.uint16)
    assert np.array_equal(by_opencv(convert(tiff(pixels, **options), "tiff")), doubled(pixels))


@pytest.mark.parametrize("options", [{}, {"tile": (16, 16)}, {"bitspersample": 10}])
def test_tiff_with_separate_planes(options):
    pixels = smooth(3, np.uint16) >> 6
    data = tiff(pixels.transpose(2, 0, 1), photometric="rgb", planarconfig="separate", **options)
    assert np.array_equal(read(data)[0].pixels >> 6 * ("bitspersample" in options), pixels)


def test_tiff_that_counts_from_white():
    pixels = smooth(1)
    assert np.array_equal(read(tiff(255 - pixels[..., 0], photometric="miniswhite"))[0].pixels, pixels)


def test_premultiplied_tiff_becomes_straight():
    pixels = np.full((4, 4, 4), (100, 50, 0, 128), np.uint8)
    frame = read(tiff(pixels, extrasamples=["assocalpha"]))[0]
    assert error(frame.pixels[0, 0], (199, 100, 0, 128)) <= 0.5


@pytest.mark.parametrize("bits", [8, 16])
def test_lab_tiff_becomes_rgb(bits):
    lab = np.array(Image.fromarray(smooth()).convert("LAB"))  # by LittleCMS, under D50 as in Photoshop
    stored = lab if bits == 8 else lab * np.array([257, 256, 256], np.uint16)
    assert error(read(tiff(stored, photometric="cielab"))[0].pixels / 257, smooth()) < 1


def test_pages_keep_their_own_size_type_and_dpi_and_previews_go():
    pages, file = [smooth(3), smooth(1, np.uint16, (7, 9))], BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(pages[0], resolution=(300, 300))
        writer.write(pages[0][::4, ::4], subfiletype=1)
        writer.write(pages[1][..., 0], resolution=(204, 98))
    output = convert(file.getvalue(), "tiff")
    image = Image.open(BytesIO(output))
    assert image.n_frames == 2
    for number, dpi in enumerate([(300, 300), (204, 98)]):
        image.seek(number)
        assert image.info["dpi"] == dpi
        assert np.array_equal(np.atleast_3d(image), doubled(pages[number]))


@pytest.mark.parametrize(
    ("format", "mode", "options"),
    [
        ("BMP", "RGB", {}),
        ("BMP", "P", {}),
        ("BMP", "L", {}),
        ("BMP", "1", {}),
        ("PNG", "1", {}),
        ("PNG", "P", {"transparency": 3}),
        ("GIF", "P", {"transparency": 3}),
        ("TIFF", "1", {"compression": "group4"}),
        ("TIFF", "P", {}),
        ("TIFF", "LA", {}),
        ("TIFF", "RGB", {"compression": "jpeg"}),
        ("TIFF", "YCbCr", {"compression": "jpeg"}),
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "RGB", {"keep_rgb": True}),
        ("JPEG", "L", {}),
        ("WEBP", "RGBA", {}),
        ("AVIF", "L", {}),
        ("AVIF", "RGB", {"subsampling": "4:4:4"}),
    ],
)
def test_reads_what_pillow_shows(format, mode, options):
    data = saved(smooth(), format, mode, **options)
    result = opened(convert(data, "png"))
    assert error(result.convert("RGBA"), doubled(np.array(opened(data).convert("RGBA")))) < 0.5
    assert (result.mode in ("L", "LA")) == (mode in ("1", "L", "LA"))


def test_tiff_palette_of_greys():
    image = Image.fromarray(smooth(1)[..., 0]).convert("P")
    assert np.array_equal(opened(convert(saved(image, "TIFF"), "png")).convert("L"), doubled(smooth(1)[..., 0]))


@pytest.mark.parametrize("format", ["png", "tiff", "webp", "avif"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_lossless_input_gives_lossless_output_unless_a_quality_is_chosen(format, channels):
    pixels = np.random.default_rng(0).integers(1, 256, (8, 10, channels), np.uint8)
    output = convert(raw_png([pixels]), format)
    assert np.array_equal(np.atleast_3d(opened(output))[..., :channels], doubled(pixels))
    if format == "webp" or (format == "avif" and channels > 1):  # a grey AVIF cannot say that it is lossless
        assert open_picture(BytesIO(output)).lossless
        assert not open_picture(BytesIO(convert(raw_png([pixels]), format, quality=80))).lossless


@pytest.mark.parametrize("bits", [10, 12])
def test_deep_avif_keeps_its_depth_and_full_range(bits):
    pixels = smooth(4, np.uint16)
    pixels[..., 3], pixels[0, 0] = 65535, 65535
    pixels[-1, -1, 3] = 0
    data = pyvips.Image.new_from_array(pixels, interpretation="rgb16").heifsave_buffer(
        compression="av1", bitdepth=bits, lossless=True, effort=0
    )
    assert (read(data)[0].pixels[0, 0] == 65535).all()
    assert np.array_equal(by_opencv(convert(data, "avif")), doubled(pixels) >> (16 - bits))


def test_premultiplied_avif_becomes_straight():
    pixels = np.full((8, 8, 4), (200, 100, 0, 128), np.uint8)
    assert error(read(saved(pixels, "AVIF", alpha_premultiplied=True, quality=100))[0].pixels, pixels) < 1


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "WEBP", "GIF", "AVIF", "BMP"])
def test_content_decides_the_natural_format(format):
    assert open_picture(BytesIO(saved(smooth(), format))).natural_format.name == format.lower().replace("bmp", "png")


def test_jpeg_is_quality_95_without_subsampling_and_stays_cmyk():
    source = saved(smooth(), "JPEG", "CMYK", quality=95)
    result = opened(convert(source, "jpeg"))
    assert result.mode == "CMYK"
    assert error(result, doubled(np.array(opened(source)))) < 2
    colour = opened(convert(saved(smooth(), "JPEG", quality=30), "jpeg"))
    assert colour.quantization == opened(saved(smooth(), "JPEG", quality=95)).quantization
    assert {layer[1:3] for layer in colour.layer} == {(1, 1)}


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
def test_orientation_is_applied_once(format, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    source = saved(smooth(), format, exif=exif, quality=95) if format != "TIFF" else saved(smooth(), format, exif=exif)
    shown = np.array(ImageOps.exif_transpose(opened(source)))
    assert open_picture(BytesIO(source)).layouts[0].size == shown.shape[:2]
    result = opened(convert(source, format.lower()))
    assert result.getexif().get(274, 1) == 1
    assert error(result, doubled(shown)) < 3


@pytest.mark.parametrize("orientation", range(1, 9))
def test_jpeg_blocks_and_tables_are_turned_with_the_pixels(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    table = 12 + 3 * np.arange(8)[:, None] + 7 * np.arange(8)  # unlike its transpose
    noise = np.random.default_rng(0).integers(90, 166, (43, 53, 1), np.uint8)
    frame = read(
        saved(noise.repeat(3, 2), "JPEG", exif=exif, qtables=[table.ravel().tolist()] * 2, subsampling="4:2:2")
    )[0]
    stated = frame.compression
    assert stated.subsampling == ((1, 2) if orientation < 5 else (2, 1))
    top, left = stated.origin
    steps = cv2.dct(frame.pixels[top : top + 8, left : left + 8, 1] - 128.0) / stated.tables[0]
    # On the grid every coefficient is a whole number of steps, up to the rounding of pixels; off it, up to 0.5 away.
    assert np.abs(steps - steps.round()).max() < 0.1


def test_lossy_sources_name_their_codec():
    for codec in ("webp", "avif"):
        data = saved(smooth(), codec, xmp=b" " * 5000)
        stated = read(data)[0].compression
        assert (stated.codec, stated.bits) == (codec, 8 * (len(data) - 5000) / (20 * 36))
    assert read(saved(smooth(), "WEBP", lossless=True))[0].compression is None
