"""TGA, DDS, PNM, JPEG 2000, JPEG XL, large and tiled AVIF, and CBZ."""

import json
import struct
import zipfile
from io import BytesIO

import imagecodecs
import numpy as np
import pytest
import pyvips
from images.pictures import convert, doubled, error, opened, raw_png, read, saved, smooth
from PIL import Image

from selfsr_cli.errors import ImageError
from selfsr_cli.images.codecs.heif import with_metadata
from selfsr_cli.images.reading import open_picture


@pytest.mark.parametrize(
    ("format", "mode", "options"),
    [
        *(("TGA", mode, {"rle": rle}) for mode in ("L", "LA", "P", "RGB", "RGBA") for rle in (False, True)),
        ("TGA", "RGB", {"orientation": 1}),
        *(("DDS", "RGBA", {"pixel_format": name}) for name in (None, "DXT1", "DXT5")),
        *(("PPM", mode, {}) for mode in ("1", "L", "RGB")),
        *(("JPEG2000", mode, {"no_jp2": bare}) for mode in ("L", "LA", "RGB", "RGBA") for bare in (False, True)),
    ],
)
def test_reads_what_pillow_shows(format, mode, options):
    data = saved(smooth(4 if "A" in mode else 3), format, mode, **options)
    natural = open_picture(BytesIO(data)).natural_format.name
    assert natural == ("tga" if format == "TGA" else "png")
    result = opened(convert(data, natural))
    assert np.array_equal(result.convert("RGBA"), doubled(np.array(opened(data).convert("RGBA"))))


def test_the_padding_byte_of_a_tga_is_not_alpha():
    data = bytearray(saved(np.dstack([smooth(), np.zeros((20, 36), np.uint8)]), "TGA"))
    assert read(bytes(data))[0].pixels[..., 3].max() == 0
    data[17] &= 0xF0
    assert read(bytes(data))[0].pixels[..., 3].min() == 255


def test_a_cube_map_is_refused_by_name():
    data = bytearray(saved(smooth(), "DDS"))
    data[113] = 0xFE
    with pytest.raises(ImageError, match=r"does not read \(a DDS cube map"):
        read(bytes(data))


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"P1\n# a note\n3 1\n01\n0", [255, 0, 255]),
        (b"P2 2 1 15\n0 # a note\n 5\n", [0, 85]),
        (b"P6 1 1 1023\n" + struct.pack(">3H", 0, 1023, 1), [0, 65535, 64]),
        (b"P5 1 1 255\n\n", [10]),
        (b"P5\r\n1 1\r\n255\r\n\7", [7]),
        (b"P2\r# a note\r1 1 255 7 \0and more", [7]),
        (b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\n\1\2", [1, 2]),
        (b"Pf\n1 2\n-1.0\n" + struct.pack("<2f", 1.5, -7), [-7, 1.5]),
    ],
)
def test_pnm(data, expected):
    assert read(data)[0].pixels.ravel().tolist() == expected


def test_what_png_cannot_hold_becomes_tiff():
    signed = imagecodecs.jpeg2k_encode(smooth(1, np.int16)[..., 0] - 9000, reversible=True)
    for data in (b"P5 1 1 255\n\1" * 2, b"Pf\n1 1\n-1\n" + bytes(4), signed):
        assert open_picture(BytesIO(data)).natural_format.name == "tiff"
    assert np.array_equal(read(signed)[0].pixels, smooth(1, np.int16) - 9000)


def test_deep_jpeg_2000_fills_16_bits():
    pixels = smooth(3, np.uint16)
    assert error(read(imagecodecs.jpeg2k_encode(pixels >> 4, bitspersample=12, reversible=True))[0].pixels, pixels) < 8


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float16", "float32"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_lossless_jpeg_xl_is_exact(dtype, channels):
    pixels = smooth(channels, dtype)
    result = imagecodecs.jpegxl_decode(convert(imagecodecs.jpegxl_encode(pixels, lossless=True), "jxl"))
    assert result.dtype == dtype and np.array_equal(np.atleast_3d(result), doubled(pixels))


def test_lossy_jpeg_xl_keeps_the_colours_of_its_profile():
    wide = saved(smooth(), "PNG", icc_profile=pyvips.Image.profile_load("p3"))
    through = convert(convert(wide, "jxl", quality=95), "png")
    assert not open_picture(BytesIO(convert(wide, "jxl", quality=95))).lossless
    shown = [pyvips.Image.new_from_buffer(each, "").icc_transform("srgb").numpy() for each in (through, wide)]
    assert error(shown[0][::4, ::4], shown[1]) < 2.5  # read as sRGB, they are off by 9


def test_jpeg_xl_keeps_hdr_frames_and_timing():
    frames = [smooth(3, np.uint16, seed=seed) for seed in range(3)]
    output = convert(raw_png(frames, [(b"cICP", b"\x09\x10\0\1")]), "jxl")
    assert np.array_equal(imagecodecs.jpegxl_decode(output), [doubled(frame) for frame in frames])
    picture = open_picture(BytesIO(output))
    assert (picture.animation.delays(), picture.metadata().cicp) == ([33] * 3, (9, 16))


def test_a_jpeg_repacked_as_jpeg_xl_is_turned_once_and_keeps_its_exif():
    exif = Image.Exif()
    exif.update({271: "Maker", 274: 6})
    result = opened(convert(imagecodecs.jpegxl_encode_jpeg(saved(smooth(), "JPEG", exif=exif, quality=95)), "png"))
    assert (result.getexif()[271], result.getexif()[274]) == ("Maker", 1)
    assert error(result, doubled(np.rot90(smooth(), -1))) < 3


def test_an_avifs_crop_is_applied():
    crop = struct.pack(">8i", 30, 1, 10, 1, -2, 1, 4, 1)
    data = with_metadata(bytes(imagecodecs.avif_encode(smooth(), 100)), [(b"clap", crop)], b"", b"")
    link = data.index(b"ipma") + 14
    link += data[link]
    data = data[:link] + bytes([data[link] | 0x80]) + data[link + 1 :]  # a crop must be marked as essential
    assert np.array_equal(read(data)[0].pixels, smooth()[9:19, 1:31])


def test_a_grey_avif_with_alpha_is_read():
    assert np.array_equal(read(imagecodecs.avif_encode(smooth(2), 100))[0].pixels[..., -2:], smooth(2))


def test_a_cmyk_pam_is_not_taken_for_rgba():
    (frame,) = read(b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nTUPLTYPE CMYK\nENDHDR\n\1\2\3\0")
    assert (frame.colours, frame.alpha) == (4, False)


def test_no_library_limits_the_size_of_a_jpeg_or_an_avif(monkeypatch):
    files = [saved(smooth(), format) for format in ("JPEG", "AVIF")]
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert [read(data)[0].size for data in files] == [(20, 36)] * 2


MEMBERS = {
    "ComicInfo.xml": b'<ComicInfo><Title>One</Title><Pages><Page Image="0" ImageWidth="36"/></Pages></ComicInfo>',
    "ch1/": b"",
    "ch1/02.jpg": saved(smooth(), "JPEG"),
    "ch1/01.png": saved(smooth(), "PNG"),
    "../頁.png": saved(smooth(1), "PNG"),
    "__MACOSX/ch1/._01.png": b"not a picture",
    "ch1/01.bmp": saved(smooth(), "BMP"),
}


def book(path, members=MEMBERS):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = b'{"appID": "a reader"}'
        for name, data in members.items():
            archive.writestr(name, data)


def test_a_book_keeps_its_members_names_and_order(selfsr, tmp_path):
    (tmp_path / "in").mkdir()
    book(tmp_path / "in/a.cbz")

    def run(*options):
        return json.loads(selfsr("upscale", "in", "-c", "fast", "--json", "--max-megapixels", 0.003, *options).stdout)

    assert run()["status"] == "done"
    with zipfile.ZipFile(tmp_path / "in_x2/a.cbz") as result:
        assert (result.testzip(), result.comment) == (None, b'{"appID": "a reader"}')
        assert result.namelist() == [*list(MEMBERS)[:-1], "ch1/01.bmp.png"]
        assert result.read("__MACOSX/ch1/._01.png") == b"not a picture"
        assert b"<Title>One" in result.read("ComicInfo.xml") and b"36" not in result.read("ComicInfo.xml")
        pages = [opened(result.read(name)) for name in ("ch1/02.jpg", "../頁.png")]
        assert [(page.format, page.size) for page in pages] == [("JPEG", (72, 40)), ("PNG", (72, 40))]
    assert {path.name for path in tmp_path.rglob("*")} == {"in", "in_x2", "a.cbz"}
    assert (run()["reason"], run("-f", "webp")["reason"]) == ("up to date", "settings changed")
    assert "ch1/02.webp" in zipfile.ZipFile(tmp_path / "in_x2/a.cbz").namelist()


def test_a_books_first_page_can_be_compared(selfsr, tmp_path):
    book(tmp_path / "a.cbz", MEMBERS | {".thumbnails/1.png": b""})
    selfsr("compare", "a.cbz", "-c", "fast")
    assert opened((tmp_path / "a_x2_compare.png").read_bytes()).width > 2 * 72


def test_a_name_in_a_legacy_code_page_keeps_its_bytes(selfsr, tmp_path):
    book(path := tmp_path / "a.cbz", {"NAME.png": MEMBERS["ch1/01.png"]})
    name = "漫画.png".encode("shift_jis")
    path.write_bytes(path.read_bytes().replace(b"NAME.png", name))
    selfsr("upscale", "a.cbz", "-m", "nearest")
    assert (tmp_path / "a_x2.cbz").read_bytes().count(name) == 2


def test_a_damaged_page_is_named_and_nothing_is_written(selfsr, tmp_path):
    book(tmp_path / "a.cbz", MEMBERS | {"ch1/02.jpg": MEMBERS["ch1/02.jpg"][:-50]})
    assert "its page 'ch1/02.jpg' is damaged" in selfsr("upscale", "a.cbz", "-m", "nearest", status=1).stderr
    assert "can only become one" in selfsr("upscale", "a.cbz", "-o", "b.png", status=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.cbz"]
