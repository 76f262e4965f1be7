"""Files that bend their format's rules as real programs do, and that viewers show."""

import gc
import re
import struct
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import cv2
import imagecodecs
import numpy as np
import pytest
import pyvips
import tifffile
from images.pictures import convert, doubled, error, lost, opened, raw_png, read, saved, smooth

from selfsr_cli.errors import ImageError
from selfsr_cli.images import vips

JPEG = saved(smooth(), "JPEG")
TABLES, SCAN = JPEG.index(b"\xff\xdb"), JPEG.index(b"\xff\xda")
UNTIDY_JPEGS = {
    "video appended": JPEG + bytes(range(256)),
    "padding between segments": JPEG[:TABLES] + bytes(3) + JPEG[TABLES:],
    "zeros for the scan's parameters": JPEG[: SCAN + 12] + b"\0" + JPEG[SCAN + 13 :],
    "no end marker": JPEG[:-2],
    "zeros before the end marker": JPEG[:-2] + bytes(30) + JPEG[-2:],
    "junk before the end marker": JPEG[:-2] + bytes(range(1, 31)) + JPEG[-2:],
    "a trailer in place of the end marker": JPEG[:-2] + b"\0\0\x01\x0aImage_UTC_Data\xff\xdb\x90\x00SEFT",
}


@pytest.mark.parametrize("name", UNTIDY_JPEGS)
def test_an_untidy_jpeg_is_read_unless_it_is_also_cut(name):
    assert np.array_equal(read(UNTIDY_JPEGS[name])[0].pixels, opened(JPEG))
    with pytest.raises(ImageError, match="cut short"):
        read(UNTIDY_JPEGS[name][: len(JPEG) - 40])


@pytest.mark.parametrize("options", [{"progressive": True}, {"restart_marker_blocks": 1}])
def test_padding_after_every_run_of_coded_data(options):
    data = saved(smooth(size=(200, 200)), "JPEG", **options)
    start = data.index(b"\xff\xda")
    padded = data[:start] + re.sub(rb"\xff[\xc4\xd0-\xd9]", lambda marker: bytes(20) + marker[0], data[start:])
    assert np.array_equal(read(padded)[0].pixels, opened(data))


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}])
def test_a_download_that_ends_in_zeros_or_lost_a_sector_is_refused(options):
    data = saved(np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8), "JPEG", **options)
    for broken in (data[:-400] + bytes(4000), data[:-2000] + bytes(512) + data[-1488:-2]):
        with pytest.raises(ImageError, match="damaged"):
            read(broken)


@pytest.mark.parametrize("options", [{"bitspersample": 12, "level": 98}, {"bitspersample": 12, "lossless": True}])
def test_deep_jpeg_keeps_its_depth(options):
    pixels = smooth(1, np.uint16)
    assert error(read(imagecodecs.jpeg8_encode(pixels >> 4, **options))[0].pixels, pixels) < 40


@pytest.mark.parametrize(("format", "end"), [("PNG", 12), ("GIF", 1)])
@pytest.mark.parametrize("frames", [1, 3])
def test_a_missing_end_marker_is_no_damage(format, end, frames):
    data = saved([smooth(seed=seed) for seed in range(frames)], format)
    assert np.array_equal([each.pixels for each in read(data[:-end])], [each.pixels for each in read(data)])


@pytest.mark.parametrize("frames", [1, 2])
def test_the_poster_of_an_apng_is_no_frame(frames):
    poster, *shown = (smooth(seed=seed) for seed in range(1 + frames))
    assert np.array_equal([each.pixels for each in read(saved([poster, *shown], "PNG", default_image=True))], shown)


def test_a_broken_ancillary_chunk_costs_only_itself():
    data = raw_png([smooth()], [(b"tEXt", b"Title\0one"), (b"iCCP", b"name\0\0junk")]).replace(b"one", b"two")
    assert np.array_equal(opened(convert(data, "png")), doubled(smooth()))
    assert len(lost(data, "png")) == 2


def test_the_error_of_one_file_never_speaks_of_another():
    broken = {"jpeg": JPEG[:-60], "png": raw_png([smooth()]).replace(b"IDATx", b"IDATy")}

    def message(name):
        with pytest.raises(ImageError) as raised:
            read(broken[name])
        return name, str(raised.value)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(message, [*broken] * 100)) == set(map(message, broken))


@pytest.mark.parametrize("name", UNTIDY_JPEGS)
def test_a_jpeg_with_a_hole_is_refused(name):
    with pytest.raises(ImageError, match="damaged"):
        read(UNTIDY_JPEGS[name][: SCAN + 40] + UNTIDY_JPEGS[name][SCAN + 120 :])


def test_libvips_is_never_left_reading_freed_bytes():
    class Watched(bytes):
        def __del__(self):
            freed.append(True)

    freed = []
    image = vips.load("jpeg", Watched(JPEG)).copy()
    gc.collect()
    assert not freed
    assert np.array_equal(vips.to_array(image), opened(JPEG))
    del image
    assert freed


@pytest.mark.parametrize("format", ["PNG", "GIF", "WEBP", "TIFF", "BMP"])
def test_bytes_after_the_end_are_ignored(format):
    data = saved(smooth(), format)
    assert np.array_equal(read(data + b"<!-- served in 3 ms -->")[0].pixels, read(data)[0].pixels)


def test_a_tiff_that_does_not_declare_its_alpha():
    pixels = smooth(4)
    assert np.array_equal(read(cv2.imencode(".tif", pixels[..., [2, 1, 0, 3]])[1].tobytes())[0].pixels, pixels)


def test_a_tiff_in_ycbcr_without_jpeg():
    assert error(read(saved(smooth(), "TIFF", "YCbCr"))[0].pixels, smooth()) < 1.5


def test_a_tiff_of_packed_12_bit_samples_fills_16_bits():
    file = BytesIO()
    tifffile.imwrite(file, np.array([[0x00, 0x0F, 0xFF]], np.uint8), metadata=None)
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        tiff.pages[0].tags[256].overwrite(2)
        tiff.pages[0].tags[258].overwrite(12)
    assert read(file.getvalue())[0].pixels.ravel().tolist() == [0, 65535]


def test_a_tiff_compression_that_is_not_read_is_named():
    file = BytesIO(saved(smooth(), "TIFF"))
    with tifffile.TiffFile(file) as tiff:
        tiff.pages[0].tags[259].overwrite(34661)
    with pytest.raises(ImageError, match=r"does not read .*JBIG"):
        read(file.getvalue())


@pytest.mark.parametrize("format", ["gif", "webp"])
@pytest.mark.parametrize("profile", [b"junk" * 50, pyvips.Image.profile_load("p3")])
def test_a_profile_that_does_not_fit_is_ignored_as_viewers_do(profile, format):
    result = opened(convert(saved(smooth(1), "PNG", icc_profile=profile), format))
    assert error(result.convert("L"), doubled(smooth(1)[..., 0])) < 1


def test_large_png_text_is_kept():
    text = b"workflow\0" + b"x" * 3_000_000
    assert text in convert(raw_png([smooth()], [(b"tEXt", text)]), "png")


def test_a_maker_note_stays_where_its_own_offsets_expect_it():
    note = b"a note with offsets"
    directories = struct.pack("<" + "HHHIII" * 2, 1, 0x8769, 4, 1, 26, 0, 1, 0x927C, 7, len(note), 400, 0)
    block = (b"II*\0\x08\0\0\0" + directories).ljust(400, b"\0") + note
    result = opened(convert(saved(smooth(), "JPEG", exif=b"Exif\0\0" + block), "jpeg"))
    assert result.getexif().get_ifd(0x8769)[0x927C] == note
    assert result.info["exif"][6:].index(note) == 400
